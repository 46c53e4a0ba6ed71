/* Claims that a group holds ahead of need, so that no commit stands between two quick jobs.
 *
 * While the jobs of a run queue end within milliseconds of each other, it gets a window of as many
 * claims as it uses in PREFETCH_STALL_MS. Those of a shared queue are also offered on a board, from
 * which runners take them by themselves. As soon as the jobs slow down the window is withdrawn,
 * because after a power cut a claimed job can only be called interrupted. */
#pragma once

#include "scheduler/state.h"

#define PREFETCH_MAX 64 /* for a group */

/* Fills in what the planner must know of a run queue's window. */
void prefetch_describe(struct group *group, struct planned_queue *queue);
/* Takes a job's claim, which starts as soon as it is first in its queue and fits. */
void prefetch_add(struct group *group, struct claim *claim);
/* After a job of the child has ended: starts the next, and asks for more if few are left. */
void prefetch_after_end(const struct child *child, const struct result *result);
/* After a round that began then: asks for more for the windows that ran low meanwhile. */
void prefetch_after_round(struct group *group, int64_t began_at_ms);
/* Takes in what runners have started from the board. */
void prefetch_catch_up(struct group *group);
/* Whether a window has stalled, or a job of this priority should go before one in it. If not, it
 * has them looked at again in time, which bounds how long a result stays on the board unseen. */
bool prefetch_is_outdated(struct group *group, int64_t top_priority);
void prefetch_withdraw(struct group *group);
/* After that. */
/* How many prefetched jobs the child's worker could take, given one that it has had. */
int64_t prefetch_count_items(const struct child *child, const struct claim *served);
void prefetch_free(struct group *group);
