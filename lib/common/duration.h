/* Durations as people write them: 500ms, 90s, 1h30m, 2d, 1.5h, 5min, 2 hours, or bare seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DURATION_MAX_MS (INT64_C(100) * 366 * 24 * 3600 * 1000)
#define DURATION_EXAMPLES "a duration such as 500ms, 90s or 1h30m"

struct duration_text {
    char text[32];
};

/* Rounds up to a millisecond. False for anything else, or past DURATION_MAX_MS. */
bool duration_parse(const char *text, int64_t *ms);
/* Why a duration that parses may not mean what was intended, or NULL: 6M may be months. */
const char *duration_doubt(const char *text);
/* Short, in at most two units, and readable by duration_parse: 250ms, 1.5s, 2m5s, 3d4h. */
struct duration_text duration_format(int64_t ms);
