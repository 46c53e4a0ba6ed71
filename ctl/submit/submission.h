/* What `submit` and `run` share: from a command line to one job or a batch in the daemon. */
#pragma once

#include "ctl/cli/invocation.h"

/* The options that make a batch. */
extern const struct option_row submission_options[];

bool submission_is_batch(const struct invocation *invocation);
/* Returns Submit's answer, for the caller to own, or NULL if a batch has no jobs.
 * `before_sending`, which may be NULL, runs once all input has been read. */
json_t *submission_send(struct invocation *invocation, void (*before_sending)(void));
