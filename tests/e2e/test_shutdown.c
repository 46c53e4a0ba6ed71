/* Draining a group or the daemon, on request or on a signal. */
#include "tests/support/e2e.h"

/* Job 1 runs until gate a opens, and job 2 is queued behind it. */
static pid_t start_busy(const char *more_configuration)
{
    daemon_start(textf(ONE_CHILD "[group other]\n%s", more_configuration));
    sh("execctl submit gate a; execctl submit true");
    return gate_await("a", 1);
}

static void start_again(void)
{
    daemon_await_exit();
    daemon_start(NULL);
}

E2E(a_drain_refuses_new_jobs_and_finishes_the_rest)
{
    start_busy("");
    sh("execctl shutdown");
    expect_group("default", "{'state':'shutdown'}");
    sh("execctl submit true", .status = 75, .err_has = "shut", .out = "");
    gate_open("a");
    sh("execctl await");
    start_again();
    expect_states("", "succeeded succeeded");
}

E2E(a_drain_runs_retries_and_dependents_in_any_group)
{
    start_busy("");
    sh("execctl submit --retries 1 --shell '[ $EXECGROUP_ATTEMPT = 2 ]'\n"
       "execctl submit -g other --after 3 touch released\n"
       "execctl submit false\n"
       "execctl shutdown");
    gate_open("a");
    sh("execctl await; test -e released");
}

E2E(keep_queued_starts_nothing_new)
{
    start_busy("");
    sh("execctl shutdown --keep-queued");
    gate_open("a");
    sh("execctl await --json", .json = "{'clean':true,'interrupted':0,'remaining':1}");
    start_again();
    sh("execctl wait 1 2");
}

E2E(jobs_that_cannot_run_now_stay_stored_and_hold_nothing_up)
{
    daemon_start("[group paused]\n[group ended]\n");
    sh("execctl pause paused\n"
       "execctl submit --hold true\n"
       "execctl submit --delay 1h true\n"
       "execctl submit -g paused true\n"
       "execctl submit -g ended --after 1 true\n"
       "execctl submit --after 2 true\n"
       "execctl submit --key k --hold true\n"
       "execctl submit --key k true\n"
       "execctl shutdown ended --wait");
    sh("execctl shutdown --wait 2>&1", .out_has = "7");
    start_again();
    expect_states("", "queued queued queued queued queued queued queued");
}

E2E(a_quiet_period_accepts_jobs_until_the_group_has_been_idle_that_long)
{
    start_busy("");
    sh("execctl shutdown default --quiet-period 300ms");
    sh("execctl await default --timeout 400ms", .status = 75);
    expect_group("default", "{'state':'shutting-down'}");
    sh("execctl submit true", .out = "3\n");
    gate_open("a");
    sh("execctl await default");
    assert_true(clock_wall_ms() - number_at(job_show(3), "finished_at_ms") >= 299);
    sh("execctl submit true", .status = 75);
}

E2E(a_quiet_period_counts_from_the_request_at_the_earliest)
{
    daemon_start(NULL);
    sh("execctl await --timeout 300ms", .status = 75);
    int64_t requested = clock_steady_ms();

    sh("execctl shutdown --quiet-period 300ms --wait");
    assert_true(clock_steady_ms() - requested >= 299);
}

E2E(a_trickle_of_jobs_cannot_put_off_the_deadline)
{
    daemon_start(NULL);
    sh("execctl shutdown default --quiet-period 500ms --timeout 600ms");
    sh("while execctl submit true; do :; done");
    sh("execctl await default", .status = ANY_STATUS);
    expect_group("default", "{'state':'terminated'}");
}

E2E(the_deadline_interrupts_running_jobs_and_keeps_queued_ones)
{
    pid_t job = start_busy("");

    sh("execctl shutdown --timeout 100ms --wait", .status = 1);
    assert_false(pid_is_alive(job));
    start_again();
    sh("execctl wait 2");
    expect_job(1, "{'state':'interrupted','attempts':1}");
}

E2E(a_second_request_brings_the_deadline_forward_but_never_back)
{
    const char *deadline = "execctl status --json | jq .shutdown.deadline_at_ms";

    start_busy("");
    sh("execctl shutdown --timeout 1h");
    int64_t first = sh_number(deadline);

    sh("execctl shutdown --timeout 2h; execctl shutdown");
    assert_in_range(sh_number(deadline), first - 1000, first + 1000);
    sh("execctl shutdown --timeout 0");
    sh("execctl await --json", .status = 1,
       .json = "{'clean':false,'interrupted':1,'remaining':1}");
}

