/* Asks the store for claims and puts them on children.
 *
 * A claim costs a commit. While a lane's jobs end within milliseconds of each other, it is given a
 * window of claims ahead of need; as soon as they stop, the unused ones are withdrawn, because
 * after a power cut a claimed job can only be called interrupted. */
#pragma once

#include "core/group.h"

#define WINDOW_MAX 64 /* for a group */
#define WINDOW_STALL_MS 10

void dispatch_add_demands(struct group *group, struct round *round);
/* Takes a claim that the store has granted. */
void dispatch_accept(struct group *group, struct claim *claim);
void dispatch_after_end(struct child *child, int64_t ran_ms);

/* Withdraws the group's windows, and the claims of the round under way when they come. */
void dispatch_recall(struct group *group);
/* Withdraws windows that have stalled, or that a job of this priority should overtake. */
void dispatch_review(struct group *group, int64_t top_priority);
