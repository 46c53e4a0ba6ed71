#include "tests/torture/firings.h"

#include <inttypes.h>

#include "tests/support/disk.h"

#define SCHEDULES 6
#define INTERVAL_MS 100

static const char *name_of(int index)
{
    return textf("{'name':'s%d'}", index);
}

/* Times that are made up for count twice, as missed and as a firing. */
static bool counts_each_time_once(int index)
{
    return index % 3 != 0;
}

/* Each job notes its schedule, its time and its id in ./ledger. */
static void add_schedules(void)
{
    struct peer *peer = peer_connect();

    for (int i = 0; i < SCHEDULES; i++)
        expect_json(
            peer_call(
                peer, "AddSchedule",
                textf("{'name':'s%1$d','every_ms':%2$d,'jitter_ms':%2$d,'keep':1000000,"
                      "'overlap':'%3$s','missed':'%4$s','job':{'cwd':'%5$s','shell':true,'argv':"
                      "['echo s%1$d $EXECGROUP_SCHEDULED_AT $EXECGROUP_JOB_ID >>ledger']}}",
                      i, INTERVAL_MS, i % 2 ? "queue" : "skip",
                      counts_each_time_once(i) ? "skip" : "once", sandbox_path("work"))),
            "{'parameters':{'schedule':'*'}}");
    peer_close(peer);
}

static void strike(enum hardship hardship)
{
    int target = count_lines(file_read("ledger")) + (int)test_random(SCHEDULES);

    wait_until(count_lines(file_read("ledger")) >= target);
    usleep(test_random(20000));
    if (hardship == POWER_WAS_CUT)
        disk_cut_power();
    else
        daemon_kill();
}

static json_t *show(struct peer *peer, int index)
{
    return value_at(peer_call(peer, "ShowSchedule", name_of(index)), "parameters.schedule");
}

static void judge_counts(struct verdict *verdict, const json_t *schedule)
{
    int64_t times =
        (number_at(schedule, "next_at_ms") - number_at(schedule, "created_at_ms")) / INTERVAL_MS -
        1;
    const char *outcome;
    json_t *count;

    json_object_foreach(value_at(schedule, "firings"), outcome, count)
        times -= json_integer_value(count);
    verdict->wrong += times != 0;
}

static void judge_stored(struct verdict *verdict, struct peer *peer, int index)
{
    if (counts_each_time_once(index))
        judge_counts(verdict, show(peer, index));
    peer_call(peer, "PauseSchedule", name_of(index));
    wait_until(number_at(show(peer, index), "unfinished") == 0);
    int fired = (int)number_at(show(peer, index), "firings.fired");
    int stored = count_lines(sh(textf("execctl list -q --label s%d", index))->out);

    verdict->jobs += fired;
    verdict->lost += fired > stored ? fired - stored : 0;
    verdict->twice += stored > fired ? stored - fired : 0;
}

static int count_output(const char *command)
{
    return count_lines(sh(command)->out);
}

static void judge_starts(struct verdict *verdict, enum hardship hardship)
{
    sh("execctl list --all --json >jobs; cut -d ' ' -f 1,3 ledger | sort >ran\n"
       "jq -r '\"\\(.label) \\(.id)\"' jobs | sort >stored\n"
       "jq -r 'select(.state != \"interrupted\") | \"\\(.label) \\(.id)\"' jobs | sort >ended");
    verdict->twice += count_output("cut -d ' ' -f 1,2 ledger | sort | uniq -d");
    verdict->lost += count_output("comm -23 ran stored");
    verdict->wrong += count_output("comm -13 ran ended");
    verdict->interrupted = count_output("comm -23 stored ended");
    verdict->wrong += hardship == POWER_STAYED_ON ? verdict->interrupted : 0;
}

struct verdict firings_ordeal(int blows, enum hardship hardship, const char *sabotage)
{
    struct verdict verdict = {0};

    if (hardship == POWER_WAS_CUT)
        disk_mount_image();
    daemon_start("[group default]\nchildren = 4\n");
    add_schedules();
    for (int blow = 0; blow < blows; blow++) {
        strike(hardship);
        sh(sabotage ? sabotage : ":");
        daemon_start(NULL);
    }
    struct peer *peer = peer_connect();

    for (int i = 0; i < SCHEDULES; i++)
        judge_stored(&verdict, peer, i);
    judge_starts(&verdict, hardship);
    return verdict;
}
