/* The unfinished batches in the answer of Status. */
#pragma once

#include "api/call.h"

#define BATCHES_USUAL 20
#define BATCHES_MAX 1000

/* Adds up to `limit` of them, and the count of the rest. `only` is a group, or NULL for all. */
void batch_status_add(json_t *status, const struct call *call, const struct group_state *only,
                      int64_t limit);
