/* The daemon is killed under jobs, clients and shutdowns. */
#include "tests/support/e2e.h"
#include "tests/support/injection.h"

#define COUNTED "echo $EXECGROUP_JOB_ID >>starts; "

/* Returns once it is connected, since a client that never reached a daemon waits for none. */
static struct process *start_client(const char *arguments)
{
    struct process *client = sh_start(textf("exec execctl %s", arguments));

    sh_until(textf("inode=$(readlink /proc/%d/fd/* | sed -n 's/^socket:.\\(.*\\).$/\\1/p;T;q')\n"
                   "grep -E \" 03 +$inode$\" /proc/net/unix",
                   client->pid));
    return client;
}

E2E(running_jobs_go_on_writing_and_are_adopted_in_their_places)
{
    daemon_start("[group default]\nchildren = 3\n");
    sh("execctl run true; execctl submit --shell 'echo 1; gate a; echo 2; gate b; exit 7'");
    gate_await("a", 1);
    sh("execctl submit gate c");
    gate_await("c", 1);
    daemon_kill();
    gate_open("a");
    gate_await("b", 1);
    sh_until("cat $SANDBOX/state/output/*/2.1.*.out", .out = "1\n2\n");
    daemon_start(NULL);
    expect_group("default", "{'children':[{'job':null},{'job':2},{'job':3}]}");
    sh("execctl run printenv EXECGROUP_CHILD", .out = "0\n");
    gate_open("b");
    sh("execctl logs -f 2", .status = 7, .out = "1\n2\n");
    expect_job(2, "{'state':'failed','child':1,'attempts':1}");
    sh("execctl cancel 3; execctl wait 3", .status = 128 + SIGTERM);
    assert_int_equal(gate_arrivals("a") + gate_arrivals("c"), 2);
}

E2E(jobs_that_end_with_no_daemon_keep_their_true_results)
{
    daemon_start("[group default]\nchildren = 4\n");
    sh("for end in 'exit 0' 'echo late >&2; exit 7' 'ulimit -c 0; kill -SEGV $$'; do\n"
       "execctl submit --shell \"gate a; $end\"; done\n"
       "execctl submit --timeout 2s gate b");
    gate_await("a", 3);
    pid_t limited = gate_await("b", 1);

    daemon_kill();
    gate_open("a");
    wait_until(!pid_is_alive(limited));
    daemon_start(NULL);
    sh("execctl wait 1");
    sh("execctl logs -f 2", .status = 7, .err = "late\n");
    sh("execctl wait 3", .status = 128 + SIGSEGV);
    sh("execctl wait 4", .status = 124);
    assert_int_equal(gate_arrivals("a"), 3);
}

/* The first commit claims the job. A stopped daemon cannot make the second, which has its start. */
E2E(a_job_started_but_not_recorded_does_not_run_again)
{
    daemon_start(ONE_CHILD);
    sh("execctl list");
    injection_begin("sendto", "signal=STOP", "-b execve");
    struct process *run = sh_start("execctl run --shell '" COUNTED "exit 7'");

    wait_until(*file_read("starts"));
    daemon_kill();
    daemon_start(NULL);
    sh_finish(run, .status = 7);
    expect_job(1, "{'attempts':1}");
    sh("cat starts", .out = "1\n");
}

E2E(a_job_claimed_but_not_started_runs_once)
{
    daemon_start(ONE_CHILD);
    injection_begin("bind", "signal=KILL", "");
    struct process *run = sh_start("execctl run --shell '" COUNTED "exit 7'");

    wait_until(!pid_is_alive(daemon_pid()));
    assert_string_equal(file_read("starts"), "");
    daemon_start(NULL);
    sh_finish(run, .status = 7);
    expect_job(1, "{'attempts':1}");
    sh("cat starts", .out = "1\n");
}

E2E(a_submit_cut_off_before_its_reply_makes_one_job)
{
    static const char *const moments[] = {"pwrite64", "fdatasync", "write,sendto,sendmsg,writev"};

    daemon_start(NULL);
    for (size_t i = 0; i < LENGTH(moments); i++) {
        sh("execctl list");
        injection_begin(moments[i], "signal=KILL", "");
        struct process *submit = sh_start("execctl submit --hold true");

        wait_until(!pid_is_alive(daemon_pid()));
        assert_true(process_is_running(submit));
        daemon_start(NULL);
        sh_finish(submit, .out = textf("%zu\n", i + 1));
    }
    expect_states("", "queued queued queued");
}

E2E(waiters_reconnect_and_give_the_true_result)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --shell 'gate a; exit 7'; execctl submit true");
    struct process *failure = start_client("wait 1"), *success = start_client("wait 2");
    struct process *both = start_client("wait --all");
    struct process *group = start_client("await default");

    gate_await("a", 1);
    daemon_kill();
    gate_open("a");
    daemon_start(NULL);
    sh_finish(failure, .status = 7);
    sh_finish(success, .status = 0);
    sh_finish(both, .status = 1);
    assert_true(process_is_running(group));
    sh("execctl shutdown default");
    sh_finish(group, .status = 0);
}

