/* The options that describe a job, for `submit`, `run`, `edit` and the lines of a batch file. */
#pragma once

#include "ctl/cli/command.h"

extern const struct option_row job_options[];

/* The Submit parameters for the command line: its options, its command, and what a job inherits
 * from its submitter. The invocation keeps them. */
json_t *job_options_request(struct invocation *invocation);
