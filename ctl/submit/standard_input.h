/* Handing execctl's standard input to a job. The descriptor itself goes, so execctl reads nothing.
 */
#pragma once

#include "ctl/client/client.h"

/* An Input for the caller to own. NULL for a terminal, /dev/null or a closed input. */
json_t *standard_input_describe(void);
/* Sends GiveInput with these parameters. No reply comes. */
void standard_input_give(struct connection *connection, void *parameters);
