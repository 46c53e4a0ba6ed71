/* What each feature has to remember survives SIGKILL to the daemon. */
#include "tests/support/e2e.h"
#include "tests/support/injection.h"

#define NOTE "echo $EXECGROUP_JOB_ID >>order"

static void crash(void)
{
    daemon_kill();
    daemon_start(NULL);
}

/* The job at the gate ends while there is no daemon. */
static void crash_while_job_ends(const char *gate)
{
    pid_t job = gate_await(gate, 1);

    daemon_kill();
    gate_open(gate);
    wait_until(!pid_is_alive(job));
    daemon_start(NULL);
}

E2E(dependencies)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit --shell 'gate a; test -e fixed'; execctl submit --after 1 true\n"
       "execctl submit --after 2 true; execctl submit --after-any 1 true");
    gate_await("a", 1);
    crash();
    expect_states("", "running queued queued queued");
    crash_while_job_ends("a");
    await_states("", "failed skipped skipped succeeded");
    sh("touch fixed; execctl retry 1");
    crash();
    sh("execctl wait 1-4");
}

E2E(keys)
{
    daemon_start("[group default]\nchildren = 3\n");
    sh("execctl submit --key k --shell 'gate a; " NOTE "'\n"
       "for n in 1 2 3; do execctl submit --key k --priority $n --shell '" NOTE "'; done");
    gate_await("a", 1);
    crash();
    sh("execctl run --key other true");
    expect_states("1-4", "running queued queued queued");
    crash_while_job_ends("a");
    sh("execctl wait 1-4; cat order", .out = "1\n2\n3\n4\n");
}

E2E(retries_and_their_backoff)
{
    daemon_start(NULL);
    sh("execctl submit --retries 1 --retry-delay 1h false\n"
       "execctl submit --retries 2 --retry-delay 300ms --shell 'echo $EXECGROUP_ATTEMPT; gate a; "
       "exit 7'");
    await_job(1, "{'state':'queued','attempts':1}");
    crash_while_job_ends("a");
    crash();
    sh("execctl wait 2", .status = 7);
    const json_t *job = job_show(2);
    assert_true(number_at(job, "history.2.started_at_ms") >=
                number_at(job, "history.1.finished_at_ms") + 600);
    sh("for n in 1 2 3; do execctl logs --attempt $n 2; done", .out = "1\n2\n3\n");
    assert_int_equal(gate_arrivals("a"), 3);
    expect_job(1, "{'state':'queued','attempts':1}");
}

E2E(delays_and_times)
{
    daemon_start(NULL);
    sh("execctl submit --delay 1h true; execctl submit --at '2999-01-31 22:00' true\n"
       "execctl submit --delay 1s true");
    crash();
    sh("execctl wait 3");
    const json_t *job = job_show(3);
    assert_true(number_at(job, "started_at_ms") >= number_at(job, "submitted_at_ms") + 1000);
    expect_states("", "queued queued succeeded");
}

E2E(hold_release_and_edit)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; for n in 2 3 4; do execctl submit --shell '" NOTE "'; done\n"
       "execctl hold 2; execctl edit 4 --priority 1");
    crash_while_job_ends("a");
    sh("execctl wait 3 4; cat order", .out = "4\n3\n");
    expect_job(2, "{'state':'queued','held':true}");
    sh("execctl release 2");
    crash();
    sh("execctl wait 2");
}

E2E(pause_and_groups)
{
    daemon_start(NULL);
    sh("execctl group add g --children 3; execctl pause g; execctl submit -g g true");
    crash();
    sh("execctl run true");
    expect_group("g", "{'size':3,'paused':true,'jobs':{'queued':1}}");
    sh("execctl resume g");
    crash();
    sh("execctl wait 1");
}

E2E(a_group_shrunk_under_its_jobs)
{
    daemon_start(NULL);
    sh("execctl group add g --children 3; seq 4 | execctl submit -g g --each - gate {}");
    gate_await("2", 1);
    gate_await("3", 1);
    sh("execctl group set g --children 1");
    crash_while_job_ends("1");
    sh("execctl wait 1; execctl run true");
    expect_states("2-4", "running running queued");
    gate_open("2");
    gate_open("3");
    gate_open("4");
    sh("execctl wait 1-4");
}

E2E(slots_and_the_cap_on_running_jobs)
{
    daemon_start("[daemon]\nmax_running = 2\n[group default]\nchildren = 3\n[group other]\n");
    sh("execctl submit --slots 3 gate a; execctl submit true; execctl submit -g other gate b\n"
       "execctl submit -g other true");
    gate_await("a", 1);
    gate_await("b", 1);
    crash();
    expect_states("", "running queued running queued");
    gate_open("b");
    sh("execctl wait 4");
    expect_group("default", "{'children':[{'job':1},{'job':1},{'job':1}],'jobs':{'queued':1}}");
    gate_open("a");
    sh("execctl wait 1-4");
}

