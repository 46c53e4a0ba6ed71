/* Passing the ends and retries of jobs on to those that depend on them. */
#pragma once

#include "store/job_rows.h"

/* Works through what is owed to the dependents of a user's jobs, within the current slice. */
void dependents_update(struct store *store, uint32_t uid);
