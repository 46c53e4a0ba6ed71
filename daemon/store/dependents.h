/* Passing the ends and retries of jobs on to those that depend on them. */
#pragma once

#include "store/job_rows.h"

/* Updates the dependents of a user's ended or retried jobs, within the current slice. */
void dependents_update(struct store *store, uint32_t uid);
