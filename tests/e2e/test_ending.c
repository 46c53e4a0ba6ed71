/* When a job is over, and how cancelling and time limits end it. */
#include "tests/support/e2e.h"

#define SHORT_GRACE "[daemon]\nkill_grace = 200ms\n"

E2E(a_job_lasts_while_its_output_is_open)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --shell '(gate a; echo late) & echo early'");
    pid_t holder = gate_await("a", 1);

    await_job(1, "{'state':'running','holders':'*'}");
    sh_until("execctl show 1", .out_has = textf("%d", holder));
    sh("execctl status", .out_has = "gate");
    gate_open("a");
    sh("execctl logs -f 1", .out = "early\nlate\n");
}

E2E(processes_left_behind_are_ended)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'setsid gate stray >/dev/null 2>&1 & gate main'");
    pid_t stray = gate_await("stray", 1);

    gate_open("main");
    sh("execctl wait 1");
    assert_false(pid_is_alive(stray));
}

E2E(cancel_ends_a_running_job_and_drops_a_queued_one)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit touch ran");
    gate_await("a", 1);
    sh("execctl cancel 2; execctl cancel 1");
    sh("execctl wait 1", .status = 128 + SIGTERM);
    sh("execctl wait 2", .status = 1);
    expect_job(2, "{'state':'cancelled','attempts':0,'exit_code':null}");
    sh("execctl run ls", .out = "");
    expect_states("", "cancelled cancelled succeeded");
}

E2E(a_cancelled_job_that_exits_0_has_not_succeeded)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'trap \"echo tidied; exit 0\" TERM; gate a & wait'");
    gate_await("a", 1);
    sh("execctl cancel 1");
    sh("execctl logs -f 1", .status = ANY_FAILURE, .out = "tidied\n");
    expect_job(1, "{'state':'cancelled'}");
}

E2E(cancel_reaches_a_detached_grandchild_that_ignores_term)
{
    daemon_start(SHORT_GRACE);
    file_write("job", "setsid sh -c 'trap \"\" TERM; gate a; :' & wait");
    sh("execctl submit sh job");
    pid_t grandchild = gate_await("a", 1);

    sh("execctl cancel 1");
    sh("execctl wait 1", .status = ANY_FAILURE);
    assert_false(pid_is_alive(grandchild));
}

E2E(kill_comes_only_after_the_grace)
{
    daemon_start("[daemon]\nkill_grace = 1h\n[group rough]\nkill_grace = 100ms\n");
    sh("for g in default rough; do execctl submit -g $g env --ignore-signal=TERM gate a; done");
    gate_await("a", 2);
    sh("execctl cancel 1 2");
    sh("execctl wait 2", .status = 128 + SIGKILL);
    expect_job(1, "{'state':'running'}");
    gate_open("a");
    await_job(1, "{'state':'cancelled'}");
}

E2E(a_time_limit_ends_the_job_with_124)
{
    daemon_start(SHORT_GRACE);
    sh("execctl run --timeout 200ms gate a", .status = 124);
    expect_job(1, "{'state':'timed-out'}");
    const json_t *job = job_show(1);
    assert_true(number_at(job, "finished_at_ms") - number_at(job, "started_at_ms") >= 199);
}

E2E(a_groups_time_limit_is_only_a_default)
{
    daemon_start(TWO_CHILDREN "timeout = 100ms\n");
    sh("execctl submit --timeout 0 gate a");
    gate_await("a", 1);
    sh("execctl run gate b", .status = 124);
    gate_open("a");
    sh("execctl wait 1");
}

E2E(interrupting_run_cancels_its_job)
{
    daemon_start(NULL);
    struct process *run = sh_start("exec execctl run gate a");
    pid_t job = gate_await("a", 1);

    process_signal(run, SIGINT);
    sh_finish(run, .status = ANY_FAILURE);
    await_job(1, "{'state':'cancelled'}");
    assert_false(pid_is_alive(job));
}

E2E(a_wait_that_gives_up_leaves_the_job_alone)
{
    daemon_start(NULL);
    sh("execctl submit gate a");
    sh("execctl wait 1 --timeout 50ms", .status = 75);
    gate_open("a");
    sh("execctl wait 1; execctl cancel 1 || true");
    expect_job(1, "{'state':'succeeded'}");
}
