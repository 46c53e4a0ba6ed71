/* Finds the times of an expression. Local times are seconds since 1970 by the zone's clocks. */
#include <sys/param.h>

#include "common/calendar.h"
#include "common/clock.h"
#include "common/cron.h"

#define YEAR_10000 INT64_C(253402300800)
#define EVERY_HOUR ((UINT64_C(1) << 24) - 1)

static bool has(const struct cron *cron, enum cron_field field, int64_t value)
{
    return cron->values[field] >> value & 1;
}

static int64_t count_below(const struct cron *cron, enum cron_field field, int64_t value)
{
    return __builtin_popcountll(cron->values[field] & ((UINT64_C(1) << value) - 1));
}

/* The first day from `day` on that the expression takes, or one that starts at `end` or later. */
static int64_t find_day(const struct cron *cron, int64_t day, int64_t end)
{
    while (day * DAY_SECONDS < end) {
        const struct tm date = calendar_date(day);
        int matches = has(cron, CRON_DAY, date.tm_mday) + has(cron, CRON_WEEKDAY, date.tm_wday);

        if (!has(cron, CRON_MONTH, date.tm_mon + 1))
            day = calendar_first_day(date.tm_year, date.tm_mon + 1);
        else if (matches < (cron->takes_either_day ? 1 : 2))
            day++;
        else
            break;
    }
    return day;
}

/* How many of its times a day has before this second, which may lie outside the day. */
static int64_t times_before(const struct cron *cron, int64_t second)
{
    const int64_t minute = (MIN(MAX(second, 0), DAY_SECONDS) + 59) / 60, hour = minute / 60;

    return count_below(cron, CRON_HOUR, hour) * count_below(cron, CRON_MINUTE, 60) +
           has(cron, CRON_HOUR, hour) * count_below(cron, CRON_MINUTE, minute % 60);
}

static int64_t nth_value(uint64_t values, int64_t index)
{
    for (; index > 0; index--)
        values &= values - 1;
    return __builtin_ctzll(values);
}

/* The second of a day's time that has `index` others before it. */
static int64_t nth_time(const struct cron *cron, int64_t index)
{
    const int64_t each_hour = count_below(cron, CRON_MINUTE, 60);

    return nth_value(cron->values[CRON_HOUR], index / each_hour) * HOUR_SECONDS +
           nth_value(cron->values[CRON_MINUTE], index % each_hour) * 60;
}

/* Counts firings up to `limit`, and keeps the time of the last. */
struct search {
    const struct cron *cron;
    int64_t limit, count, last;
};

/* From the local time `from` up to `end`, with the clocks `offset` ahead of UTC. */
static void search_local(struct search *search, int64_t from, int64_t end, int offset)
{
    const struct cron *cron = search->cron;

    for (int64_t day = MAX(from, 0) / DAY_SECONDS; search->count < search->limit; day++) {
        day = find_day(cron, day, end);
        const int64_t midnight = day * DAY_SECONDS, passed = times_before(cron, from - midnight);
        const int64_t found =
            MIN(times_before(cron, end - midnight) - passed, search->limit - search->count);

        if (midnight >= end)
            break;
        if (found > 0) {
            search->count += found;
            search->last = midnight + nth_time(cron, passed + found - 1) - offset;
        }
    }
}

/* Deals with the change of the clocks at which `period` starts, for a search from `from`. Gives
 * the local time to go on from: past the times that were skipped, or that come a second time. */
static int64_t pass_change(struct search *search, const struct time_zone *zone,
                           const struct zone_period *period, int64_t from)
{
    if (search->cron->values[CRON_HOUR] == EVERY_HOUR || period->start <= 0)
        return from + period->offset;
    const int64_t reached = period->start + time_zone_period(zone, period->start - 1).offset;
    struct search skipped = {search->cron, .limit = 1};

    if (from == period->start)
        search_local(&skipped, reached, from + period->offset, 0);
    if (skipped.count) {
        search->count++;
        search->last = from++;
    }
    return MAX(from + period->offset, reached);
}

static void search_zone(struct search *search, const struct time_zone *zone, int64_t after_ms,
                        int64_t until_ms)
{
    const int64_t end = MIN(until_ms / 1000 + 1, YEAR_10000);

    for (int64_t from = MAX(after_ms, 0) / 1000 + 1; from < end && search->count < search->limit;) {
        const struct zone_period period = time_zone_period(zone, from);
        const int64_t local = pass_change(search, zone, &period, from);

        from = MIN(period.end, end);
        search_local(search, local, from + period.offset, period.offset);
    }
}

int64_t cron_next(const struct cron *cron, const struct time_zone *zone, int64_t after_ms)
{
    struct search search = {cron, .limit = 1};

    search_zone(&search, zone, after_ms, NEVER);
    return search.count ? search.last * 1000 : NEVER;
}

int64_t cron_count(const struct cron *cron, const struct time_zone *zone, int64_t after_ms,
                   int64_t until_ms, int64_t *last_ms)
{
    struct search search = {cron, .limit = INT64_MAX};

    search_zone(&search, zone, after_ms, until_ms);
    if (search.count)
        *last_ms = search.last * 1000;
    return search.count;
}
