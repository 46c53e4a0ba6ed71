/* Making the jobs of a submission. Many are made a slice at a time, from parts that are already
 * stored, so a crash in between only delays the rest. */
#pragma once

#include "store/dependency_changes.h"
#include "store/job_rows.h"

/* What the jobs of a submission have in common. */
struct origin {
    struct dependency_scope scope;
    const struct options *shared;
    int64_t context, batch;
    int64_t submitted_at_ms;
    uint32_t flags;
    const char *unique;
};

/* With neither `own` nor `items`, the shared options are the job's. `items` is one or, for a run,
 * JOB_RUN_LENGTH. */
void batches_make_job(struct store *store, const struct origin *origin, int64_t id,
                      struct options *own, const struct bytes *items, bool is_run);

/* Both work within the current slice. */
void batches_expand(struct store *store);
void batches_stop_failing(struct store *store);

/* Whether the job's batch has reached max_fails and is being cancelled. */
bool batches_is_stopping(struct store *store, const struct job *job);
