/* Timers, soonest first. A pairing heap: adding one needs no memory, and so cannot fail. */
#pragma once

#include <stdint.h>

struct eg_timer {
    int64_t deadline;
    /* The heap's own. */
    uint64_t sequence;
    struct eg_timer *child;
    struct eg_timer *sibling;
    /* The parent's `child` or a sibling's `sibling`: whichever points here. */
    struct eg_timer **link;
};

/* Starts zeroed. Equal deadlines come out in the order added. */
struct eg_timer_heap {
    struct eg_timer *first;
    uint64_t added;
};

void eg_timer_heap_add(struct eg_timer_heap *heap, struct eg_timer *timer);
void eg_timer_heap_remove(struct eg_timer_heap *heap, struct eg_timer *timer);
