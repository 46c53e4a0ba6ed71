/* How far a submission of several jobs has come. */
#pragma once

#include <stdint.h>

#include "common/ranges.h"

/* Jobs that were pruned stay counted. */
struct batch_counts {
    int64_t unfinished, succeeded;
    int64_t failed;       /* or timed out */
    int64_t runs, ran_ms; /* the jobs that ran to an end, and all attempts' time */
};

struct batch_progress {
    int64_t batch;
    int64_t group; /* 0 once it has had jobs in several */
    struct batch_counts counts;

    /* Given only when it has become unfinished; else `ids` is zeroed. */
    struct range ids;
    uint32_t uid;
    struct bytes label, name, argv; /* as its jobs share them; argv may be cut short */
};

static inline void batch_progress_free(struct batch_progress *progress)
{
    bytes_free(&progress->label);
    bytes_free(&progress->name);
    bytes_free(&progress->argv);
}
