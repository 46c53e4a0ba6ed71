/* Runners that lose their files, belong to another database, find no room, or are stopped. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define RUNNER_COUNT "ls $SANDBOX/state/runners | grep -c socket || true"

static pid_t idle_runner(void)
{
    return (pid_t)sh_number("execctl run --shell 'echo $PPID'");
}

static pid_t runner_of(pid_t job)
{
    return (pid_t)sh_number(textf("ps -o sid= -p %d", job));
}

static void lose_files_and_crash(const char *files)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit gate a; execctl submit gate b");
    pid_t runner = runner_of(gate_await("a", 1));

    sh(textf("cd $SANDBOX/state; rm -r %s", files));
    sh("execctl submit true", .status = 75, .err_has = "runners/");
    sh("execctl show 2", .out_has = "runners/");
    sh("execctl restart", .status = 75, .err_has = "runners/");
    daemon_kill();
    gate_open("a");
    gate_open("b");
    wait_until(!pid_is_alive(runner));
    daemon_start(NULL);
    sh("execctl wait 2");
    assert_int_equal(gate_arrivals("a"), 1);
}

E2E(lost_files_are_noticed_and_no_crash_after_it_repeats_a_job)
{
    const char *const losses[] = {"runners", "runners/*", "runners/*.book", "runners/*.socket",
                                  "journals"};

    for (size_t i = 0; i < LENGTH(losses); i++) {
        lose_files_and_crash(losses[i]);
        expect_job(1, "{'state':'succeeded','attempts':1}");
        sandbox_renew();
    }
}

E2E(a_job_of_which_no_record_is_left_is_interrupted)
{
    lose_files_and_crash("runners journals");
    expect_job(1, "{'state':'interrupted'}");
}

E2E(a_restart_makes_the_folder_again_once_jobs_have_ended)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --shell 'gate a; exit 7'; execctl submit true");
    gate_await("a", 1);
    sh("rm -r $SANDBOX/state/runners");
    sh("execctl submit true", .status = 75);
    gate_open("a");
    sh("execctl wait 1", .status = 7);
    sh("execctl restart; execctl wait 2; execctl run true");
}

E2E(a_deleted_state_folder_takes_no_job)
{
    daemon_start(ONE_CHILD);
    sh("execctl run true; rm -r $SANDBOX/state");
    sh("execctl submit touch ran", .status = 75, .err_has = "state");
    sh("execctl restart", .status = ANY_FAILURE, .err_has = "state");
    daemon_kill();
}

/* The first job 1 leaves a sealed journal, which is put back while the second job 1 runs. */
E2E(a_journal_of_another_database_gives_no_job_its_result)
{
    daemon_start(ONE_CHILD);
    pid_t runner = idle_runner();

    daemon_kill();
    wait_until(!pid_is_alive(runner));
    sh("cp $SANDBOX/state/runners/*.book saved; rm -r $SANDBOX/state");
    daemon_start(NULL);
    sh("execctl submit --shell 'gate a; exit 7'", .out = "1\n");
    gate_await("a", 1);
    daemon_kill();
    sh("for n in 0 f; do cp saved $SANDBOX/state/runners/$(printf %016d 0 | tr 0 $n).book; done");
    daemon_start(NULL);
    expect_job(1, "{'state':'running'}");
    gate_open("a");
    sh("execctl wait 1", .status = 7);
}

E2E(a_job_that_a_restored_database_does_not_know_is_ended)
{
    daemon_start(ONE_CHILD);
    daemon_stop();
    sh("cp $SANDBOX/state/jobs.db saved");
    daemon_start(NULL);
    sh("execctl submit gate a");
    pid_t job = gate_await("a", 1);

    daemon_kill();
    sh("rm $SANDBOX/state/jobs.db-wal; cp saved $SANDBOX/state/jobs.db");
    daemon_start(NULL);
    assert_false(pid_is_alive(job));
    sh("execctl run --shell 'echo own; exit 3'", .status = 3, .out = "own\n");
}

