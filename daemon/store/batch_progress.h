/* Keeps each batch's counts, with one write for each round, and tells the scheduler of them. */
#pragma once

#include "store/state.h"

/* Adds every unfinished batch to the round. */
void batch_progress_load(struct store *store, struct round *round);
/* For a batch that has just got its ids. */
void batch_progress_begin(struct store *store, const struct submission *submission);
/* `before` is NULL for a new job, and `attempt` unless the move starts or ends one. */
void batch_progress_count(struct store *store, const struct job *before, const struct job *job,
                          const struct attempt_record *attempt);
/* Before the commit. */
void batch_progress_save(struct store *store);
void batch_progress_delete(struct store *store, int64_t batch);
