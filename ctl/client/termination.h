/* Waiting on the termination promise of a group or of the daemon. */
#pragma once

#include "ctl/client/client.h"

/* Makes a call that answers as Await does, with progress on a terminal. Returns the Outcome, for
 * the caller to own; if the daemon has gone, that is the one in its record. */
json_t *termination_await(struct client *client, struct call call);
