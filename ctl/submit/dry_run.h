/* What --dry-run prints for a job. */
#pragma once

#include "ctl/cli/invocation.h"

/* A line for a shell or, with --json, an object. `own` has the options that are not every job's,
 * and may be NULL. */
void dry_run_print(const struct invocation *invocation, json_t *argv, json_t *own);