/* 128 descriptors are enough for 40 runners. */
E2E(jobs_wait_for_descriptors_and_idle_runners_give_way)
{
    daemon_configure("[group default]\nchildren = 70\n[group other]\nchildren = 1\n");
    daemon_start_as("ulimit -n 128; exec execgroupd");
    sh("seq 70 | execctl submit --each - --shell 'gate a # {}'");
    gate_await("a", 40);
    sh_until("execctl show 70", .out_has = "ulimit -n");
    gate_open("a");
    sh("execctl wait --all");
    expect_group("default", "{'jobs':{'succeeded':70}}");
    assert_int_equal(gate_arrivals("a"), 70);
    sh("execctl run -g other true");
}

static void require_no_leak_check(void)
{
#ifdef __SANITIZE_ADDRESS__
    test_skip("a runner's leak check needs a process and descriptors to spare");
#endif
}

/* The limit counts all processes of a user, so it takes one that nobody else is. */
static void run_under_process_limit(int other_processes)
{
    const uid_t user = 100000 + (uid_t)getpid();

    require_no_leak_check();
    users_create();
    daemon_configure("[group default]\nchildren = 32\n");
    sh(textf("cd $SANDBOX; mkdir -m 700 state; touch daemon.log; chown %d . state daemon.log",
             user));
    for (int i = 0; i < other_processes; i++)
        sh_start("exec sleep 1000", .uid = user);
    daemon_start_as("exec prlimit --nproc=20 execgroupd", .uid = user);
    sh("seq 100 | execctl submit --each - sleep 0.01{}", .uid = user);
    sh("execctl wait 1-100", .uid = user);
    sh("execctl list --all --json | jq -s 'map(.attempts) | add'", .uid = user, .out = "100\n");
    sh("cat $SANDBOX/daemon.log", .out_has = "ulimit -u");
}

E2E(jobs_wait_for_processes)
{
    run_under_process_limit(0);
}

E2E(jobs_wait_for_processes_that_other_programs_have)
{
    run_under_process_limit(11);
}

E2E(a_job_whose_process_cannot_be_made_waits_and_runs_once)
{
    require_no_leak_check();
    daemon_start(ONE_CHILD);
    sh(textf("prlimit --nofile=8: --pid %d", idle_runner()));
    sh("execctl run --shell 'echo ran'", .out = "ran\n");
    expect_job(2, "{'attempts':1}");
    sh("cat $SANDBOX/daemon.log", .out_has = "ulimit -n");
}

E2E(an_idle_runner_retires)
{
    daemon_start(ONE_CHILD);
    pid_t runner = idle_runner();

    wait_until(!pid_is_alive(runner));
    sh_until(RUNNER_COUNT, .out = "0\n");
    sh("execctl run true");
}

E2E(a_runner_that_is_stopped_while_idle_holds_nothing_up)
{
    daemon_start(ONE_CHILD);
    kill(idle_runner(), SIGSTOP);
    kill(idle_runner(), SIGSTOP);
    sh("execctl shutdown --wait");
}

E2E(a_stopped_runner_gives_the_true_result_to_any_daemon)
{
    daemon_start(ONE_CHILD);
    sh("execctl run --shell 'kill -STOP $PPID; exit 7'", .status = 7);
    sh("execctl submit --shell 'gate a; kill -STOP $PPID; exit 8'");
    pid_t runner = runner_of(gate_await("a", 1));

    daemon_kill();
    kill(runner, SIGSTOP);
    daemon_start(NULL);
    gate_open("a");
    sh("execctl wait 2", .status = 8);
}

#define STOPPER "--shell 'trap \"\" TERM; touch began; while kill -STOP $PPID; do :; done'"

E2E(limits_hold_on_a_runner_that_is_stopped_again_and_again)
{
    daemon_start(ONE_CHILD "kill_grace = 100ms\n");
    sh("execctl run --timeout 200ms " STOPPER, .status = 124);
    sh("rm began; execctl submit " STOPPER);
    sh_until("test -e began");
    sh("execctl cancel 2");
    await_job(2, "{'state':'cancelled'}");
    sh("rm began; execctl submit " STOPPER);
    sh_until("test -e began");
    sh("execctl shutdown default --timeout 100ms --wait", .status = ANY_FAILURE);
    sh("execctl show 3", .out_has = "shutdown deadline");
}
