/* Asks the store for claims and puts them on children. */
#pragma once

#include "schedule/group.h"

void dispatch_add_demands(struct group *group, struct round *round);
/* Takes a claim that the store has granted. */
void dispatch_accept(struct group *group, struct claim *claim);
void dispatch_after_end(struct child *child, const struct result *result);
/* Takes in the turns on the group's board. */
void dispatch_catch_up(struct group *group);

/* Withdraws the group's windows, and the claims of the round under way when they come. */
void dispatch_withdraw(struct group *group);
/* Withdraws windows that have stalled, or that a job of this priority should overtake. It has the
 * others reviewed again in time, which bounds how long a result stays on the board unseen. */
void dispatch_review(struct group *group, int64_t top_priority);
