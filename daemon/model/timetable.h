/* When a schedule is due. It follows the wall clock, and remembers the times that it has handled so
 * that none comes twice, however the clock is set. */
#pragma once

#include "common/clock.h"
#include "common/ranges.h"

/* A time that is noticed later than this was missed. */
#define TIMETABLE_GRACE_MS 60000
#define TIMETABLE_PREVIEW 5

struct timetable {
    struct bytes cron, zone; /* an empty zone is the machine's */
    int64_t every_ms;        /* without `cron`; counted from created_at_ms */
    int64_t jitter_ms;
    int64_t created_at_ms;
    uint64_t seed; /* of the jitter */

    struct ranges handled;
    int64_t next_at_ms, due_at_ms; /* without and with jitter; NEVER while it is stopped */
    int64_t planned_at_ms;         /* what the clock said when they were set */
};

/* The times that have come since a timetable was last advanced. */
struct passed_times {
    int64_t missed;
    int64_t latest_ms; /* 0 if that one was handled before */
    bool latest_is_missed;
};

struct upcoming_time {
    int64_t at_ms;
    int utc_offset_s;
};

/* These two fail for an expression or a zone that cannot be read, and then change nothing. */
/* Makes the first time after `now_ms` the next, unless an earlier one is. */
bool timetable_plan(struct timetable *table, int64_t now_ms, struct problem *problem);
/* For one that is due. Times that were due before `up_since_ms` are missed. */
bool timetable_advance(struct timetable *table, int64_t now_ms, int64_t up_since_ms,
                       struct passed_times *passed, struct problem *problem);

void timetable_stop(struct timetable *table);
/* Gives the number of times: none if it is stopped. */
size_t timetable_preview(const struct timetable *table,
                         struct upcoming_time times[TIMETABLE_PREVIEW]);
void timetable_free(struct timetable *table);
