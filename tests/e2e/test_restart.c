/* `execctl restart`: the daemon becomes the program that is now on disk. */
#include "tests/support/disk.h"
#include "tests/support/e2e.h"

static void start_installed_daemon(const char *configuration)
{
    daemon_configure(configuration);
    sh("mkdir installed; cp \"$PROGRAMS\"/execgroup* installed");
    daemon_start_as("PROGRAMS=$PWD/installed exec execgroupd");
}

E2E(the_new_program_takes_over_the_process_and_its_jobs)
{
    start_installed_daemon(ONE_CHILD);
    sh("execctl submit --shell 'gate a; exit 7'; execctl submit true");
    pid_t job = gate_await("a", 1);
    const char *is_current = textf("test /proc/%d/exe -ef installed/execgroupd", daemon_pid());

    sh("mkdir new; cp installed/* new; mv new/* installed");
    sh(is_current, .status = 1);
    sh("execctl restart");
    sh(is_current);
    sh("execctl status --json", .json = textf("{'pid':%d}", daemon_pid()));
    assert_true(pid_is_alive(job));
    expect_states("", "running queued");
    gate_open("a");
    sh("execctl wait 1", .status = 7);
    sh("execctl wait 2");
}

E2E(restart_replaces_the_daemon_under_running_jobs_and_waiters)
{
    daemon_start(ONE_CHILD);
    struct process *run = sh_start("execctl run --shell 'echo 1; gate a; echo 2; exit 7'");

    gate_await("a", 1);
    sh("execctl submit true");
    struct process *waiter = sh_start("execctl wait 1");
    sh("execctl restart");
    expect_states("", "running queued");
    gate_open("a");
    sh_finish(waiter, .status = 7);
    sh_finish(run, .status = 7, .out = "1\n2\n");
    sh("execctl wait 2");
    assert_int_equal(gate_arrivals("a"), 1);
}

E2E(a_restart_that_cannot_work_is_refused)
{
    start_installed_daemon(ONE_CHILD);
    daemon_configure("[group default]\nchildren = none\n");
    sh("execctl restart", .status = 78, .err_has = "children");
    daemon_configure(ONE_CHILD);
    if (geteuid() == 0) {
        daemon_configure("[daemon]\nsocket_group = no-such-group\n");
        sh("execctl restart", .status = 78, .err_has = "no-such-group");
        daemon_configure(ONE_CHILD);
    }
    sh("mv installed/execgroupd .");
    sh("execctl restart", .status = ANY_FAILURE, .err_has = "installed/execgroupd");
    sh("execctl run true");
}

/* Puts a script in the place of an installed program. */
static void install_script(const char *program, const char *script)
{
    file_write("script", textf("#!/bin/sh\n%s\n", script));
    sh(textf("chmod +x script; mv script installed/%s", program));
}

E2E(a_missing_or_mismatched_runner_program_is_refused)
{
    start_installed_daemon(ONE_CHILD);
    sh("rm installed/execgroup-runner");
    sh("execctl restart", .status = 78, .err_has = "cannot find execgroup-runner");
    install_script("execgroup-runner", "echo execgroup-runner 9.9.9");
    sh("execctl restart", .status = 78, .err_has = "it says 'execgroup-runner 9.9.9'");
    sh("execctl run true");
    daemon_stop();
    sh("PROGRAMS=$PWD/installed execgroupd", .status = 75, .err_has = "9.9.9");
}

E2E(state_that_the_new_program_cannot_read_is_refused)
{
    const char *ask = "execgroupd --socket $EXECGROUP_SOCKET --check-config";

    sh(ask);
    start_installed_daemon(ONE_CHILD);
    sh("execctl run true");
    sh(ask);
    sh("printf 'book\\143\\0\\0\\0%016d' 0 >$SANDBOX/state/runners/0123456789abcdef.book");
    sh(ask, .status = 75, .err_has = "uses protocol 99");
    sh("execctl restart", .status = 78, .err_has = "uses protocol 99");
    sh("execgroupd --socket $EXECGROUP_SOCKET --check-takeover=99", .status = 65,
       .err_has = "format version 99");
    sh("execctl run true");
    daemon_stop();
    sh("printf c | dd of=$SANDBOX/state/jobs.db bs=1 seek=63 conv=notrunc");
    sh(ask, .status = 65, .err_has = "format version 99");
}

