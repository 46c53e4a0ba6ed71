/* Holds back a group's starts, for its max_load, min_free_memory and rate. */
#pragma once

#include "scheduler/state.h"

/* Whether it has any of them. Then no job of it may start but as a round has planned. */
bool throttle_applies(const struct group *group);

/* Before a round: limits the group's CAPACITY_STARTS in the plan's ledger. */
void throttle_describe(struct group *group, struct ledger *ledger);
void throttle_note_start(struct group *group);
/* After a round: has another begin when a job that was held back may start. */
void throttle_review(struct group *group);
