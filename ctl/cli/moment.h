/* Points in time as people write them. */
#pragma once

#include <stdint.h>

#include "common/problem.h"

/* Takes 22:00 (the first time after `now_ms` that local clocks show it), 2030-01-31 22:00 (local;
 * the earlier one if clocks show it twice), a date alone, and RFC 3339. Seconds are optional. */
bool moment_parse(const char *text, int64_t now_ms, int64_t *at_ms, struct problem *problem);
/* The same, but a time of day is its latest occurrence. It also takes today and yesterday, alone
 * or before a time of day. */
bool moment_parse_past(const char *text, int64_t now_ms, int64_t *at_ms, struct problem *problem);
/* Whether the text is meant as one of these rather than as a duration. */
bool moment_is_meant(const char *text);