E2E(followers_get_every_byte_once)
{
    daemon_start(NULL);
    file_write("job", "for n in 1 2 3 4 5 6 7 8; do\n"
                      "seq ${n}00000 ${n}30000; seq ${n}00 ${n}50 >&2; [ $1 ] || gate a; done\n"
                      "exit 7");
    struct process *run = sh_start("execctl run sh job");

    gate_await("a", 1);
    struct process *follower = start_client("logs -f 1");
    for (int crash = 0; crash < 4; crash++) {
        gate_await("a", 2 * crash + 1);
        gate_admit("a", 1);
        daemon_kill();
        gate_admit("a", 1);
        daemon_start(NULL);
    }
    const struct process *direct = sh("sh job at-once", .status = 7);
    sh_finish(run, .status = 7, .out = direct->out, .err = direct->err);
    sh_finish(follower, .status = 7, .out = direct->out, .err = direct->err);
}

E2E(clients_give_up_after_thirty_seconds_and_await_never_says_clean)
{
    static const char *const commands[] = {"wait 1", "logs -f 1", "run gate a", "await default",
                                           "await"};
    struct process *clients[LENGTH(commands)];

    daemon_start(NULL);
    sh("execctl shutdown --wait");
    daemon_await_exit();
    daemon_start(NULL);
    sh("execctl submit gate a");
    for (size_t i = 0; i < LENGTH(commands); i++)
        clients[i] = start_client(commands[i]);
    await_job(2, "{'id':2}");
    int64_t killed_at_ms = process_now();
    daemon_kill();
    sh("execctl await", .status = 69);
    sh_finish(clients[0], .status = 69, .limit_ms = 2L * PATIENCE_MS);
    assert_true(process_now() - killed_at_ms >= 30000);
    for (size_t i = 1; i < LENGTH(commands); i++)
        sh_finish(clients[i], .status = 69);
}

E2E(a_drain_resumes)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit touch ran; execctl shutdown");
    daemon_kill();
    sh("execctl await", .status = 69);
    daemon_start(NULL);
    sh("execctl submit true", .status = 75);
    gate_open("a");
    daemon_await_exit();
    sh("execctl await; test -e ran");
}

E2E(a_shutdown_keeps_its_deadline_and_its_queue)
{
    daemon_start(ONE_CHILD "kill_grace = 1h\n");
    sh("execctl submit " SLOW_TO_END("a") "; execctl submit true");
    pid_t job = gate_await("a", 1);

    sh("execctl shutdown --keep-queued --timeout 1h");
    int64_t deadline =
        number_at(parse_json(sh("execctl status --json")->out), "shutdown.deadline_at_ms");
    sh("sleep 1");
    daemon_kill();
    daemon_start(NULL);
    const json_t *status = parse_json(sh("execctl status --json")->out);
    expect_json(status, "{'shutdown':{'keep_queued':true}}");
    assert_in_range(number_at(status, "shutdown.deadline_at_ms"), deadline - 500, deadline + 500);
    sh("execctl shutdown --timeout 1s");
    daemon_kill();
    gate_open("warned");
    sh("sleep 1; execgroupd");
    assert_false(pid_is_alive(job));
    sh("execctl await", .status = 1);
    daemon_start(NULL);
    sh("execctl wait 2");
    expect_states("", "interrupted succeeded");
}

/* The shutdown is either over, with its outcome on record, or for the next daemon to finish. */
static void crash_late_in_shutdown(const char *call, int ordinal)
{
    const char *gate = textf("%s-%d", call, ordinal);

    sh(textf("rm -f ran; execctl submit gate %s; execctl submit touch ran", gate));
    gate_await(gate, 1);
    sh("execctl shutdown --keep-queued");
    struct process *tracer = injection_begin(call, textf("signal=KILL:when=%d", ordinal), "");
    gate_open(gate);
    sh_finish(tracer, .status = ANY_STATUS);
    if (sh("execctl await", .status = ANY_STATUS)->status != 0)
        sh("execgroupd; execctl await");
    sh("test ! -e ran");
    daemon_start(NULL);
    sh("execctl wait --all; execctl run true");
}

E2E(a_shutdown_cut_off_at_its_very_end_is_not_undone)
{
    daemon_start(ONE_CHILD);
    crash_late_in_shutdown("fchmod", 1);
    for (int ordinal = 1; ordinal <= 5; ordinal++)
        crash_late_in_shutdown("fdatasync", ordinal);
}

E2E(a_groups_shutdown_resumes_and_stays_unclean)
{
    daemon_start("[group g]\nchildren = 2\nkill_grace = 1h\n");
    sh("execctl submit -g g gate a; execctl submit -g g " SLOW_TO_END("b"));
    gate_await("a", 1);
    gate_await("b", 1);
    sh("execctl shutdown g --timeout 0");
    gate_await("warned", 1);
    daemon_kill();
    gate_open("warned");
    daemon_start(NULL);
    sh("execctl await g", .status = 1);
    daemon_kill();
    daemon_start(NULL);
    sh("execctl await g", .status = 1);
    expect_states("", "interrupted interrupted");
}

E2E(a_stop_by_signal_does_not_resume)
{
    daemon_start(NULL);
    sh("execctl submit gate a");
    gate_await("a", 1);
    daemon_signal(SIGTERM);
    sh_until("execctl status --json", .json = "{'state':'shutdown'}");
    daemon_kill();
    daemon_start(NULL);
    gate_open("a");
    sh("execctl wait 1; execctl run true");
}
