/* The death of a runner, of its daemon, and of both. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "runner/cgroup.h"
#include "tests/support/runner_rig.h"

static void kill_and_await(pid_t pid)
{
    assert_int_equal(kill(pid, SIGKILL), 0);
    wait_until(!pid_is_alive(pid));
}

/* Leaves a runner's sealed journal with one job in it. */
static void crash_after_one_job(void)
{
    pid_t runner = rig_runner_pid(rig_open());

    rig_crash();
    wait_until(!pid_is_alive(runner));
}

RIG_TEST(a_dead_runners_job_is_ended_and_no_other)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);
    struct probe *neighbour = rig_start(rig_open(), .script = "(setsid gate n &); gate n");

    rig_start(probe, .script = "echo kept; (setsid env -i $(which sleep) 999 & echo $! >pid); "
                               "setsid gate a & gate a");
    pid_t members[] = {gate_await("a", 1), gate_await("a", 2), (pid_t)sh_number("cat pid")};
    pid_t others[] = {gate_await("n", 1), gate_await("n", 2)};
    wait_until(*rig_output(probe->job, STREAM_STDOUT));
    kill(runner, SIGKILL);
    assert_int_equal(rig_finish(probe)->stop, STOP_RUNNER_LOST);
    assert_int_equal(strlen(rig_output(probe->job, STREAM_STDOUT)), 5);
    for (size_t i = 0; i < LENGTH(members); i++)
        assert_false(pid_is_alive(members[i]));
    assert_true(pid_is_alive(others[0]) && pid_is_alive(others[1]));
    rig_until(probe->gone);
    gate_open("n");
    assert_int_equal(rig_finish(neighbour)->exit_code, 0);
}

RIG_TEST(a_start_as_the_runner_dies_is_answered_once)
{
    struct probe *probe = rig_open();

    kill_and_await(rig_runner_pid(probe));
    probe->restarts = true;
    rig_start(probe, .script = "true");
    rig_until(probe->gone);
    assert_int_equal(probe->ended, 2);
    assert_int_equal(probe->result.stop, STOP_RUNNER_LOST);
    assert_int_equal(probe->refused, 1);
    assert_int_equal(probe->error, ESRCH);
}

RIG_TEST(term_ends_the_job_and_then_the_runner)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    rig_start(probe, .script = "exec gate a");
    gate_await("a", 1);
    kill(runner, SIGTERM);
    wait_until(!pid_is_alive(runner));
    probe->restarts = true;
    rig_until(probe->gone);
    assert_int_equal(probe->result.stop, STOP_RUNNER_LOST);
    assert_int_equal(probe->result.signal, SIGTERM);
    assert_int_equal(probe->refused, 1);
}

RIG_TEST(no_descriptors_means_a_refusal)
{
    struct probe *probe = rig_open();
    struct rlimit before;

    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, before.rlim_max});
    rig_start(probe, .script = "true");
    setrlimit(RLIMIT_NOFILE, &before);
    assert_int_equal(probe->refused, 0);
    rig_until(probe->gone);
    assert_int_equal(probe->error, EMFILE);
}

RIG_TEST(a_busy_runner_outlives_two_daemons_and_retires_under_the_third)
{
    int64_t job = rig_start(rig_open(), .script = "(gate a; echo late) & exit 4")->job;

    for (int i = 0; i < 2; i++) {
        rig_crash();
        rig_restart();
        assert_true(rig.recovered.complete);
        assert_true(rig_recovered(job)->result.started_at_ms > 0);
        earlier_runners_forget(rig.host);
    }
    struct probe *probe = rig_adopt(job);
    rig_until(probe->lingering.count > 0);
    gate_open("a");
    assert_int_equal(rig_finish(probe)->exit_code, 4);
    assert_string_equal(rig_output(job, STREAM_STDOUT), "late\n");
    assert_int_equal(probe->leaves, 1);
    rig_until(probe->gone);
}