E2E(unique_names_and_request_ids)
{
    daemon_start(NULL);
    sh("execctl submit --unique u gate a; execctl submit --request-id r true");
    crash();
    sh("execctl submit --unique u true; execctl submit --request-id r true", .out = "1\n2\n");
    crash_while_job_ends("a");
    sh("execctl wait 1; execctl submit --unique u true", .out = "3\n");
}

E2E(max_fails)
{
    daemon_start(ONE_CHILD);
    sh("seq 5 | execctl submit --each - --max-fails 3 --shell 'gate {}; false'");
    gate_open("1");
    gate_await("2", 1);
    crash();
    gate_open("2");
    crash_while_job_ends("3");
    await_states("", "failed failed failed cancelled cancelled");
    assert_int_equal(gate_arrivals("4"), 0);
}

E2E(a_cancel_that_the_job_has_yet_to_obey)
{
    daemon_start("[daemon]\nkill_grace = 1h\n");
    sh("execctl submit --retries 3 " SLOW_TO_END("a"));
    gate_await("a", 1);
    sh("execctl cancel 1");
    crash_while_job_ends("warned");
    await_job(1, "{'state':'cancelled','attempts':1}");
}

/* The first command runs during the crash, the second waits, and the third is not yet due. */
E2E(on_finish_runs_once_for_each_job)
{
    daemon_start(ONE_CHILD
                 "on_finish = gate hook; echo $EXECGROUP_JOB_ID $EXECGROUP_STATE >>log\n");
    sh("execctl submit true; execctl submit false; execctl submit gate a");
    gate_await("hook", 1);
    crash_while_job_ends("a");
    crash_while_job_ends("hook");
    sh("execctl shutdown --wait");
    sh("cat log", .out = "1 succeeded\n2 failed\n3 succeeded\n");
}

#define HUGE_BATCH "seq 300000 >items; exec execctl submit --hold --each items echo item-{}"

static void expect_whole_batch(void)
{
    sh_until("execctl list --json 1,150000,300000",
             .rows = "[{'argv':['echo','item-1']},{'argv':['echo','item-150000']},"
                     "{'argv':['echo','item-300000']}]");
    await_group("default", "{'jobs':{'queued':300000}}");
    sh("execctl submit true", .out = "300001\n");
}

E2E(a_staged_batch_whose_client_has_gone_leaves_nothing)
{
    daemon_start(NULL);
    expect_json(peer_call(peer_connect(), "Stage", "{'job':{'argv':['touch']},'items':['ran']}"),
                "{'parameters':{}}");
    crash();
    sh("execctl submit true; execctl wait 1; ls", .out = "1\n");
}

E2E(a_huge_batch_cut_off_while_staged_is_sent_again)
{
    daemon_start(NULL);
    sh("execctl list");
    injection_begin("pwrite64", "signal=KILL:when=8", "");
    struct process *submit = sh_start(HUGE_BATCH);

    wait_until(!pid_is_alive(daemon_pid()));
    assert_true(process_is_running(submit));
    daemon_start(NULL);
    sh_finish(submit, .out = "1-300000\n");
    expect_whole_batch();
}

/* The client is stopped meanwhile, so the daemon has to finish from what it stored. */
E2E(a_huge_batch_cut_off_while_its_jobs_are_made_is_finished)
{
    daemon_start(NULL);
    injection_begin("fdatasync", "delay_exit=50ms", "");
    struct process *submit = sh_start(HUGE_BATCH);

    await_job(1, "{'state':'queued'}");
    process_signal(submit, SIGSTOP);
    daemon_kill();
    /* Only the unfinished batch keeps these syncing. */
    for (int crashes = 0; crashes < 3; crashes++)
        sh(injection_command("fdatasync", "signal=KILL:when=4", EVERY_THREAD),
           .status = 128 + SIGKILL);
    daemon_start(NULL);
    await_group("default", "{'jobs':{'queued':300000}}");
    process_signal(submit, SIGCONT);
    sh_finish(submit, .out = "1-300000\n");
    expect_whole_batch();
}

E2E(skipping_many_dependents_is_finished)
{
    daemon_start(NULL);
    sh("execctl submit --hold true; seq 100000 | execctl submit --after 1 --each - true");
    await_job(100001, "{'state':'queued'}");
    sh("execctl cancel 1");
    crash();
    await_group("default", "{'jobs':{'skipped':100000,'queued':0}}");
}
