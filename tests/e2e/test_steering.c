/* Suspend, continue, signal, requeue and a new time limit reach running jobs, or say why not. */
#include "common/processes.h"
#include "tests/e2e/screen.h"
#include "tests/support/users.h"

static bool is_stopped(pid_t pid)
{
    struct process_entry process;

    assert_true(process_read(pid, &process));
    return process.is_stopped;
}

/* Takes as long as a job with this time limit takes to be ended. */
static void outlast(const char *timeout)
{
    sh(textf("execctl run --timeout %s gate never", timeout), .status = 124);
}

static pid_t start_suspended(const char *configuration)
{
    daemon_start(configuration);
    sh("execctl submit gate a");
    pid_t pid = gate_await("a", 1);

    sh("execctl suspend 1", .err_has = "suspended 1 job");
    return pid;
}

E2E(suspend_stops_every_process_until_continue)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --shell 'gate a & (setsid gate b &); gate c'; execctl submit true");
    pid_t pids[] = {gate_await("a", 1), gate_await("b", 1), gate_await("c", 1)};

    sh("execctl suspend 1");
    for (size_t i = 0; i < LENGTH(pids); i++)
        assert_true(is_stopped(pids[i]));
    expect_job(1, "{'state':'running','suspended':true}");
    expect_job(2, "{'state':'queued','suspended':false}");
    sh("execctl suspend 1", .err_has = "suspended already");
    sh("execctl continue 1");
    for (size_t i = 0; i < LENGTH(pids); i++)
        assert_false(is_stopped(pids[i]));
    expect_job(1, "{'state':'running','suspended':false}");
    sh("execctl continue 1", .err_has = "not suspended");
    gate_open("a");
    gate_open("b");
    gate_open("c");
    sh("execctl wait 1 2");
}

E2E(a_job_that_keeps_forking_is_suspended_whole)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'gate a & while :; do sh -c \"sleep 0 & sleep 0\"; done'");
    pid_t session = getsid(gate_await("a", 1));

    for (int i = 0; i < 10; i++) {
        sh("execctl suspend 1");
        /* D is a parent in vfork, whose child is stopped. The session's leader is the runner. */
        sh(textf("ps -s %d -o pid=,state= | awk '$1 != %d && $2 !~ /[TZD]/'", session, session),
           .out = "");
        sh("execctl continue 1");
    }
}

E2E(a_suspension_is_shown)
{
    daemon_start(NULL);
    sh("execctl submit gate a");
    pid_t pid = gate_await("a", 1);
    struct process *events = sh_start("execctl events"), *json = sh_start("execctl events --json");

    await_job(1, textf("{'state':'running','pid':%d}", pid));
    wait_until(count_lines(file_read(events->out_path)) && count_lines(file_read(json->out_path)));
    sh("execctl suspend 1");
    sh("execctl list", .out_has = "suspended");
    sh("execctl list --json", .rows = "[{'state':'running','suspended':true}]");
    sh("execctl status", .out_has = "(suspended) gate a");
    open_terminal("execctl top");
    expect_screen("suspended");
    sh(textf("execctl show 1 | grep -E '^Pid +%d$'", pid));
    sh("execctl continue 1; execctl list", .out_lacks = "suspended");
    wait_until(strstr(file_read(events->out_path), "job 1 in default: continued"));
    assert_non_null(strstr(file_read(events->out_path), "job 1 in default: suspended"));
    wait_until(strstr(file_read(json->out_path), "\"suspended\":true"));
    gate_open("a");
    sh("execctl wait 1");
    expect_job(1, "{'pid':null}");
}

E2E(the_time_limit_stands_still_while_suspended)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("execctl suspend 1");
    int64_t limit_ms = clock_wall_ms() - number_at(job_show(1), "started_at_ms") + 500;

    sh(textf("execctl edit 1 --timeout %dms", (int)limit_ms));
    outlast("1s");
    expect_job(1, "{'state':'running','suspended':true}");
    int64_t continued_at_ms = clock_wall_ms();

    sh("execctl continue 1; execctl wait 1", .status = 124);
    assert_true(number_at(job_show(1), "finished_at_ms") - continued_at_ms >= 490);
}

