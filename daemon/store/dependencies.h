/* Reading what a job depends on. */
#pragma once

#include "store/state.h"

/* Lets SQL judge a dependency. Once for a connection. */
void dependencies_register(struct sql *sql);

/* The first with this verdict and an id past `after`, or 0. */
int64_t dependencies_next(struct store *store, int64_t job, enum verdict verdict, int64_t after);
void dependencies_list(struct store *store, const struct job *job,
                       struct ranges after[DEPENDENCY_KINDS]);

/* Whether all of a user's jobs, or EVERY_USER's, are made and have their dependencies up to date.
 */
bool dependencies_are_settled(struct store *store, uint32_t uid);
