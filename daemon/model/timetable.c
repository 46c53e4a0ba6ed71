#include "model/timetable.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/cron.h"
#include "common/hash.h"

#define HANDLED_RANGES_MAX 16
#define AUTO_RULE __attribute__((cleanup(rule_close)))

/* A timetable's expression or interval, ready for use. */
struct rule {
    const struct timetable *table;
    struct cron cron;
    struct time_zone *zone;
};

static bool rule_open(struct rule *rule, const struct timetable *table, struct problem *problem)
{
    rule->table = table;
    return table->every_ms || (cron_parse(bytes_text(&table->cron), &rule->cron, problem) &&
                               (rule->zone = time_zone_open(table->zone.data, problem)));
}

static void rule_close(struct rule *rule)
{
    if (rule->zone)
        time_zone_close(&rule->zone);
}

/* The latest time of an interval up to `ms`, which may be before the timetable was made. */
static int64_t round_down(const struct timetable *table, int64_t ms)
{
    int64_t rest = (ms - table->created_at_ms) % table->every_ms;

    return ms - (rest < 0 ? rest + table->every_ms : rest);
}

static int64_t time_after(const struct rule *rule, int64_t ms)
{
    return rule->zone ? cron_next(&rule->cron, rule->zone, ms)
                      : round_down(rule->table, ms) + rule->table->every_ms;
}

/* As cron_count. */
static int64_t count_times(const struct rule *rule, int64_t after_ms, int64_t until_ms,
                           int64_t *last_ms)
{
    const struct timetable *table = rule->table;

    if (until_ms <= after_ms)
        return 0;
    if (rule->zone)
        return cron_count(&rule->cron, rule->zone, after_ms, until_ms, last_ms);
    int64_t count = (round_down(table, until_ms) - round_down(table, after_ms)) / table->every_ms;

    *last_ms = count > 0 ? round_down(table, until_ms) : *last_ms;
    return count;
}

static int64_t unhandled_after(const struct rule *rule, int64_t ms)
{
    const struct range *range;

    ms = time_after(rule, ms);
    while ((range = ranges_seek(&rule->table->handled, ms)) && range->first <= ms)
        ms = time_after(rule, range->last);
    return ms;
}

static int64_t count_handled(const struct rule *rule, int64_t after_ms, int64_t until_ms)
{
    int64_t count = 0, unused = 0;

    ARRAY_FOREACH(range, rule->table->handled.list)
        count +=
            count_times(rule, MAX(after_ms, range->first - 1), MIN(until_ms, range->last), &unused);
    return count;
}

/* Jitter never reaches the following time. */
static int64_t with_jitter(const struct rule *rule, int64_t ms)
{
    if (!rule->table->jitter_ms || ms == NEVER)
        return ms;
    AUTO_FREE char *key = xformat("%" PRId64 " %" PRIu64, ms, rule->table->seed);
    int64_t gap_ms = time_after(rule, ms) - ms;

    return ms + (int64_t)(hash_bytes(key, strlen(key)) >> 8) % MIN(rule->table->jitter_ms, gap_ms);
}

/* The end of the times that are due: one whose jitter has not run out is still to come. */
static int64_t due_until(const struct rule *rule, int64_t now_ms)
{
    int64_t latest_ms = 0;

    return rule->table->jitter_ms &&
                   count_times(rule, rule->table->next_at_ms, now_ms, &latest_ms) &&
                   with_jitter(rule, latest_ms) > now_ms
               ? latest_ms - 1
               : now_ms;
}

static void set_next(struct timetable *table, const struct rule *rule, int64_t next_ms,
                     int64_t now_ms)
{
    table->next_at_ms = next_ms;
    table->due_at_ms = with_jitter(rule, next_ms);
    table->planned_at_ms = now_ms;
}

static void close_smallest_gap(struct ranges *ranges)
{
    struct range *list = ranges->list.items, *best = list;

    for (struct range *each = list; each + 1 < list + ranges->list.count; each++)
        if (each[1].first - each->last < best[1].first - best->last)
            best = each;
    best->last = best[1].first;
    ranges_merge(ranges);
}

/* It reaches up to the following time, so that times in a row make one range. */
static void note_handled(struct timetable *table, const struct rule *rule, int64_t ms)
{
    int64_t following_ms = time_after(rule, ms);

    ranges_add(&table->handled, MAX(ms, 1), following_ms == NEVER ? ms : following_ms - 1);
    ranges_merge(&table->handled);
    if (table->handled.list.count > HANDLED_RANGES_MAX)
        close_smallest_gap(&table->handled);
}

bool timetable_plan(struct timetable *table, int64_t now_ms, struct problem *problem)
{
    AUTO_RULE struct rule rule = {0};

    if (!rule_open(&rule, table, problem))
        return false;
    if (table->every_ms && table->handled.list.count == 0)
        note_handled(table, &rule, table->created_at_ms);
    int64_t next_ms = unhandled_after(&rule, now_ms);

    set_next(table, &rule, MIN(next_ms, table->next_at_ms), now_ms);
    return true;
}

bool timetable_advance(struct timetable *table, int64_t now_ms, int64_t up_since_ms,
                       struct passed_times *passed, struct problem *problem)
{
    AUTO_RULE struct rule rule = {0};
    int64_t latest_ms = table->next_at_ms;

    if (!rule_open(&rule, table, problem))
        return false;
    int64_t until_ms = due_until(&rule, now_ms);
    int64_t count = 1 + count_times(&rule, table->next_at_ms, until_ms, &latest_ms) -
                    count_handled(&rule, table->next_at_ms, until_ms);
    int64_t due_ms = with_jitter(&rule, latest_ms);
    bool is_new = !ranges_contain(&table->handled, latest_ms);
    bool is_on_time = is_new && due_ms >= MAX(up_since_ms, now_ms - TIMETABLE_GRACE_MS);

    *passed = (struct passed_times){count - is_on_time, is_new ? latest_ms : 0, !is_on_time};
    note_handled(table, &rule, latest_ms);
    set_next(table, &rule, unhandled_after(&rule, until_ms), now_ms);
    return true;
}

void timetable_stop(struct timetable *table)
{
    table->next_at_ms = table->due_at_ms = NEVER;
    table->planned_at_ms = 0;
}

size_t timetable_preview(const struct timetable *table,
                         struct upcoming_time times[TIMETABLE_PREVIEW])
{
    AUTO_RULE struct rule rule = {0};
    AUTO_TIME_ZONE struct time_zone *zone = time_zone_open(table->zone.data, &(struct problem){0});
    size_t count = 0;

    if (!zone || !rule_open(&rule, table, &(struct problem){0}))
        return 0;
    for (int64_t ms = table->next_at_ms; ms != NEVER && count < TIMETABLE_PREVIEW;
         ms = unhandled_after(&rule, ms))
        times[count++] = (struct upcoming_time){ms, time_zone_offset(zone, ms)};
    return count;
}

void timetable_free(struct timetable *table)
{
    bytes_free(&table->cron);
    bytes_free(&table->zone);
    ranges_free(&table->handled);
}
