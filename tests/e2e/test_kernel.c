/* A kernel that is too old, or a filter that withholds a system call. */
#include "tests/support/e2e.h"
#include "tests/support/injection.h"

static void expect_refusal(const char *call, const char *error)
{
    const char *command = injection_command(call, textf("error=%s", error), MAIN_THREAD);
    struct process *daemon = sh(command, .status = 78, .err_has = textf("cannot use %s: ", call));

    assert_non_null(strstr(daemon->err, "needs Linux 5.11"));
    sh("test ! -e $EXECGROUP_SOCKET; test -z \"$(ls -A $SANDBOX/state)\"");
}

E2E(the_daemon_refuses_to_start_without_a_call_that_it_needs)
{
    daemon_configure(ONE_CHILD);
    expect_refusal("pidfd_open", "ENOSYS");
    expect_refusal("pidfd_open", "EPERM");
    expect_refusal("pidfd_send_signal", "ENOSYS");
    expect_refusal("close_range", "ENOSYS");
    expect_refusal("close_range", "EINVAL");
}

E2E(the_daemon_refuses_to_start_without_proc)
{
    daemon_configure(ONE_CHILD);
    sh(injection_command("?access,faccessat", "error=ENOENT", "-P /proc/self/fd"), .status = 78,
       .err_has = "cannot use /proc/self: ");
}

E2E(a_passing_shortage_is_not_blamed_on_the_kernel)
{
    daemon_configure(ONE_CHILD);
    sh(injection_command("pidfd_open", "error=ENFILE", MAIN_THREAD), .status = 75);
}

E2E(jobs_run_and_are_read_without_the_calls_that_only_add_speed)
{
    daemon_start(TWO_CHILDREN);
    struct process *tracer = injection_begin("memfd_create,clone3", "error=ENOSYS", "");

    sh("seq 200 | execctl submit --wait --each - echo");
    assert_true(injection_has_struck());
    injection_end(tracer);
    sh("ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -o trace "
       "-e inject=copy_file_range:error=ENOSYS execctl logs 200 >out; cat out",
       .out = "200\n");
}
