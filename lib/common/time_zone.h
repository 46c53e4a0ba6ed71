/* The zones of the system's tz database. Any thread may use them; the process's own is untouched. */
#pragma once

#include <stdint.h>

#include "common/problem.h"

#define AUTO_TIME_ZONE __attribute__((cleanup(time_zone_close)))

struct time_zone;

/* A zone such as Europe/Paris, or the machine's for NULL and "". NULL if there is no such zone.
 * Opening is cheap, and sees updates of the database: open for one computation, then close. */
struct time_zone *time_zone_open(const char *name, struct problem *problem);
void time_zone_close(struct time_zone **zone);
/* How many seconds the zone's clocks are ahead of UTC at that time. */
int time_zone_offset(const struct time_zone *zone, int64_t ms);
