/* Fair share: how much of the machine each user has held lately. */
#pragma once

#include "scheduler/state.h"

/* Adds an attempt that has ended. */
void usage_charge(struct scheduler *scheduler, const struct claim *claim,
                  const struct result *result);
/* Fills the plan's users, with what their running jobs have used until the plan's time. */
void usage_of_users(const struct scheduler *scheduler, struct plan *plan);

void usage_restore(struct scheduler *scheduler, const struct round *stored);
/* Gives the round the records that are worth a write, and notes that it has stored them. */
void usage_save(const struct scheduler *scheduler, struct round *round);
void usage_note_saved(struct scheduler *scheduler, const struct round *round);
