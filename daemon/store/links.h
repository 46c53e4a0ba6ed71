/* Checking and writing a job's dependencies. What does not fit a short step is stored as links,
 * which hold the job back until they have been written too. */
#pragma once

#include "store/state.h"

/* Who names the dependencies, and what their words mean. */
struct dependency_scope {
    uint32_t uid;
    struct range last; /* the ids that `last` stands for */
    int64_t first_id;  /* of the submission: ids stop short of it, and ordinals count from it */
};

/* Checks some more of the stored jobs that `jobs` jobs are to depend on. True once all are good. */
bool links_check(struct store *store, struct outline *outline, const struct request *request,
                 int64_t jobs, struct problem *problem);

/* Both keep the job's counts true; the caller stores it. */
void links_add(struct store *store, struct job *job, const struct options *options,
               const struct dependency_scope *scope);
/* For each kind that the options give, drops the job's dependencies first. */
void links_replace(struct store *store, struct job *job, const struct options *options,
                   const struct dependency_scope *scope);

/* Writes a user's stored links, within the current slice. */
void links_write(struct store *store, uint32_t uid);