E2E(a_cancel_lets_a_suspended_job_handle_term)
{
    daemon_start(NULL);
    sh("execctl submit " SLOW_TO_END("a"));
    gate_await("a", 1);
    sh("execctl suspend 1; execctl cancel 1");
    gate_await("warned", 1);
    await_job(1, "{'state':'running','suspended':false}");
    sh("execctl suspend 1", .status = 1, .err_has = "being ended");
    sh("execctl requeue 1", .status = 1, .err_has = "being ended");
    sh("execctl signal KILL 1");
    await_job(1, "{'state':'cancelled'}");
}

E2E(a_deadline_ends_a_suspended_job)
{
    start_suspended(NULL);
    sh("execctl shutdown default --timeout 0 --wait", .status = 1);
    expect_job(1, "{'state':'interrupted','signal':15}");
}

E2E(a_drain_continues_suspended_jobs_and_suspends_none)
{
    start_suspended(NULL);
    sh("execctl shutdown");
    await_job(1, "{'suspended':false}");
    sh("execctl suspend --unfinished", .status = 1, .err_has = "shutting down");
    gate_open("a");
    sh("execctl await");
}

E2E(a_drain_does_not_wait_for_a_suspended_dependency)
{
    daemon_start("[group other]\n");
    sh("execctl submit gate a; execctl submit -g other --after 1 true; execctl shutdown other");
    gate_await("a", 1);
    sh("execctl suspend 1; execctl await other");
    expect_states("", "running queued");
}

E2E(a_drain_does_not_wait_for_what_a_suspended_job_holds)
{
    daemon_start("[daemon]\nresources = db=1\n[group other]\n");
    sh("execctl submit --use db gate a; execctl submit -g other --use db true");
    gate_await("a", 1);
    sh("execctl suspend 1; execctl submit -g other true; execctl shutdown other --wait");
    expect_states("", "running queued succeeded");
}

E2E(the_latest_start_follows_edits_and_suspensions)
{
    daemon_start("[daemon]\nresources = db=1\n" TWO_CHILDREN);
    sh("execctl submit --use db --timeout 1h gate a; execctl submit --use db true");
    gate_await("a", 1);
    int64_t planned_ms = number_at(job_show(2), "starts_by_ms");

    sh("execctl edit 1 --timeout 2h");
    assert_int_equal(number_at(job_show(2), "starts_by_ms"), planned_ms += 3600000);
    sh("execctl suspend 1");
    sh("execctl show 2 --json", .out_lacks = "starts_by_ms");
    outlast("100ms");
    sh("execctl continue 1");
    assert_in_range(number_at(job_show(2), "starts_by_ms"), planned_ms + 100,
                    planned_ms + PATIENCE_MS);
}

E2E(a_suspension_outlives_the_daemon)
{
    pid_t pid = start_suspended(NULL);
    const char *suspended = textf("{'state':'running','suspended':true,'pid':%d}", pid);

    daemon_kill();
    daemon_start(NULL);
    await_job(1, suspended);
    sh("execctl restart");
    await_job(1, suspended);
    assert_true(is_stopped(pid));
    sh("execctl continue 1");
    gate_open("a");
    sh("execctl wait 1");
}

E2E(a_signal_reaches_the_main_process_alone_by_any_name)
{
    static const char *const names[] = {"USR1", "SIGUSR1", "usr1", "sigUsr1", "10"};

    daemon_start(NULL);
    sh("execctl submit --shell 'trap \"echo >>caught\" USR1; gate a & until wait $!; do :; done'");
    pid_t child = gate_await("a", 1);

    for (size_t i = 0; i < LENGTH(names); i++) {
        sh(textf("execctl signal %s 1", names[i]), .err_has = "signalled 1 job");
        wait_until(count_lines(file_read("caught")) == (int)i + 1);
    }
    assert_true(pid_is_alive(child));
    sh("execctl submit gate b");
    gate_await("b", 1);
    sh("execctl signal rtmin+1 2; execctl wait 2", .status = 128 + SIGRTMIN + 1);
}

