/* Moves a job from phase to phase, and updates what depends on that: counts, events, the holder of
 * its key, its dependents, on_finish, and its batch's failures. Every change goes through here. */
#pragma once

#include "store/job_rows.h"

/* In place of a phase: wherever job_waiting_phase puts it. */
#define PHASE_AS_FITS PHASE_COUNT

/* Stores a new job, whose counts of dependencies are set. The jobs of a run must not need keys,
 * dependencies or queues of their own. */
void transitions_create(struct store *store, struct job *job, const struct job_command *command);

/* Stores `job`, which was `before`, in a phase. `attempt` is the one that this starts or ends. */
void transitions_apply(struct store *store, const struct job *before, struct job *job,
                       enum phase phase, const struct attempt_record *attempt);

/* The same for a job whose group and label are as stored. */
void transitions_enter(struct store *store, struct job *job, enum phase phase,
                       const struct attempt_record *attempt);
/* Stores a changed job. One that waits gets the phase that now fits it. */
void transitions_update(struct store *store, struct job *job);

/* Queues an ended job again. Dependents that were skipped follow, but not into `closed_groups`. */
void transitions_revive(struct store *store, struct job *job, const struct ranges *closed_groups);

/* Whether a request of one of these kinds has selected the job, and is yet to change it. */
bool transitions_is_pending(const struct store *store, const struct job *job, uint32_t kinds);

/* Claims a ready job that is as stored. */
void transitions_claim(struct store *store, struct job *job);
/* Starts a claimed job. The caller writes its row, or leaves that to its next move. */
void transitions_start(struct store *store, struct job *job, const struct attempt_record *attempt);

/* Cancels a job that waits. One that is claimed or running is marked, and the scheduler told. */
void transitions_cancel(struct store *store, struct job *job, uint32_t extra_flags);
