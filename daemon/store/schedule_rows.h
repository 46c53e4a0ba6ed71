/* Rows of the schedules table, read and written as they are. */
#pragma once

#include "store/state.h"

#define SCHEDULE_DEFINITION                                                                        \
    "uid, name, request, user_name, user_groups, grp, context, queues, skips_missed, keep, cron, " \
    "zone, every, jitter, created_at, options"
#define SCHEDULE_PROGRESS                                                                          \
    "paused, handled, next_at, due_at, planned_at, fired, skipped, refused, missed, outcome, "     \
    "outcome_at, problem, problem_at, cause, last_job"
/* What schedule_rows_read takes. */
#define SELECT_SCHEDULES                                                                           \
    "SELECT id, " SCHEDULE_DEFINITION ", " SCHEDULE_PROGRESS                                       \
    ", unfinished, finished, result_job, result_at, result_phase, success_at FROM schedules "

/* Both replace a schedule that is zeroed or was read before. The second closes the query. */
bool schedule_rows_read(struct rows *rows, struct schedule *schedule);
bool schedule_rows_first(struct rows rows, struct schedule *schedule);
/* Gives it its id. schedule_rows_update must follow. */
void schedule_rows_insert(struct store *store, struct schedule *schedule);
/* Writes what changes as it fires. */
void schedule_rows_update(struct store *store, const struct schedule *schedule);
