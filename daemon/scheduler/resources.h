/* Puts the machine's cores, memory, GPUs and named resources into the ledger. */
#pragma once

#include "scheduler/state.h"

/* After the settings have changed. What running jobs have booked stays booked. */
void resources_apply(struct scheduler *scheduler);
