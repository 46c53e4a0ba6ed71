/* What the planner is told of the daemon in one round, and what it makes of it. */
#pragma once

#include <execgroup/chooser.h>

#include "model/capacity.h"

/* The obstacles are texts that outlast the round, or NULL. */
struct planned_group {
    int64_t id;
    const char *obstacle;       /* keeps its jobs from starting, until someone acts */
    const char *halt;           /* keeps its hooks from starting too */
    struct eg_chooser *chooser; /* NULL if its children share one run queue */
    bool chooses_by_key;
    int64_t size;
    int64_t running;
    uint64_t served; /* rises with each start in any group; this is of its latest */

    /* The planner's: the job in its shared run queue that no other may pass, or 0. */
    int64_t first_waiting, slots_awaited;
};

/* A run queue, with what the scheduler has taken from it. */
struct planned_queue {
    size_t group; /* an index of the plan's groups */
    int32_t number;
    uint32_t previous_uid; /* users take turns, and this one had the last */
    uint64_t served;
    int64_t prefetched, prefetch_room; /* claims that it holds ahead of need, and may add */

    /* The planner's: others wait for what the prefetched claims would take. */
    bool must_withdraw;
};

struct plan {
    struct ledger ledger; /* the planner books its starts in it */
    const char *halt;     /* keeps anything from starting */
    ARRAY(struct planned_group) groups;
    ARRAY(struct planned_queue) queues;
    bool is_held_up; /* the planner's: something could start but for `halt` */
};
