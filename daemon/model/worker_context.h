/* What a worker has of its jobs' context. Jobs can share a worker if that much is the same. */
#pragma once

#include "model/launch.h"

struct worker_context {
    struct bytes env; /* what it inherits */
    uint64_t hash;    /* of that and the rest of the context; never 0 */
};

struct worker_context worker_context_of(const struct context *context);
/* Leaves it zeroed. */
void worker_context_free(struct worker_context *context);