E2E(a_signal_that_cannot_be_sent_is_refused)
{
    start_suspended(TWO_CHILDREN);
    sh("for name in BOGUS 0 65 SIG15 RTMIN-1 RTMIN+99 ''; do\n"
       "execctl signal \"$name\" 1 2>&1 | grep -q 'not a signal'; done");
    sh("execctl signal 1", .status = 64, .err_has = "which jobs");
    expect_json(peer_call(peer_connect(), "Signal", "{'select':{}}"), "{'error':'~Invalid'}");
    sh("execctl signal CONT 1", .status = 1, .err_has = "continue it");
    sh("execctl submit --shell 'gate b &'");
    await_job(2, "{'holders':'*','pid':null}");
    sh("execctl signal TERM 2", .status = 1, .err_has = "no main process");
}

E2E(requeue_uses_no_retry)
{
    daemon_start(NULL);
    sh("execctl submit --retries 1 --retry-delay 0 --shell 'gate a; exit 3'");
    gate_await("a", 1);
    sh("execctl requeue 1");
    gate_await("a", 2);
    sh("execctl suspend 1; execctl requeue 1");
    assert_false(is_stopped(gate_await("a", 3)));
    gate_open("a");
    sh("execctl wait 1", .status = 3);
    expect_job(1, "{'history':[{'reason':'~requeued'},{'reason':'~requeued'},{},{}]}");
}

E2E(a_requeue_outlives_the_daemon_and_yields_to_a_cancel)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit " SLOW_TO_END("a") "; execctl submit " SLOW_TO_END("b"));
    gate_await("a", 1);
    gate_await("b", 1);
    sh("execctl requeue 1 2; execctl cancel 2");
    daemon_kill();
    gate_open("warned");
    daemon_start(NULL);
    gate_await("a", 2);
    await_job(2, "{'state':'cancelled','attempts':1}");
}

E2E(an_edited_time_limit_reaches_running_jobs)
{
    daemon_start("[group default]\nchildren = 3\n");
    sh("execctl submit --timeout 2s gate a; execctl submit --timeout 2s gate a");
    gate_await("a", 2);
    sh("execctl edit 1 --timeout 1h; execctl edit 2 --timeout 0");
    daemon_kill();
    daemon_start(NULL);
    outlast("2s");
    expect_states("1-2", "running running");
    expect_job(1, "{'timeout_ms':3600000}");
    sh("execctl edit 1 --timeout 1ms --priority 1", .status = 1, .err_has = "--timeout");
    sh("execctl edit 2 --timeout 1ms; execctl wait 2", .status = 124);
    expect_job(1, "{'state':'running','priority':0}");
}

E2E(a_job_that_does_not_run_is_not_steered)
{
    static const char *const commands[] = {"suspend", "continue", "signal TERM", "requeue"};

    daemon_start(NULL);
    sh("execctl run true; execctl submit --hold true");
    for (size_t i = 0; i < LENGTH(commands); i++) {
        sh(textf("execctl %s 1", commands[i]), .status = 1, .err_has = "has succeeded");
        sh(textf("execctl %s 2", commands[i]), .status = 1, .err_has = "is queued");
        sh(textf("execctl %s 3", commands[i]), .status = 66);
        sh(textf("execctl %s --unfinished", commands[i]), .err_has = "no job matches");
    }
}

E2E(only_its_owner_and_root_steer_a_job)
{
    static const char *const commands[] = {"suspend", "continue", "signal KILL", "requeue",
                                           "edit --timeout 1ms"};

    users_share_daemon("");
    sh("alice execctl submit gate a");
    pid_t pid = gate_await("a", 1);

    for (size_t i = 0; i < LENGTH(commands); i++) {
        sh(textf("bob execctl %s 1", commands[i]), .status = ANY_FAILURE);
        sh(textf("bob execctl %s --unfinished", commands[i]), .err_has = "no job matches");
    }
    assert_false(is_stopped(pid));
    sh("alice execctl suspend 1");
    assert_true(is_stopped(pid));
    sh("execctl continue 1");
    assert_false(is_stopped(pid));
    expect_job(1, "{'state':'running','attempts':1,'timeout_ms':null}");
}

E2E(signal_completes_a_name_and_then_jobs)
{
    daemon_start(NULL);
    sh("execctl submit --hold true");
    sh("execctl __complete signal USR; execctl __complete signal USR1 ''",
       .out = "USR1\nUSR2\n1\nlast\n");
}
