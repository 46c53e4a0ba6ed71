/* Checks, adds and drops a job's dependencies. A change that does not fit a short step is stored,
 * and holds the job back until it has been made. */
#pragma once

#include "store/state.h"

/* Who names the dependencies, and what their words mean. */
struct dependency_scope {
    uint32_t uid;
    struct range last; /* the ids that `last` stands for */
    int64_t first_id;  /* of the submission: ids stop short of it, and ordinals count from it */
    bool replaces;     /* for each kind that is given, the job's dependencies are dropped first */
};

/* Checks some more of the stored jobs that `jobs` jobs are to depend on. True once all are good. */
bool dependency_changes_check(struct store *store, struct outline *outline,
                              const struct request *request, int64_t jobs, struct problem *problem);

/* Gives the job the options' dependencies, and keeps its counts true. The caller stores it. */
void dependency_changes_apply(struct store *store, struct job *job, const struct options *options,
                              const struct dependency_scope *scope);

/* Makes a user's stored changes, within the current slice. */
void dependency_changes_resume(struct store *store, uint32_t uid);
