/* Making, finding and describing the scheduler's groups. */
#pragma once

#include "scheduler/state.h"

struct group *group_by_id(const struct scheduler *scheduler, int64_t id);
/* Sets the problem if there is none of that name. */
struct group *group_by_name(const struct scheduler *scheduler, const char *name,
                            struct problem *problem);

/* The settings must be valid. */
struct group *group_new(struct scheduler *scheduler, int64_t id, const char *name,
                        const struct bytes *given);
void group_configure(struct group *group, const struct bytes *given);
/* Gives a terminated group new children, and with them a new promise. */
void group_renew(struct group *group);
void group_renumber(struct group *group, int64_t id);
void group_free(struct group *group);
/* Has its state stored and, unless `what` is NULL, tells the observer. */
void group_note_change(struct group *group, const char *what);

/* Its own shutdown and the daemon's together. */
enum life group_life(const struct group *group);
bool group_is_closing(const struct group *group);
/* Why it is starting no job, or NULL. */
const char *group_obstacle(const struct group *group);
/* Jobs by state, with the starts and ends that are not stored yet unless the store is failing. */
void group_count_jobs(const struct group *group, int64_t counts[JOB_STATE_COUNT]);
