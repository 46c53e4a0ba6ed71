/* Graceful shutdown, of one group or of them all. */
#pragma once

#include "scheduler/scheduler.h"

struct group;

struct shutdown_order {
    bool keep_queued;
    bool durable;       /* the next daemon carries on after a crash */
    int64_t quiet_ms;   /* NEVER: 0 for a new shutdown, else as it was */
    int64_t timeout_ms; /* or NEVER */
};

/* With group 0, the daemon's. A second order can only hasten the first. */
void drain_request(struct scheduler *scheduler, int64_t id, const struct shutdown_order *order);
/* Ends what is running past a deadline. */
void drain_enforce_deadlines(struct scheduler *scheduler);
/* Moves every shutdown on, when a round has just made the counts exact. */
void drain_advance(struct scheduler *scheduler, const struct round *round);
/* Asks the store, if it is time, whether a draining group's jobs wait for any that will run. */
void drain_send_search(struct group *group);
