/* Shares a worker's CPU time out among its items, and gives them its size. Asking the kernel costs
 * more than a quick item, so it is asked at most once in a tick, and the item that ends then is
 * charged for those before it too. */
#pragma once

#include "model/launch.h"

/* Zeroed for a new worker. */
struct worker_usage {
    int64_t measured_at_ms; /* by the steady clock */
    int64_t charged_ms;
    int64_t resident_kb; /* of its biggest process */
};

/* For an item that its worker outlives. `reaped_us` is the time of the processes that the runner
 * has waited for. */
void worker_usage_measure(struct worker_usage *usage, int64_t reaped_us, struct result *result);
/* For the last item, given the worker's time in all. */
void worker_usage_charge(struct worker_usage *usage, int64_t total_ms, struct result *result);
