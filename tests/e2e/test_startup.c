/* Starting the daemon, and what it remembers from the time before. */
#include "tests/support/e2e.h"

#define DATABASE "$(ls $SANDBOX/state/*.db)"
#define STATE_SUMS "find $SANDBOX/state -type f -size +0 -exec cksum {} + | sort"

E2E(jobs_history_output_and_groups_survive_a_stop)
{
    daemon_start(NULL);
    sh("execctl group add g --children 3 --chooser key-hash; execctl group set g --retries 1\n"
       "execctl group add gone; execctl group remove gone; execctl pause g\n"
       "execctl run --label old --shell 'echo kept; exit 3' || true\n"
       "mkdir sub; cd sub; umask 077\n"
       "A=b execctl submit -g g --key k --priority 4 --shell 'echo $A ${PWD##*/} $(umask)'");
    const char *shown = sh("execctl show --json 1; execctl show --json 2")->out;

    daemon_restart();
    sh("execctl show --json 1; execctl show --json 2", .out = shown);
    sh("execctl logs 1", .out = "kept\n");
    expect_group("g", "{'size':3,'chooser':'key-hash','paused':true,'settings':{'retries':'1'}}");
    expect_group("default", "{'jobs':{'failed':1}}");
    sh("execctl status gone", .status = 66);
    sh("execctl resume g >/dev/null; execctl logs -f 2", .out = "b sub 0077\n");
    sh("execctl submit true", .out = "3\n");
}

E2E(whatever_holds_a_job_back_survives_a_stop)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit --hold --key k --unique once --request-id first gate a\n"
       "execctl submit --key k true\n"
       "execctl submit --after 1 true\n"
       "execctl submit --delay 1h true\n"
       "execctl submit --retries 1 --retry-delay 1h false");
    await_job(5, "{'state':'queued','attempts':1}");
    daemon_restart();
    sh("execctl submit --unique once true", .out = "1\n");
    sh("execctl submit --request-id first --hold --key k --unique once gate a", .out = "1\n");
    sh("execctl run true");
    expect_states("", "queued queued queued queued queued succeeded");
    gate_open("a");
    sh("execctl release 1; execctl wait 1-3");
    expect_job(5, "{'attempts':1}");
}

E2E(daemonize_returns_ready_and_lets_go_of_its_streams)
{
    sh("execgroupd --daemonize 2>&1 | cat; execctl run echo ready", .out_has = "ready\n");
}

E2E(relative_paths_work_and_the_socket_option_beats_the_variable)
{
    sh("execgroupd --daemonize --socket here --state-dir nested/state");
    sh("execctl status", .status = 69);
    sh("execctl --socket here run --cwd / execctl status");
    sh("execctl --socket here restart; execctl --socket here wait 1");
    sh("execctl --socket here shutdown --wait");
}

E2E(a_stale_socket_is_replaced)
{
    daemon_start(NULL);
    daemon_kill();
    sh("test -S $EXECGROUP_SOCKET; execgroupd --daemonize; execctl run true");
}

E2E(a_second_daemon_is_refused_the_state_and_the_socket)
{
    daemon_start(NULL);
    sh("execgroupd --socket $PWD/second", .status = ANY_FAILURE, .err_has = sandbox_path("state"));
    sh("execgroupd --daemonize --state-dir $PWD/state", .status = ANY_FAILURE,
       .err_has = sandbox_path("control"));
    sh("test ! -e second; execctl run true");
    sh("execctl status --json", .json = textf("{'pid':%d}", daemon_pid()));
}

E2E(a_start_that_fails_half_way_says_why_and_undoes_itself)
{
    sh("echo precious >file");
    sh("execgroupd --daemonize --socket $PWD/file", .status = ANY_FAILURE, .err_has = "file");
    sh("execgroupd --daemonize --state-dir $PWD/file", .status = ANY_FAILURE, .err_has = "file");
    sh("execgroupd --socket $PWD/$(printf %0200d 0)", .status = ANY_FAILURE, .err_has = "107");
    sh("cat file; test ! -e $EXECGROUP_SOCKET", .out = "precious\n");
    daemon_start(NULL);
}

static void expect_refusal_after(const char *damage, const char *cause)
{
    daemon_start(NULL);
    sh("seq 2000 | execctl submit --hold --each - true");
    daemon_stop();
    sh(damage);
    const char *sums = sh(STATE_SUMS)->out;

    sh("execgroupd --daemonize", .status = ANY_FAILURE, .err_has = cause);
    sh(STATE_SUMS, .out = sums);
}

E2E(a_truncated_state_file_is_refused_and_left_alone)
{
    expect_refusal_after("truncate -s 10000 " DATABASE, sandbox_path("state"));
}

E2E(an_emptied_state_file_is_refused_and_left_alone)
{
    expect_refusal_after("truncate -s 0 " DATABASE, sandbox_path("state"));
}

E2E(state_from_a_newer_version_is_refused_and_left_alone)
{
    /* SQLite keeps user_version, big-endian, at offset 60. */
    expect_refusal_after("printf '\\1' | dd bs=1 seek=61 conv=notrunc of=" DATABASE, "newer");
}

/* But for a runner that has a job, whose memory it measures. */
static int64_t context_switches(void)
{
    return sh_number(
        textf("for pid in %1$d $(pgrep -P %1$d); do "
              "[ $pid != %1$d ] && pgrep -P $pid >/dev/null || cat /proc/$pid/task/*/status; "
              "done | awk '/ctxt_switches/ {n += $2} END {print n}'",
              daemon_pid()));
}

static bool stays_asleep(unsigned milliseconds)
{
    int64_t before = context_switches();

    usleep(milliseconds * 1000);
    return context_switches() == before;
}

E2E(a_waiting_daemon_and_its_idle_runners_never_wake)
{
#ifdef __SANITIZE_THREAD__
    test_skip("ThreadSanitizer's own thread wakes on a timer");
#endif
    daemon_start(TWO_CHILDREN "keep_finished = 1d\n");
    sh("seq 50 | execctl submit --wait --each - true");
    sh("execctl submit --timeout 1h gate a; execctl submit --delay 1h true");
    gate_await("a", 1);
    sh_start("execctl wait 51");
    sh_start("execctl logs -f 51");
    sh_start("execctl events");
    wait_until(stays_asleep(2500));
}
