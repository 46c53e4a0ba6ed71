/* Runners are killed, alone or with the daemon. */
#include "tests/support/e2e.h"
#include "tests/support/injection.h"

/* A job that names its runner, with a grandchild that has left the session and ignores TERM. */
#define FAMILY                                                                                     \
    "--shell 'echo $PPID >runner; echo begun; trap \"\" TERM; setsid gate stray & gate main'"
/* Fails if a process of that job is still there. */
#define SUCCESSOR "--shell '! grep -s \"^State.*[RS] (\" $(cat pids)'"

struct family {
    pid_t runner, main, stray;
};

static struct family await_family(int attempt)
{
    struct family family = {.main = gate_await("main", attempt),
                            .stray = gate_await("stray", attempt)};

    family.runner = (pid_t)sh_number("cat runner");
    file_write("pids", textf("/proc/%d/status /proc/%d/status", family.main, family.stray));
    return family;
}

static void kill_runner(struct family family)
{
    assert_int_equal(kill(family.runner, SIGKILL), 0);
    wait_until(!pid_is_alive(family.runner));
}

static struct family start_family_and_successor(void)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit " FAMILY "; execctl submit " SUCCESSOR);
    struct family family = await_family(1);

    sh_until("execctl logs 1", .out = "begun\n");
    return family;
}

static void expect_interruption(void)
{
    sh("execctl wait 2");
    sh("execctl wait 1", .status = 1);
    expect_job(1, "{'state':'interrupted','attempts':1,'reason':'~runner'}");
    sh("execctl logs 1", .out = "begun\n");
    assert_int_equal(gate_arrivals("main"), 1);
}

E2E(its_job_is_ended_before_the_child_takes_another)
{
    kill_runner(start_family_and_successor());
    expect_interruption();
}

E2E(the_same_holds_for_an_adopted_runner)
{
    struct family family = start_family_and_successor();

    daemon_kill();
    daemon_start(NULL);
    kill_runner(family);
    expect_interruption();
}

E2E(the_same_holds_when_the_daemon_died_too)
{
    struct family family = start_family_and_successor();

    daemon_kill();
    kill_runner(family);
    assert_true(pid_is_alive(family.main));
    daemon_start(NULL);
    expect_interruption();
}

E2E(a_job_with_retries_runs_again_and_others_are_untouched)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit gate other; execctl submit --retries 1 " FAMILY);
    struct family first = await_family(1);

    kill_runner(first);
    await_family(2);
    assert_false(pid_is_alive(first.main) || pid_is_alive(first.stray));
    expect_job(2, "{'history':[{'state':'interrupted'},{'state':'running'}]}");
    gate_open("other");
    sh("execctl wait 1");
    gate_open("stray");
    gate_open("main");
    sh("execctl wait 2");
}

E2E(an_idle_runners_death_costs_no_job)
{
    daemon_start(ONE_CHILD);
    for (int death = 0; death < 10; death++)
        kill_runner(
            (struct family){.runner = (pid_t)sh_number("execctl run --shell 'echo $PPID'")});
}

E2E(no_job_starts_before_its_runners_journal_is_on_disk)
{
    daemon_start(ONE_CHILD);
    struct process *tracer = injection_begin("fsync", "error=EIO", "-P $SANDBOX/state/runners");

    sh("execctl submit touch ran");
    wait_until(strstr(file_read(sandbox_path("daemon.log")), "Input/output error"));
    sh("test ! -e ran");
    injection_end(tracer);
    sh("execctl wait 1; test -e ran");
    expect_job(1, "{'attempts':1}");
}