E2E(a_group_stays_shut_down_across_restarts_until_it_is_started)
{
    start_busy("");
    struct process *waiter = sh_start("execctl wait 2");

    sh("execctl shutdown default --timeout 0 --wait", .status = 1);
    sh_finish(waiter, .status = 75);
    sh("execctl run -g other true");
    daemon_restart();
    expect_group("default", "{'state':'terminated','jobs':{'queued':1}}");
    sh("execctl await default", .status = 1);
    sh("execctl wait 2", .status = 75, .err_has = "default");
    sh("execctl logs -f 2", .status = 75);
    sh("execctl start default; execctl wait 2");
    sh("execctl await default --timeout 50ms", .status = 75);
    sh("execctl shutdown default --wait");
}

E2E(sigterm_and_sigint_finish_running_jobs_and_keep_queued_ones)
{
    static const int signals[] = {SIGTERM, SIGINT};

    daemon_start(ONE_CHILD);
    sh("seq 3 | execctl submit --each - gate a");
    for (int i = 0; i < 2; i++) {
        gate_await("a", i + 1);
        daemon_signal(signals[i]);
        await_group("default", "{'state':'shutdown','shutdown':{'keep_queued':true}}");
        gate_admit("a", 1);
        sh("execctl await --json", .json = textf("{'clean':true,'remaining':%d}", 2 - i));
        start_again();
    }
    await_states("", "succeeded succeeded running");
}

E2E(sigterm_gives_jobs_only_the_stop_timeout_even_during_a_drain)
{
    start_busy("[daemon]\nstop_timeout = 100ms\n");
    sh("execctl shutdown");
    daemon_stop();
    sh("execctl await --json", .status = 1, .json = "{'interrupted':1,'remaining':1}");
}

static void start_with_retries(const char *stop_timeout)
{
    daemon_start(textf("[daemon]\nstop_timeout = %s\n" TWO_CHILDREN, stop_timeout));
    sh("execctl submit --retries 1 --retry-delay 0 gate a; execctl submit gate a");
    gate_await("a", 2);
}

static void expect_at_next_start(const char *states)
{
    gate_open("a");
    daemon_start(NULL);
    sh("execctl wait --all", .status = ANY_FAILURE);
    expect_states("", states);
}

E2E(a_job_with_retries_that_a_stop_ends_runs_again_at_the_next_start)
{
    start_with_retries("0");
    sh("execctl shutdown --timeout 1h");
    daemon_stop();
    assert_int_equal(gate_arrivals("a"), 2);
    expect_at_next_start("succeeded interrupted");
    expect_job(1, "{'history':[{'state':'interrupted'},{'state':'succeeded'}]}");
}

E2E(so_it_does_if_the_stopping_daemon_is_killed)
{
    daemon_start("[daemon]\nstop_timeout = 0\nkill_grace = 1h\n");
    sh("execctl submit --retries 1 --retry-delay 0 " SLOW_TO_END("a"));
    gate_await("a", 1);
    daemon_signal(SIGTERM);
    gate_await("warned", 1);
    daemon_kill();
    gate_open("warned");
    daemon_start(NULL);
    gate_await("a", 2);
}

E2E(the_deadline_of_a_shutdown_is_final_even_during_a_stop)
{
    start_with_retries("1h");
    daemon_signal(SIGTERM);
    await_group("default", "{'state':'shutdown'}");
    sh("execctl shutdown --timeout 0");
    daemon_await_exit();
    expect_at_next_start("interrupted interrupted");
}

E2E(so_is_that_of_a_group)
{
    start_with_retries("1h");
    sh("execctl shutdown default --timeout 0 --wait", .status = 1);
    expect_states("", "interrupted interrupted");
}

E2E(a_second_signal_means_now)
{
    pid_t job = start_busy("[daemon]\nstop_timeout = 1h\n");

    daemon_signal(SIGTERM);
    await_group("default", "{'state':'shutdown'}");
    assert_true(pid_is_alive(job));
    daemon_stop();
    assert_false(pid_is_alive(job));
}

E2E(await_serves_many_waiters_before_the_request_and_after_the_end)
{
    struct process *waiters[20];

    start_busy("");
    for (size_t i = 0; i < LENGTH(waiters); i++)
        waiters[i] = sh_start(i % 2 ? "execctl await" : "execctl await default");
    sh("execctl await --timeout 50ms", .status = 75);
    sh("execctl shutdown");
    for (size_t i = 0; i < LENGTH(waiters); i++)
        assert_true(process_is_running(waiters[i]));
    gate_open("a");
    for (size_t i = 0; i < LENGTH(waiters); i++)
        sh_finish(waiters[i]);
    daemon_await_exit();
    sh("execctl await; execctl await other");
    sh("execctl status", .status = 69);
}

