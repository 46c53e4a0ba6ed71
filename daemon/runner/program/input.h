/* The standard input of a job that takes its submitter's, or has one stored. These calls are for
 * the job's process: they allocate nothing, and fail with errno. */
#pragma once

#include "model/launch.h"

/* Before other descriptors are closed. */
bool input_attach(const struct launch *launch);
/* The same. Gives the process a copy of the stored input, and fails if that is not whole. */
bool input_load(const struct stored_input *input);
/* Once the process is its user's. False if this attempt cannot have the input from its start. */
bool input_rewind(const struct launch *launch);
/* In place of that, for a terminal, in a session of its own. */
bool input_take_terminal(const struct input_source *input);
/* Makes every read fail, through /dev/stdin too. */
bool input_break(void);
