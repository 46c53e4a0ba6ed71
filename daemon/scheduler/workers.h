/* When the children's idle workers end. Until one is gone it holds its child and its resources. */
#pragma once

#include "scheduler/state.h"

void workers_describe(const struct scheduler *scheduler, struct plan *plan);
/* Ends those that the planner wants out of the way. */
void workers_make_way(struct scheduler *scheduler, const struct plan *plan);
/* After a round that began then: ends those that have no reason to stay. */
void workers_review(struct group *group, int64_t began_at_ms);
/* For a child whose worker has just become idle. */
void workers_set_timer(const struct child *child);
