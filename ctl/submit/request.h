/* The Submit call that a command line of `submit` or `run` stands for. */
#pragma once

#include "ctl/cli/invocation.h"

/* Those that are about the submission as a whole, and not about its jobs. */
extern const struct option_row request_options[];

/* Its parameters: the options, the command, and what a job inherits from its submitter. The
 * invocation keeps them. */
json_t *request_build(struct invocation *invocation);
