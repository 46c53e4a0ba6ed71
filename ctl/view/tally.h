/* Sums of the counts in a reply. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* A map of states to counts, summed up. */
struct tally {
    int64_t queued, running, succeeded, unsuccessful, finished, total;
};

struct tally tally_of(const json_t *counts);
/* The children of a Group that have a job. */
int64_t tally_busy(const json_t *group);
