/* The standard input of a job that takes its submitter's. These calls are for the job's process:
 * they allocate nothing, and fail with errno. */
#pragma once

#include "model/launch.h"

/* Before other descriptors are closed. */
bool input_attach(const struct launch *launch);
/* Once the process is its user's. False if this attempt cannot have the input from its start. */
bool input_rewind(const struct launch *launch);
/* Makes every read fail, through /dev/stdin too. */
bool input_break(void);