E2E(a_migration_is_not_promised_without_room_for_it)
{
    const char *ask = "execgroupd --socket $EXECGROUP_SOCKET --check-config";

    disk_mount_small("16m");
    daemon_start(NULL);
    daemon_stop();
    disk_fill();
    sh(ask);
    sh("printf '\\1' | dd of=$SANDBOX/state/jobs.db bs=1 seek=63 conv=notrunc");
    sh(ask, .status = 75, .err_has = "free space");
    disk_make_room();
    sh(ask);
}

E2E(the_daemon_serves_while_it_asks_and_does_not_ask_for_ever)
{
    start_installed_daemon(ONE_CHILD);
    install_script("execgroupd", "exec gate asked");
    struct process *first = sh_start("execctl restart");
    pid_t asked = gate_await("asked", 1);

    sh("execctl run true");
    assert_true(process_is_running(first));
    sh_finish(first, .status = 75, .err_has = "did not answer");
    wait_until(!pid_is_alive(asked));
}

E2E(a_new_program_that_fails_after_all_is_reported)
{
    start_installed_daemon(ONE_CHILD);
    sh("execctl submit --shell 'gate a; exit 7'");
    gate_await("a", 1);
    install_script("execgroupd", "kill -KILL $$");
    sh("execctl restart", .status = 78, .err_has = "killed by signal 9");
    install_script("execgroupd", "case $* in *--check*) exit 0 ;; esac; exit 1");
    sh("execctl restart", .status = 69, .err_has = "the new one did not come up");
    daemon_start(NULL);
    gate_open("a");
    sh("execctl wait 1", .status = 7);
}

E2E(restarts_under_load_refuse_no_client_and_repeat_no_job)
{
    daemon_start("[group default]\nchildren = 4\n");
    struct process *client =
        sh_start("for n in $(seq 40); do seq ${n}00 ${n}24 |\n"
                 "execctl submit --wait --each - --shell 'echo {} >>starts' >/dev/null; done");

    /* Paced by the jobs, which restarts on a timer would starve on a slow disk. */
    while (process_is_running(client)) {
        sh("execctl restart");
        int started = count_lines(file_read("starts"));

        wait_until(count_lines(file_read("starts")) > started + 10 || !process_is_running(client));
    }
    sh_finish(client, .status = 0);
    sh("wc -l <starts; sort -u starts | wc -l", .out = "1000\n1000\n");
    expect_group("default", "{'jobs':{'succeeded':1000,'interrupted':0}}");
}

E2E(followers_and_waiters_carry_on)
{
    daemon_start(NULL);
    struct process *run =
        sh_start("execctl run --shell 'for n in 1 2 3; do seq ${n}0000; gate a; done; exit 7'");
    struct process *group = sh_start("execctl await default"), *daemon = sh_start("execctl await");

    for (int arrival = 1; arrival <= 3; arrival++) {
        gate_await("a", arrival);
        sh("execctl restart");
        gate_admit("a", 1);
    }
    sh_finish(run, .status = 7, .out = sh("seq 10000; seq 20000; seq 30000")->out);
    assert_true(process_is_running(group) && process_is_running(daemon));
    sh("execctl shutdown");
    sh_finish(group, .status = 0);
    sh_finish(daemon, .status = 0);
}

E2E(restarts_leak_nothing_into_the_daemon_or_its_jobs)
{
    const char *probe = "execctl run --shell 'ls /proc/self/fd; env | grep -v ^EXECGROUP_JOB_ID=; "
                        "ulimit -n; grep ^Sig[BI] /proc/self/status'";

    daemon_start(ONE_CHILD);
    const char *seen = sh(probe)->out, *count = textf("ls /proc/%d/fd | wc -l", daemon_pid());
    sh("execctl restart; execctl list");
    int64_t descriptors = sh_number(count);
    sh("for n in $(seq 10); do execctl restart; done");
    sh_until(textf("test $(%s) -le %d", count, (int)descriptors));
    sh(probe, .out = seen);
}
