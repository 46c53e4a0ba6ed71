/* From a command line of `submit` or `run` to stored jobs, whether one or many. */
#pragma once

#include "common/ranges.h"
#include "ctl/cli/invocation.h"

/* Those that make many jobs, or leave jobs out. */
extern const struct option_row submission_options[];

/* Whether it has inputs or a batch file, and so may make any number of jobs. */
bool submission_is_batch(const struct invocation *invocation);
/* Returns Submit's answer, for the caller to own, or NULL if there is no job to submit or it is a
 * dry run. `before_sending`, which may be NULL, runs once all input has been read. `awaited` gets
 * the unfinished jobs in whose favour --skip-done or --unique has left new ones out. */
json_t *submission_send(struct invocation *invocation, void (*before_sending)(void),
                        struct ranges *awaited);
