/* crontab(5) expressions: five fields, or a word such as @daily. Times are ms since the epoch.
 *
 * When clocks change, an expression whose hour field takes every hour follows the clock: it goes
 * on through a repeated hour and has no times in a skipped one. For any other, the times that are
 * skipped fire once, as the gap ends, and a time that is repeated fires the first time only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"
#include "common/time_zone.h"

#define CRON_TEXT_MAX 512

enum cron_field {
    CRON_MINUTE,
    CRON_HOUR,
    CRON_DAY,
    CRON_MONTH,
    CRON_WEEKDAY,
    CRON_FIELDS,
};

struct cron {
    uint64_t values[CRON_FIELDS]; /* a bit for each value; Sunday is 0 */
    bool takes_either_day;        /* neither day field starts with a star */
};

/* Also refuses an expression that never fires, and one longer than CRON_TEXT_MAX. */
bool cron_parse(const char *text, struct cron *cron, struct problem *problem);
/* The first firing later than `after_ms`; NEVER only past the year 9999. */
int64_t cron_next(const struct cron *cron, const struct time_zone *zone, int64_t after_ms);
/* How many firings are later than `after_ms` and no later than `until_ms`. If there are any, the
 * latest goes to `last_ms`. The cost follows the number of days, not of firings. */
int64_t cron_count(const struct cron *cron, const struct time_zone *zone, int64_t after_ms,
                   int64_t until_ms, int64_t *last_ms);
