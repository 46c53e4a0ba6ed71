/* Unfinished batches in status and top. */
#include "tests/e2e/screen.h"
#include "tests/support/users.h"

#define await_batches(pattern) sh_until("execctl status --json | jq .batches", .json = (pattern))
#define SWEEP "seq 6 | execctl submit --label tune --each - --shell 'gate a; test {} != 2'"

static void start_half_done(void)
{
    daemon_start(ONE_CHILD);
    sh(SWEEP);
    await_batches("[{'first':1,'last':6,'total':6,'done':0,'running':1,'left_ms':null}]");
    gate_admit("a", 3);
    await_batches("[{'label':'tune','done':3,'succeeded':2,'failed':1,'left_ms':'*'}]");
}

E2E(a_batch_is_shown_until_it_ends_and_again_when_retried)
{
    start_half_done();
    sh_until("execctl status | grep -E '^1-6 +3/6 +1 +1 +[0-9ms]+ +tune: .gate a'");
    gate_open("a");
    await_batches("[]");
    sh("execctl pause default; execctl retry 2");
    await_batches("[{'first':1,'label':'tune','done':5,'failed':0,'running':0}]");
    sh("execctl cancel 2; execctl prune");
    await_batches("[]");
}

E2E(its_counts_outlast_pruning_and_a_crash)
{
    start_half_done();
    sh("execctl cancel 6; execctl prune", .err_has = "pruned 4");
    daemon_kill();
    daemon_start(NULL);
    await_batches("[{'total':6,'done':4,'succeeded':2,'failed':1,'running':1,'left_ms':'*'}]");
}

E2E(jobs_that_are_skipped_at_once_count_as_done)
{
    daemon_start(ONE_CHILD);
    sh("execctl run false", .status = 1);
    sh("seq 40 | execctl submit --after 1 --each - true", .status = ANY_STATUS);
    sh("seq 70 | execctl submit --hold --each - true");
    await_batches("[{'total':70,'done':0}]");
}

E2E(a_group_shows_the_batches_that_may_have_jobs_in_it)
{
    daemon_start("[group g]\n");
    sh("seq 2 | execctl submit --hold --each - true");
    sh("execctl status --json g", .json = "{'batches':[]}");
    sh("execctl edit 2 -g g; execctl status --json g", .json = "{'batches':[{'group':null}]}");
}

E2E(of_many_batches_those_under_way_come_first)
{
    daemon_start(ONE_CHILD);
    sh("for i in $(seq 25); do seq 2 | execctl submit --hold --each - true; done; " SWEEP);
    gate_await("a", 1);
    sh("execctl status --json | jq -c '[.batches[0].first, .batches_omitted]'", .out = "[51,6]\n");
    sh("execctl status", .out_has = "and 6 more");
    sh("execctl status --all | grep -c ' 0/[26] '", .out = "26\n");
}

E2E(others_see_only_the_counts)
{
    users_share_daemon(ONE_CHILD);
    sh("seq 3 | alice execctl submit --hold --label secret --name secret --each - echo secret");
    sh("bob execctl status; bob execctl status --json", .out_has = "0/3", .out_lacks = "secret");
    sh("bob execctl status --json | jq -c '.batches[0] | [.first, .user]'", .out = "[null,null]\n");
    sh("execctl status", .out_has = "61001: secret: secret: echo secret");
}

E2E(the_bars_of_top_leave_history_out)
{
    daemon_start(ONE_CHILD);
    sh("seq 300 | execctl submit --wait --each - true; " SWEEP);
    open_terminal("execctl top");
    expect_screen("/s [------------]\n");
    gate_admit("a", 3);
    expect_screen("/s [######------]\n");
    expect_screen("301-306 [#####-----]  3/6      1 ");
}
