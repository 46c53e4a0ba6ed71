/* The progress bar of a wait. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/bytes.h"

/* Zeroed before the first counts. Jobs that had ended by then do not count towards the rate. */
struct progress {
    bool started;
    int64_t started_ms, finished_before;
};

/* Appends the bar, the counts and, once jobs have been seen to end, the rate and time left. */
void progress_describe(struct progress *progress, const json_t *counts, int64_t now_ms,
                       struct bytes *output);
