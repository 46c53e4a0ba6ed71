#include "tests/support/e2e.h"

/* Far enough off that nothing fires during a test. */
#define RARELY "--every 1000d"

E2E(a_schedule_is_added_run_paused_and_removed)
{
    daemon_start(NULL);
    sh("execctl schedule add a " RARELY " --keep 3 --env K=v sh -c 'echo $K $0' --keep", .out = "");
    sh("execctl schedule run a", .out = "1\n");
    sh("execctl wait 1; execctl logs --label a", .out = "v --keep\n");
    sh_until("execctl schedule list", .out_has = "succeeded (job 1)");
    sh("execctl schedule pause a; execctl schedule list", .out_has = "paused");
    sh("execctl schedule resume a; execctl schedule list --json",
       .rows = "[{'name':'a','paused':false,'keep':3}]");
    sh("execctl __complete schedule show ''", .out = "a\n");
    sh("execctl __complete schedule add b --ev", .out = "--every\n");
    sh("execctl schedule remove a; execctl schedule list --json", .out = "");
    sh("execctl schedule show a", .status = 66);
}

E2E(show_gives_five_times_in_the_zone_of_the_schedule)
{
    daemon_start(NULL);
    sh("execctl schedule add --tz Asia/Kathmandu a --cron '30 2 * * Mon' -- true");
    sh("execctl schedule show a | grep -c 'Mon .* 02:30:00 +0545$'", .out = "5\n");
    sh("execctl schedule show a --json", .json = "{'cron':'30 2 * * Mon','tz':'Asia/Kathmandu'}");
}

E2E(show_gives_the_options_of_its_jobs)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl schedule add a " RARELY " --retries 2 --timeout 1h --key k --priority 3 --slots 2 "
       "--cores 1 --memory 1M --shell 'a | b'");
    sh("execctl schedule show a | sed -n '/^Command/p; /^Key/,/^Retries/p' | tr -s ' '",
       .out = "Command --shell 'a | b'\nKey k\nPriority 3\nSlots 2\nCores 1\nMemory 1.0 MiB\n"
              "Time limit 1h\nRetries 2\n");
}

E2E(a_mistake_is_named_and_adds_nothing)
{
    static const char *const cases[][2] = {
        {"a true", "either --cron or --every"},
        {"a true --every 1h", "between NAME and COMMAND"},
        {"a --cron @daily", "too few arguments"},
        {"--cron @daily backup /srv", "a NAME, before the options"},
        {"--cron @daily -- ls -l", "a NAME, before the options"},
        {"'' --cron @daily true", "name"},
        {"a --cron '0 0 30 2 *' true", "never fires"},
        {"a --cron 30 2 true", "quote it"},
        {"a --cron @daily --tz Mars/Olympus true", "unknown time zone"},
        {"a --every 6M true", "ambiguous"},
        {"a --every 1h --overlap maybe true", "overlap"},
        {"a --every 1h --hold true", "--hold"},
    };

    daemon_start(NULL);
    for (size_t i = 0; i < LENGTH(cases); i++)
        sh(textf("execctl schedule add %s", cases[i][0]), .status = 64, .err_has = cases[i][1]);
    sh("execctl schedule list --json", .out = "");
}

E2E(a_stuck_job_shows_in_the_list_the_events_and_the_metrics)
{
    daemon_start(NULL);
    sh_start("exec execctl events >events");
    sh("execctl schedule add 'a\"b' --every 100ms gate a");
    sh_until("cat events", .out_has = "schedule a\"b: skipped: ");
    sh("execctl schedule list", .out_has = "SKIPPED");
    sh("execctl schedule show 'a\"b'", .out_has = "Last problem");
    sh("execctl metrics", .out_has = "schedule=\"a\\\"b\",outcome=\"fired\"} 1\n");
    sh("execctl schedule remove 'a\"b'; execctl cancel 1");
}