E2E(a_new_daemon_can_start_as_soon_as_await_returns)
{
    sh("for round in $(seq 10); do\n"
       "    execgroupd --daemonize\n"
       "    execctl submit true\n"
       "    execctl shutdown --wait\n"
       "done");
    sh("execgroupd --daemonize; execctl wait 1-10");
    /* The outcome of the one before has been withdrawn. */
    sh("execctl await --timeout 50ms", .status = 75);
}

E2E(no_process_is_left_after_the_end)
{
    start_busy("[daemon]\nkill_grace = 100ms\n");
    sh("execctl submit -g other --shell 'setsid env --ignore-signal=TERM gate b & wait'");
    pid_t stubborn = gate_await("b", 1);
    pid_t runner = (pid_t)sh_number(textf("pgrep -P %d", daemon_pid()));

    sh("execctl shutdown --timeout 0 --wait", .status = 1);
    assert_false(pid_is_alive(stubborn));
    assert_false(pid_is_alive(runner));
    daemon_await_exit();
}

E2E(whoever_waits_for_a_job_learns_its_result_as_the_daemon_exits)
{
    daemon_start(NULL);
    struct process *run = sh_start("execctl run --shell 'echo 1; gate a; seq 2 100000; exit 6'");

    wait_until(*file_read(run->out_path));
    sh("execctl shutdown");
    gate_open("a");
    assert_int_equal(count_lines(sh_finish(run, .status = 6)->out), 100000);
    daemon_await_exit();
}

/* It makes its calls as soon as it has connected, and only then sleeps. */
static struct process *start_stopped_follower(void)
{
    struct process *follower = sh_start("exec execctl logs -f 1");

    sh_until(textf("ls -l /proc/%d/fd | grep -q socket && cut -d' ' -f2,3 /proc/%d/stat",
                   follower->pid, follower->pid),
             .out = "(execctl) S\n");
    process_signal(follower, SIGSTOP);
    return follower;
}

static void drain_through_gate(const char *gate)
{
    sh("execctl shutdown");
    gate_open(gate);
    daemon_await_exit();
}

E2E(a_follower_that_sleeps_through_the_end_of_a_drain_misses_nothing)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'gate a; echo one; gate b; echo two; exit 6'");
    gate_await("a", 1);
    struct process *follower = start_stopped_follower();

    gate_open("a");
    sh_until("execctl logs 1", .out = "one\n");
    drain_through_gate("b");
    process_signal(follower, SIGCONT);
    sh_finish(follower, .status = 6, .out = "one\ntwo\n");
}

/* The long command makes the end of one reply come in one read with the next one's files. */
E2E(a_follower_that_is_two_long_replies_behind_keeps_their_files_apart)
{
    daemon_start(NULL);
    sh("execctl submit sh -c 'gate a; echo one >&2; gate b; echo two; exit 6' $(printf %050000d "
       "0)");
    gate_await("a", 1);
    struct process *follower = start_stopped_follower();

    gate_open("a");
    sh_until("execctl logs 1 2>&1", .out = "one\n");
    drain_through_gate("b");
    process_signal(follower, SIGCONT);
    sh_finish(follower, .status = 6, .out = "two\n", .err = "one\n");
}

E2E(a_follower_that_is_held_up_after_a_restart_misses_nothing_of_a_drain)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'echo one; gate a; seq 500000; gate b; echo two; exit 6'");
    gate_await("a", 1);
    struct process *follower =
        sh_start("{ execctl logs -f 1 || echo $?; } |"
                 "{ read -r line; gate first; read -r line; gate second; tail -n 3; }");

    gate_await("first", 1);
    gate_open("first");
    sh("execctl restart");
    gate_open("a");
    gate_await("second", 1);
    drain_through_gate("b");
    gate_open("second");
    sh_finish(follower, .out = "500000\ntwo\n6\n");
}

E2E(a_deadline_that_ends_on_finish_is_not_clean)
{
    daemon_start("[group default]\non_finish = gate a\n");
    sh("execctl run true");
    gate_await("a", 1);
    sh("execctl shutdown --timeout 0 --wait", .status = 1);
}

E2E(a_wait_for_unfinished_jobs_remembers_failures_across_a_recount)
{
    daemon_start("[group default]\nchildren = 2\n[group other]\n");
    sh("execctl submit --shell 'gate a; exit 3'; execctl submit gate b");
    struct peer *peer = peer_connect();

    peer_send(peer, "{'method':'io.execgroup.Wait','more':true,"
                    "'parameters':{'select':{'states':['queued','running']}}}");
    expect_json(peer_receive(peer), "{'continues':true}");
    gate_open("a");
    expect_json(peer_receive(peer), "{'continues':true}");
    sh("execctl wait 1", .status = 3);
    sh("execctl shutdown other --wait");
    gate_open("b");
    expect_json(peer_receive_last(peer), "{'parameters':{'jobs':{'failed':1,'succeeded':1}}}");
}
