/* Stores the starts and results of claimed jobs and hooks, and reads attempts back. */
#pragma once

#include "store/state.h"

/* Those of the round, in order. */
void attempts_apply_reports(struct store *store);
/* False, with `attempt` zeroed, if there is none. `partners` may be NULL. */
bool attempts_load(struct store *store, int64_t job, int32_t number, struct attempt_record *attempt,
                   struct bytes *partners);
/* How the job's latest on_finish command went, if it failed. */
bool attempts_load_failed_hook(struct store *store, int64_t job, struct attempt_record *attempt);
