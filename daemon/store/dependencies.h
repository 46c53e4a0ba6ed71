/* Who waits for whom. */
#pragma once

#include "store/state.h"

/* Lets SQL judge a dependency. Once for a connection. */
void dependencies_register(struct sql *sql);

/* Who names the dependencies, and what their words mean. */
struct dependency_scope {
    uint32_t uid;
    int64_t last;     /* the id that `last` stands for */
    int64_t first_id; /* of the submission: ids stop short of it, and ordinals count from it */
};

struct dependency_count {
    int64_t in_all, of_one_job;
};

/* Counts `jobs` jobs that each depend on the ids, and refuses them past a limit. */
bool dependencies_check_count(const struct store *store, struct range ids, int64_t jobs,
                              struct dependency_count *count, struct problem *problem);

/* Adds to the job's dependencies; dependencies_count must follow. */
void dependencies_add(struct store *store, const struct job *job, const struct options *options,
                      const struct dependency_scope *scope);
void dependencies_drop(struct store *store, const struct job *job, enum dependency_kind kind);
/* Sets `unmet` and `broken`. */
void dependencies_count(struct store *store, struct job *job);
/* The first with this verdict, or 0. */
int64_t dependencies_first(struct store *store, const struct job *job, enum verdict verdict);
void dependencies_list(struct store *store, const struct job *job,
                       struct ranges after[DEPENDENCY_KINDS]);

/* Passes ends and retries on to dependents, within the current slice. */
void dependencies_ripple(struct store *store);

/* Adds the jobs in `start` that have not succeeded, and all that they wait for, or would after a
 * retry, through dependencies and keys. */
void dependencies_ancestors(struct store *store, struct range start, struct ranges *found);
/* Whether a job of the group waits only for jobs that are going to run. */
bool dependencies_have_prospects(struct store *store, int64_t group);
