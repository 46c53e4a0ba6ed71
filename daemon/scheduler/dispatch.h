/* Describes the groups to the planner, puts its claims on children, and hears from runners. */
#pragma once

#include "scheduler/state.h"

extern const struct runner_events dispatch_runner_events;

void dispatch_describe(struct scheduler *scheduler, struct plan *plan);
/* Takes the claims of a stored round. */
void dispatch_accept(struct scheduler *scheduler, struct round *round);
/* Withdraws the claims that have not started, and those of the round under way when they come. */
void dispatch_withdraw(struct group *group);
void dispatch_withdraw_all(struct scheduler *scheduler);
/* Withdraws them if they have stalled, or if a job of this priority should go first. */
void dispatch_review(struct group *group, int64_t top_priority);
