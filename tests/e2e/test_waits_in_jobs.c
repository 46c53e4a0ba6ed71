/* A job that waits for other jobs is told when that could never end, and only then. */
#include "tests/support/e2e.h"

static void expect_refusal(const char *submission)
{
    sh(textf("id=$(execctl submit %s); execctl wait $id", submission), .status = 75);
}

E2E(a_job_that_needs_the_only_child_is_refused)
{
    daemon_start("[group one]\nchildren = 1\n");
    expect_refusal("-g one execctl run -g one touch inner");
    sh("execctl logs 1", .err_has = "can never end");
    sh("execctl run -g one true; test ! -e inner");
}

E2E(so_is_one_that_needs_the_job_itself_its_key_or_its_end)
{
    daemon_start(TWO_CHILDREN);
    expect_refusal("execctl wait --all");
    expect_refusal("--key k execctl run --key k true");
    expect_refusal("--shell 'execctl run --after $EXECGROUP_JOB_ID true'");
    expect_refusal("setsid -w execctl run --slots 2 true");
    expect_refusal("execctl await default");
}

E2E(max_running_counts_too)
{
    daemon_start("[daemon]\nmax_running = 1\n[group other]\n");
    expect_refusal("execctl run -g other true");
}

E2E(so_does_a_reservation_that_waits_for_the_caller)
{
    daemon_start("[daemon]\ncores = 2\n[group default]\nchildren = 4\n");
    sh("execctl submit --cores 1 --shell 'gate a; execctl run --cores 1 true'");
    gate_await("a", 1);
    sh("execctl submit --cores 2 true");
    gate_open("a");
    sh("execctl wait 1", .status = 75);
    sh("execctl wait 2");
}

E2E(a_reservation_that_waits_for_another_job_does_not)
{
    daemon_start("[daemon]\ncores = 2\n[group default]\nchildren = 6\n");
    sh("execctl submit --cores 1 gate a; execctl submit --cores 2 true;"
       "execctl submit execctl run --cores 1 true");
    await_job(4, "{'reason':'~behind job 2'}");
    expect_refusal("--shell 'execctl wait $EXECGROUP_JOB_ID'");
    gate_open("a");
    sh("execctl wait 1-4");
}

E2E(of_jobs_that_block_each_other_one_gives_way)
{
    daemon_start(TWO_CHILDREN);
    sh("seq 2 | execctl submit --each - --shell 'gate a; execctl run true {}'");
    gate_await("a", 2);
    gate_open("a");
    sh("execctl wait 1-2", .status = 1);
    sh("execctl list --json 1-2 | jq .exit_code | sort | xargs", .out = "0 75\n");
}

/* The refusal of a later wait shows that the earlier ones have been looked at. */
E2E(a_wait_that_can_end_is_left_alone)
{
    daemon_start(TWO_CHILDREN "[group other]\nchildren = 2\n");
    sh("execctl submit gate a; execctl submit execctl run true");
    await_job(3, "{'state':'queued'}");
    sh("execctl submit -g other execctl run --hold -g other true");
    await_job(5, "{'held':true}");
    expect_refusal("-g other --shell 'execctl wait $EXECGROUP_JOB_ID'");
    gate_open("a");
    sh("execctl release 5; execctl wait 1-5");
}
