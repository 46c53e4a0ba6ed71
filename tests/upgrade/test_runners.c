/* The release's runners and clients, which outlive the daemon that they knew. */
#include "tests/upgrade/release.h"

static pid_t runner_of(pid_t job)
{
    return (pid_t)sh_number(
        textf("pid=%d; until grep -q ^execgroup-run /proc/$pid/comm; do\n"
              "pid=$(($(ps -o ppid= -p $pid))); test $pid -gt 1; done; echo $pid",
              job));
}

UPGRADE_LIVE(waiting_clients_get_the_right_answer)
{
    release_start(ONE_CHILD);
    struct process *run = sh_start(
        "old-execctl run --shell 'seq 30000; echo a >&2; gate a; seq 9; echo b >&2; exit 7'");
    gate_await("a", 1);
    struct process *follower = sh_start("old-execctl logs -f 1");
    struct process *queued = sh_start("old-execctl run --shell 'echo queued; exit 3'");
    sh_until("execctl show 2");
    struct process *one = sh_start("old-execctl wait 1"), *all = sh_start("old-execctl wait --all");
    struct process *group = sh_start("old-execctl await default");
    struct process *daemon = sh_start("old-execctl await");
    const char *output = sh("seq 30000; seq 9")->out;

    wait_until(count_lines(file_read(follower->out_path)) == 30000);
    /* Each has its socket, which it connects at once. */
    sh_until(textf("for s in %d %d %d %d; do ls -l $(printf '/proc/%%s/fd ' $(pgrep -s $s)) | "
                   "grep -q socket:; done",
                   one->pid, all->pid, group->pid, daemon->pid));
    upgrade(way);
    gate_open("a");
    sh_finish(run, .status = 7, .out = output, .err_has = "a\nb\n");
    sh_finish(follower, .status = 7, .out = output, .err_has = "a\nb\n");
    sh_finish(queued, .status = 3, .out = "queued\n");
    sh_finish(one, .status = 7);
    sh_finish(all, .status = 1);
    assert_true(process_is_running(group) && process_is_running(daemon));
    sh("old-execctl shutdown");
    sh_finish(group, .status = 0);
    sh_finish(daemon, .status = 0);
}

UPGRADE_LIVE(runners_are_retired_after_their_job)
{
    release_start(TWO_CHILDREN);
    sh("execctl submit gate a");
    pid_t busy = runner_of(gate_await("a", 1));
    pid_t idle = (pid_t)sh_number("execctl run --shell 'echo $PPID'");

    sh("execctl submit --after 1 gate b; execctl submit --after 1 gate b");
    upgrade(way);
    wait_until(!pid_is_alive(idle));
    assert_true(pid_is_alive(busy));
    gate_open("a");
    sh("execctl wait 1");
    wait_until(!pid_is_alive(busy));
    for (int arrival = 1; arrival <= 2; arrival++)
        assert_true(runs_installed(runner_of(gate_await("b", arrival)), "execgroup-runner"));
}

UPGRADE_LIVE(an_adopted_job_can_be_ended)
{
    release_start("[group default]\nchildren = 3\n");
    sh("execctl submit gate a; execctl submit gate b; execctl submit gate c");
    pid_t jobs[] = {gate_await("a", 1), gate_await("b", 1), gate_await("c", 1)};

    upgrade(way);
    sh("execctl cancel 1; execctl wait 1", .status = 128 + SIGTERM);
    assert_int_equal(kill(runner_of(jobs[1]), SIGKILL), 0);
    await_job(2, "{'state':'interrupted'}");
    sh("execctl shutdown default --timeout 0 --wait", .status = 1);
    expect_states("", "cancelled interrupted interrupted");
    for (size_t i = 0; i < LENGTH(jobs); i++)
        assert_false(pid_is_alive(jobs[i]));
}

UPGRADE_LIVE(an_adopted_job_cannot_be_steered_and_says_so)
{
    release_start(ONE_CHILD);
    sh("execctl submit --timeout 1h gate a");
    gate_await("a", 1);
    upgrade(way);
    for (const char *const *command =
             (const char *const[]){"suspend", "signal TERM", "requeue", "edit --timeout 2h", NULL};
         *command; command++)
        sh(textf("execctl %s --unfinished", *command), .status = 1, .err_has = "older version");
    expect_job(1, "{'state':'running','suspended':false,'timeout_ms':3600000,'attempts':1}");
    gate_open("a");
    sh("execctl wait 1");
}

E2E(runners_that_have_exited_leave_true_results)
{
    release_start(TWO_CHILDREN);
    sh("execctl submit --shell 'echo 1; gate a; echo 2 >&2; exit 7'\n"
       "execctl submit --shell 'gate b; kill -USR1 $$'; execctl submit --after-any 1 echo next");
    pid_t runners[] = {runner_of(gate_await("a", 1)), runner_of(gate_await("b", 1))};

    daemon_kill();
    gate_open("a");
    gate_open("b");
    wait_until(!pid_is_alive(runners[0]) && !pid_is_alive(runners[1]));
    upgrade_install();
    daemon_start(NULL);
    sh("execctl logs -f 1", .status = 7, .out = "1\n", .err_has = "2\n");
    sh("execctl wait 2", .status = 128 + SIGUSR1);
    sh("execctl logs -f 3", .out = "next\n");
    expect_job(1, "{'history':[{'stdout_bytes':2,'stderr_bytes':2}]}");
    assert_int_equal(gate_arrivals("a") + gate_arrivals("b"), 2);
}

/* Jobs so quick that runners take them from a board. Job 100 waits at the gate `a`. */
static void start_quick_jobs(const char *configuration)
{
    release_start(configuration);
    file_write("job",
               "echo $1 >>ran; printf %$1s; [ $1 != 100 ] || gate a; exit $(($1 % 97 == 0))");
    sh("execctl pause default; seq 900 | execctl submit --each - sh job; execctl resume default");
    sh(textf("grep -q board /proc/%d/maps", runner_of(gate_await("a", 1))));
}

static void expect_each_quick_job_once(void)
{
    sh("execctl wait --all", .status = 1);
    sh("sort -n ran", .out = sh("seq 900")->out);
    sh("execctl list --all --json | jq 'select(.state != \"succeeded\").id'",
       .out = sh("seq 97 97 900")->out);
    sh("for id in $(seq 90 5 200); do execctl logs $id | wc -c; done",
       .out = sh("seq 90 5 200")->out);
}

UPGRADE_LIVE(quick_jobs_run_once)
{
    start_quick_jobs("[group default]\nchildren = 3\n");
    upgrade(way);
    gate_open("a");
    expect_each_quick_job_once();
}

UPGRADE_LIVE(jobs_on_offer_keep_their_order)
{
    start_quick_jobs(ONE_CHILD);
    upgrade(way);
    gate_open("a");
    expect_each_quick_job_once();
    sh("sort -nc ran");
}

E2E(quick_jobs_of_a_runner_that_has_exited_run_once)
{
    start_quick_jobs(ONE_CHILD);
    pid_t runner = runner_of(gate_await("a", 1));

    daemon_kill();
    gate_open("a");
    wait_until(!pid_is_alive(runner));
    upgrade_install();
    daemon_start(NULL);
    expect_each_quick_job_once();
}
