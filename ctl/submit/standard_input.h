/* Handing execctl's standard input to a job. The descriptor itself goes, so execctl reads nothing.
 */
#pragma once

#include "ctl/client/client.h"

/* An Input for the caller to own. NULL for a terminal, /dev/null or a closed input. */
json_t *standard_input_describe(void);
/* The same for a new terminal (job_terminal.h), which then stands in for the standard input. */
json_t *standard_input_make_terminal(void);
/* The same for one that gives an error on reading. */
json_t *standard_input_make_unreadable(void);
/* The descriptor that goes with that Input. */
int standard_input_descriptor(void);
/* Sends GiveInput with these parameters. No reply comes. */
void standard_input_give(struct connection *connection, void *parameters);
