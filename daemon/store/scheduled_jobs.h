/* Which schedule made a job, and what a schedule knows of its jobs. */
#pragma once

#include "store/state.h"

/* For a job that has just been made. One that was not asked for does not become `last`. */
void scheduled_jobs_add(struct store *store, const struct schedule *schedule, int64_t job,
                        bool was_asked_for);
/* These two are for a job with JOB_SCHEDULED: it has ended or been revived, or is being pruned. */
void scheduled_jobs_note_move(struct store *store, const struct job *job);
void scheduled_jobs_remove(struct store *store, const struct job *job);

/* The user's highest id that no firing has made, or 0. */
int64_t scheduled_jobs_last_submitted(struct store *store, uint32_t uid);
/* Finds the first schedule from an id on that has more finished jobs than it keeps, and selects
 * the oldest of them. Gives its id, or 0. */
int64_t scheduled_jobs_select_excess(struct store *store, int64_t from, struct selector *selector);
