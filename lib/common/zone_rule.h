/* A zone's yearly rule in the form of POSIX's TZ, such as CET-1CEST,M3.5.0,M10.5.0/3. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ZONE_OFFSET_MAX (26 * 3600)

/* Seconds since the epoch, from `start` up to `end`, in which the clocks do not change. */
struct zone_period {
    int64_t start, end;
    int offset; /* seconds ahead of UTC */
};

struct zone_change {
    enum {
        ON_WEEKDAY,     /* Mmonth.week.day */
        ON_DAY_OF_365,  /* Jday: from 1, and never 29 February */
        ON_DAY_OF_YEAR, /* day: from 0 */
    } kind;
    int month, week, day;
    int seconds; /* after that day's midnight, by the clocks before the change */
};

struct zone_rule {
    bool has_summer;
    int offset, summer_offset;
    struct zone_change to_summer, to_winter;
};

bool zone_rule_parse(const char *text, struct zone_rule *rule);
struct zone_period zone_rule_period(const struct zone_rule *rule, int64_t seconds);
