/* The time spent running tasks. One thread at a time starts and stops it; any may read it. */
#pragma once

#include <stdatomic.h>

#include "wait.h"

/* Starts zeroed. */
struct eg_busy_clock {
    /* Stopped: twice the total. Running: twice (the total minus the time of the start), plus 1. */
    _Atomic int64_t mark;
};

static inline void eg_busy_clock_start(struct eg_busy_clock *clock, int64_t now)
{
    atomic_store_explicit(&clock->mark, clock->mark - 2 * now + 1, memory_order_release);
}

static inline void eg_busy_clock_stop(struct eg_busy_clock *clock, int64_t now)
{
    atomic_store_explicit(&clock->mark, clock->mark + 2 * now - 1, memory_order_release);
}

static inline bool eg_busy_clock_is_running(const struct eg_busy_clock *clock)
{
    return clock->mark % 2 != 0;
}

static inline int64_t eg_busy_clock_read(const struct eg_busy_clock *clock)
{
    int64_t mark = clock->mark;
    return mark % 2 != 0 ? (mark - 1) / 2 + eg_now() : mark / 2;
}