RIG_TEST(the_latest_results_stay_until_recovery_is_finished)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    for (int i = 0; i < RUNNER_MEMORY; i++)
        rig_run(probe, .argv = WORDS("true"));
    rig_start(probe, .script = "gate a; exit 9");
    rig_crash();
    gate_open("a");
    wait_until(!pid_is_alive(runner));
    for (int i = 0; i < 2; i++) {
        rig_crash();
        rig_restart();
        assert_true(rig.recovered.complete);
        assert_int_equal(rig.recovered.attempts.count, RUNNER_MEMORY);
        assert_int_equal(rig_recovered(probe->job)->result.exit_code, 9);
        assert_null(rig_recovered(probe->job)->runner);
    }
    earlier_runners_forget(rig.host);
    sh("ls $STATE/runners", .out = "");
}

RIG_TEST(a_runner_that_cannot_seal_waits_to_be_asked)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    assert_int_equal(prlimit(runner, RLIMIT_FSIZE, &(struct rlimit){0}, NULL), 0);
    for (int i = 0; i < 2; i++) {
        rig_crash();
        rig_restart();
        assert_true(rig.recovered.complete);
        assert_null(rig_recovered(probe->job)->runner);
    }
    earlier_runners_forget(rig.host);
    assert_false(pid_is_alive(runner));
}

RIG_TEST(when_both_died_the_job_is_ended_and_the_report_incomplete)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    sh_start("exec gate bystander");
    rig_start(probe, .script = "setsid gate a & gate a");
    pid_t members[] = {gate_await("a", 1), gate_await("a", 2)};
    pid_t bystander = gate_await("bystander", 1);
    rig_crash();
    kill_and_await(runner);
    rig_restart();
    assert_false(rig.recovered.complete);
    /* A killed process has no environment left to know it by, a moment before it is gone. */
    wait_until(!pid_is_alive(members[0]) && !pid_is_alive(members[1]));
    assert_true(pid_is_alive(bystander));
}

RIG_TEST(a_silent_runner_is_killed_with_its_job)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);

    rig_start(probe, .script = "gate a");
    pid_t job = gate_await("a", 1);
    /* No signal ends this kind of stop. */
    if (ptrace(PTRACE_SEIZE, runner, NULL, NULL) < 0)
        test_skip("may not trace a process here");
    ptrace(PTRACE_INTERRUPT, runner, NULL, NULL);
    waitpid(runner, NULL, 0);
    rig_crash();
    rig_restart();
    assert_false(rig.recovered.complete);
    wait_until(!pid_is_alive(runner) && !pid_is_alive(job));
}

RIG_TEST(half_a_launch_never_starts)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe); /* which runs one job */

    kill(runner, SIGSTOP);
    rig_start(probe, .script = "true", .env = WORDS(textf("BIG=%08000000d", 0)));
    rig_crash();
    kill(runner, SIGCONT);
    rig_restart();
    assert_true(rig.recovered.complete);
    assert_int_equal(rig.recovered.attempts.count, 1);
}

RIG_TEST(a_copy_of_the_state_folder_leaves_the_originals_job_alone)
{
    rig_start(rig_open(), .script = "gate a");
    pid_t job = gate_await("a", 1);
    rig_crash();
    sh("cp -a $STATE copy");
    rig.state = sandbox_path("work/copy");
    rig_restart();
    earlier_runners_forget(rig.host);
    assert_false(rig.recovered.complete);
    assert_true(pid_is_alive(job));
}

RIG_TEST(a_damaged_journal_proves_nothing)
{
    crash_after_one_job();
    sh("printf x | dd of=$(echo $STATE/runners/*.book) bs=1 seek=50 conv=notrunc");
    rig_restart();
    assert_false(rig.recovered.complete);
    assert_int_equal(rig.recovered.attempts.count, 0);
}

RIG_TEST(another_protocol_is_an_error_that_changes_nothing)
{
    struct problem problem = {0};

    crash_after_one_job();
    sh("printf cccc | dd of=$(echo $STATE/runners/*.book) bs=1 seek=4 conv=notrunc");
    rig_make_host();
    assert_false(earlier_runners_examine(rig.host, &rig.recovered, &problem));
    assert_non_null(strstr(problem.message, "uses protocol"));
    rig_crash();
    sh("ls $STATE/runners | wc -l", .out = "2\n");
}

