/* A group's children, as the library's executors, and the chooser that picks among them. */
#pragma once

#include "scheduler/state.h"

/* Makes them, in place of any that have terminated. */
void children_renew(struct group *group);
/* Keeps at least `count` children, and no more than that or than are in use. */
void children_fit(struct group *group, size_t count);
/* Between rounds, as a round uses it: makes the chooser the one that the settings name. */
void children_update_chooser(struct group *group);
/* Shuts them down; `terminated` follows. They must all be idle. */
void children_close(struct group *group);
void children_free(struct group *group);

size_t children_count(const struct group *group);
struct child *children_at(const struct group *group, size_t index);
struct child *children_for_hooks(const struct group *group);
/* The child that runs a job, or NULL. */
struct child *children_find_job(const struct group *group, int64_t job);
/* How many run queues there are for jobs, and the number of each. */
size_t children_queue_count(const struct group *group);
int32_t children_queue_number(const struct group *group, size_t index);
struct turns *children_turns(struct group *group, int32_t queue);

/* The child that is to start the claim now, which also gets its `partners`. NULL if it does not fit
 * the ledger or too few children are idle. One with an idle worker is only for that worker's jobs.
 */
struct child *children_choose(struct group *group, struct claim *claim);
/* Fills the claim's `partners` with idle children for its further slots. False if too few are. */
bool children_find_partners(const struct child *leader, struct claim *claim);
/* Makes the ledger follow a change to whether the child is busy. */
void children_book(struct child *child);
