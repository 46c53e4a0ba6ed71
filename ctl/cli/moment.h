/* Points in time as people write them. */
#pragma once

#include <stdint.h>

#include "common/problem.h"

/* Takes 22:00 (the first time after `now_ms` that local clocks show it), 2030-01-31 22:00 (local;
 * the earlier one if clocks show it twice), a date alone, and RFC 3339. Seconds are optional. */
bool moment_parse(const char *text, int64_t now_ms, int64_t *at_ms, struct problem *problem);