static _Noreturn void run_jobs_until_killed(void)
{
    rig_restart();
    struct probe *probe = rig_open();
    for (int i = 0; i < RUNNER_MEMORY; i++)
        rig_run(probe, .script = "echo $EXECGROUP_JOB_ID >>starts");
    for (;;)
        pause();
}

static void finish_adopted(void)
{
    ARRAY_FOREACH(attempt, rig.recovered.attempts)
        if (attempt->runner) {
            struct probe *probe = rig_adopt(attempt->ticket.id);

            assert_int_equal(rig_finish(probe)->exit_code, 0);
            rig.port.close(probe->runner);
            rig_until(probe->gone);
            rig.port.forget(probe->runner);
        }
}

RIG_TEST(recovery_is_exact_whenever_the_daemon_is_killed)
{
    for (int round = 0; round < 60; round++) {
        AUTO_BYTES struct bytes listed = {0};

        rig_crash();
        file_write("starts", "");
        pid_t daemon = fork();
        if (daemon == 0)
            run_jobs_until_killed();
        usleep(test_random(round % 2 ? 3000 : 30000));
        kill(daemon, SIGKILL);
        waitpid(daemon, NULL, 0);
        rig_restart();
        assert_true(rig.recovered.complete);
        earlier_runners_forget(rig.host);
        finish_adopted();
        ARRAY_FOREACH(attempt, rig.recovered.attempts)
            bytes_format(&listed, "%d\n", (int)attempt->ticket.id);
        assert_string_equal(file_read("starts"), bytes_text(&listed));
    }
}

static void leave_cgroup(void *parent)
{
    AUTO_CLOSE int cgroup = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_FREE char *name = xformat("execgroup-test-%d", getpid());

    cgroup_join(cgroup);
    unlinkat(cgroup, name, AT_REMOVEDIR);
}

/* Does as systemd does for a service, in a new cgroup below this program's own. */
static const char *enter_service_cgroup(void)
{
    const char *parent = sh("printf %s $(findmnt -fnt cgroup2 -o TARGET)"
                            "$(sed -n 's/^0:://p' /proc/self/cgroup)")
                             ->out;
    const char *path = textf("%s/execgroup-test-%d", parent, getpid());

    test_require_root("make a cgroup");
    if (strncmp(parent, "/sys/fs/cgroup", strlen("/sys/fs/cgroup")) != 0 ||
        sh(textf("mkdir %s", path), .status = ANY_STATUS)->status != 0)
        test_skip("no writable cgroup v2 here");
    sandbox_own((void *)parent, leave_cgroup);
    file_write(textf("%s/cgroup.procs", path), "0");
    setenv("SYSTEMD_EXEC_PID", textf("%d", getpid()), 1);
    return path;
}

RIG_TEST(a_delegated_cgroup_finds_what_nothing_else_can)
{
    const char *cgroup = enter_service_cgroup();

    assert_int_equal(cgroup_open_delegated(), -1);
    assert_int_equal(setxattr(cgroup, "user.delegate", "1", 1, 0), 0);
    rig_crash();
    rig_restart();
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);
    /* With SIGCHLD ignored, a child's time is added to nobody's. */
    rig_run(probe, .script = "(ulimit -t 1; while :; do :; done) & "
                             "exec env --ignore-signal=CHLD tail -s 0.05 --pid $! -f /dev/null");
    assert_true(probe->result.cpu_ms >= 500);
    rig_start(probe, .script = "(setsid env -u EXECGROUP_JOB_ID gate a &)");
    pid_t hidden = gate_await("a", 1);
    rig_crash();
    kill_and_await(runner);
    rig_restart();
    assert_false(pid_is_alive(hidden));
    earlier_runners_forget(rig.host);
    sh(textf("ls %s", cgroup), .out_lacks = "runner-");
}
