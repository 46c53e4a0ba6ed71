/* A limit on how many tasks may wait. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct eg_bound {
    /* 0: there is none, and nothing is counted. */
    size_t limit;
    atomic_size_t used;
};

static inline bool eg_bound_take(struct eg_bound *bound)
{
    if (!bound->limit)
        return true;
    size_t used = atomic_load(&bound->used);
    while (used < bound->limit)
        if (atomic_compare_exchange_weak(&bound->used, &used, used + 1))
            return true;
    return false;
}

/* For work that was accepted earlier: takes a place even beyond the limit. */
static inline void eg_bound_force(struct eg_bound *bound)
{
    if (bound->limit)
        atomic_fetch_add(&bound->used, 1);
}

static inline void eg_bound_release(struct eg_bound *bound)
{
    if (bound->limit)
        atomic_fetch_sub(&bound->used, 1);
}
