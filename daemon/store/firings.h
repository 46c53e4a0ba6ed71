/* Fires the schedules that are due. A firing, its job and the schedule's next time are one commit.
 *
 * One round names the users and groups that have due schedules. A later one brings a permit for
 * each, and fires a slice of them. */
#pragma once

#include "scheduler/admission.h"
#include "store/state.h"

void firings_load(struct store *store);
/* After the round's deferred work. */
void firings_do(struct store *store);
/* Makes a job of the schedule now, as its request asks. */
void firings_run(struct store *store, struct schedule *schedule, struct schedule_request *run);
/* Makes the first time after now its next, unless an earlier one is, and stores it. */
void firings_plan(struct store *store, struct schedule *schedule);
/* The admission check for its job, or with 0 jobs for whether there could ever be one. */
bool firings_admit(struct store *store, const struct schedule *schedule, struct arrival arrival,
                   struct problem *problem);
