/* The processes that a job leaves running when its main process exits. */
#include "tests/support/e2e.h"

#define LEAVES_ONE "'gate left >/dev/null 2>&1 & gate main'"

/* Lets the main process of a LEAVES_ONE exit, and gives the process that it leaves. */
static pid_t leave(int count)
{
    pid_t left = gate_await("left", count);

    gate_admit("main", 1);
    return left;
}

static void expect_ended(int id, pid_t left)
{
    sh(textf("execctl wait %d", id));
    assert_false(pid_is_alive(left));
    sh(textf("execctl show %d", id), .out_has = textf("left running: gate (pid %d)", left));
}

static void expect_awaited(int id, pid_t left)
{
    await_job(id, textf("{'state':'running','holders':[{'pid':%d,'name':'gate'}]}", left));
    sh(textf("execctl show %d", id), .out_has = textf("gate (pid %d)", left));
}

E2E(a_job_lasts_while_a_process_stays_in_its_session)
{
    daemon_start(NULL);
    struct process *run =
        sh_start("execctl run --shell '(gate left; touch done) >log 2>&1 & exit 3'");

    gate_await("left", 1);
    await_job(1, "{'state':'running','reason':'~it has exited'}");
    gate_open("left");
    sh_finish(run, .status = 3);
    sh("test -e done");
    expect_job(1, "{'reason':'exited with code 3','history':[{'leftovers':null}]}");
}

E2E(a_process_group_of_its_own_is_still_in_the_session)
{
    daemon_start(NULL);
    sh("execctl submit bash -mc " LEAVES_ONE);
    expect_awaited(1, leave(1));
    gate_open("left");
    sh("execctl wait 1");
}

E2E(a_chain_of_short_lived_processes_is_waited_for)
{
    daemon_start(NULL);
    file_write("relay", "if [ $1 = 0 ]; then touch done; else sh relay $(($1 - 1)) & fi\n");
    sh("execctl run --shell 'sh relay 300 >/dev/null 2>&1'; test -e done");
}

E2E(a_detached_process_is_ended_last_and_named)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'exec >/dev/null 2>&1; setsid gate agent & gate left & gate main'");
    pid_t agent = gate_await("agent", 1);

    expect_awaited(1, leave(1));
    assert_true(pid_is_alive(agent));
    gate_open("left");
    expect_ended(1, agent);
    daemon_restart();
    expect_job(1, textf("{'history':[{'leftovers':'gate (pid %d)'}]}", agent));
}

E2E(a_process_that_detaches_itself_late_is_ended_then)
{
    daemon_start(NULL);
    sh("execctl submit --shell '(gate first; exec setsid gate agent) >/dev/null 2>&1 &'");
    await_job(1, "{'holders':'*'}");
    gate_open("first");
    await_job(1, "{'state':'succeeded','reason':'~left running'}");
}

E2E(many_leftovers_are_counted)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'for i in $(seq 12); do setsid gate left >/dev/null 2>&1 & done\n"
       "gate main'");
    leave(12);
    await_job(1, "{'state':'succeeded','reason':'~ more'}");
}

E2E(a_cancel_and_a_time_limit_reach_what_is_waited_for)
{
    daemon_start(NULL);
    sh("execctl submit --shell " LEAVES_ONE);
    pid_t left = leave(1);

    expect_awaited(1, left);
    sh("execctl cancel 1");
    await_job(1, "{'state':'cancelled'}");
    assert_false(pid_is_alive(left));
    sh("execctl run --timeout 200ms --shell 'gate left >/dev/null 2>&1 &'", .status = 124);
}

E2E(leftovers_end_holds_for_a_job_a_batch_line_and_the_socket)
{
    daemon_start(NULL);
    sh("execctl submit --leftovers end --shell " LEAVES_ONE);
    expect_ended(1, leave(1));
    file_write("jobs", "{\"argv\": [\"gate left >/dev/null 2>&1 & gate main\"], \"shell\": true, "
                       "\"leftovers\": \"end\"}\n");
    sh("execctl submit --batch jobs");
    expect_ended(2, leave(2));
    peer_call(peer_connect(), "Submit",
              textf("{'job':{'argv':['gate left >/dev/null 2>&1 & gate main'],'shell':true,"
                    "'env':['PATH=%s'],'leftovers':'end'}}",
                    getenv("PATH")));
    expect_ended(3, leave(3));
}

E2E(a_groups_leftovers_is_a_default)
{
    daemon_start("[group default]\nleftovers = end\n");
    sh("execctl submit --shell " LEAVES_ONE);
    expect_ended(1, leave(1));
    sh("execctl submit --leftovers wait --shell " LEAVES_ONE);
    expect_awaited(2, leave(2));
    gate_open("left");
}

E2E(leftovers_takes_only_its_two_words)
{
    daemon_start(NULL);
    sh("execctl submit --leftovers kill true", .status = 64, .err_has = "wait or end");
    sh("execctl group add g --leftovers kill", .status = 64, .err_has = "wait or end");
    sh("echo '{\"argv\": [\"true\"], \"leftovers\": 1}' | execctl submit --batch -", .status = 65,
       .err_has = "wait or end");
}
