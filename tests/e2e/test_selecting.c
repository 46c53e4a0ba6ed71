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
