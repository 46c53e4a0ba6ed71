/* Deleting what pruned jobs leave behind, and giving its space back. */
#pragma once

#include "store/state.h"

/* The job is gone at once. What does not fit the slice is stored as work to be done. */
void removal_delete_job(struct store *store, const struct job *job);
/* Works within the current slice. */
void removal_carry_on(struct store *store);
bool removal_is_owed(const struct store *store);
