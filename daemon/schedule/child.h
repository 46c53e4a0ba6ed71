/* A child's side of an attempt: from a claim to its runner and back. */
#pragma once

#include "schedule/group.h"

/* Factories for the library; their argument is the group. */
int child_new(const struct eg_child_request *request, struct eg_executor **executor);
int child_new_hook_child(const struct eg_child_request *request, struct eg_executor **executor);

bool child_is_idle(const struct child *child);

/* Fills the claim's `partners` with idle children for its further slots. False if too few are. */
bool child_find_partners(const struct child *leader, struct claim *claim);
/* Does so for the claim that it runs already. */
void child_replace_partners(struct child *child);

/* These take the claim. The children in its `partners` lend their slots until it ends. */
void child_start(struct child *child, struct claim *claim);
void child_adopt(struct child *child, struct claim *claim, struct runner *runner);
/* Its runner has ended an attempt with this result, and has begun the claim's by itself. */
void child_move_on(struct child *child, const struct result *result, struct claim *claim);

/* Ends what it runs, if anything. */
void child_stop(struct child *child, enum stop_cause cause);
/* Has the observer told once the job's output is larger than `bytes`. */
void child_watch_output(struct child *child, int64_t bytes);

/* Lets go of every runner, so that the groups can be freed without waiting for them. */
void children_abandon(struct scheduler *scheduler);
