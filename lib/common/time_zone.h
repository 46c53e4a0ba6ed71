/* The zones of the system's tz database, for any thread.
 *
 * The C library has one zone for the whole process, and GLib's zones cost an idle daemon a
 * megabyte, so the files are read here, as tzfile(5) describes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"
#include "common/zone_rule.h"

#define AUTO_TIME_ZONE __attribute__((cleanup(time_zone_close)))

struct time_zone;

/* A zone such as Europe/Paris, or the machine's for NULL and "". NULL if there is no such zone.
 * Opening is cheap, and sees updates of the database: open for one computation, then close. */
struct time_zone *time_zone_open(const char *name, struct problem *problem);
/* The zone that a file's contents describe, or NULL. */
struct time_zone *time_zone_parse(const void *data, size_t size);
void time_zone_close(struct time_zone **zone);
/* How many seconds the zone's clocks are ahead of UTC at that time. */
int time_zone_offset(const struct time_zone *zone, int64_t ms);
/* The period around a time in seconds. The next one may have the same offset. */
struct zone_period time_zone_period(const struct time_zone *zone, int64_t seconds);
