/* Picking jobs by name and by time, and passing their ids on. */
#include "tests/support/e2e.h"

E2E(quiet_lists_only_ids)
{
    daemon_start(NULL);
    sh("execctl list -q", .out = "", .err = "");
    sh("seq 3 | execctl submit --hold --each - true; execctl cancel 2");
    sh("execctl list -q", .out = "1\n2\n3\n");
    sh("execctl release $(execctl list -q --state queued)", .err_has = "released 2 jobs");
}

E2E(since_takes_days_and_times)
{
    daemon_start(NULL);
    sh("execctl run true");
    sh("execctl list -q --since yesterday", .out = "1\n");
    sh("execctl list -q --since '2020-01-31 09:00'", .out = "1\n");
    sh("execctl list -q --since $(date -d '-5 min' +%H:%M)", .out = "1\n");
    sh("execctl list -q --since 2200-01-01", .out = "");
    sh("execctl list --since 25:00", .status = 64, .err_has = "no such time");
    sh("execctl list --since tomorrow", .status = 64, .err_has = "today");
}

E2E(a_name_selects_in_every_command)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --hold --name a gate a; execctl submit --hold --name b true\n"
       "execctl submit --hold --unique a false; execctl submit --hold --name ab --label a true");
    sh("execctl list -q --name a", .out = "1\n3\n");
    sh("execctl list -q --name a -n 1", .out = "3\n");
    sh("execctl list -q --name ab --label b", .out = "");
    sh("execctl edit --name b --priority 5", .err_has = "edited 1 job");
    struct process *waiter = sh_start("execctl wait --json --name a");

    sh("execctl release --name a", .err_has = "released 2 jobs");
    gate_await("a", 1);
    sh("execctl cancel --name b", .err_has = "cancelled 1 job");
    gate_open("a");
    sh_finish(waiter, .status = 1, .json = "{'jobs':{'succeeded':1,'failed':1,'cancelled':0}}");
    sh("execctl wait --name c", .status = 66, .err_has = "no job has the name 'c'");
    sh("execctl wait --name b --state running");
    sh("execctl retry --name a", .err_has = "retried 1");
    sh("execctl prune --name b", .err_has = "pruned 1 job");
}
