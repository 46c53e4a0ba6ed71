/* What the scheduler does about a round's requests before the store sees them. */
#pragma once

#include "schedule/scheduler.h"

/* Withdraws claims on jobs that may be changed, marks the groups that may get jobs, and tells
 * pruning what clients hold. */
void preparation_run(struct scheduler *scheduler, struct round *round);
