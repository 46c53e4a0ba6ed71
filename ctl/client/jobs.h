/* Waiting for jobs, and the exit codes that their ends give. */
#pragma once

#include "ctl/client/client.h"

/* What Show answers, as client_peek gives it. */
json_t *jobs_peek(const char *socket_path, int64_t id);

/* The parameters of a call that selects one job, for the caller to own. */
json_t *jobs_select_one(int64_t id);

/* These two are for a Job or an Attempt that has ended. */
int jobs_exit_code(const json_t *job);
void jobs_explain_end(int64_t id, const json_t *job);
/* For a Job that has not started. */
void jobs_explain_wait(const json_t *job);

/* Sums up how the jobs of a Selector have ended, unless all have succeeded and it is not `watched`,
 * and returns the exit code. */
int jobs_report_counts(const json_t *selector, const json_t *counts, bool watched);
/* Exits if no job has the Selector's label or name, which is then most likely mistyped. */
void jobs_require_known_names(struct client *client, const json_t *selector);
/* Replaces the Selector's states by the ids of the jobs that it matches now. */
void jobs_pin_states(struct client *client, json_t *selector);

/* Waits for the jobs of a Selector, with progress on a terminal, says what did not succeed and
 * returns the exit code. `deadline_ms` is as in a call. */
int jobs_wait(struct client *client, json_t *selector, int64_t deadline_ms, bool json);

/* Exits for a waiter whose call gave CALL_TERMINATED. */
_Noreturn void jobs_fail_left_behind(const struct client *client);
