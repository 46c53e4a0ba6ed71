/* With `gpus = auto`: keeps the ledger's GPUs as the driver reports them, and decides when to ask
 * it. That is at a start or a reload, for a client, and while a job waits for a GPU. */
#pragma once

#include "scheduler/state.h"

/* Without `is_auto` it leaves the ledger to the caller. */
void gpus_configure(struct scheduler *scheduler, bool is_auto);
/* Does nothing while an answer is due. */
void gpus_ask(struct scheduler *scheduler);
/* Asks, and adds the request to the round after the answer; or after a short time without one. */
void gpus_ask_before(struct scheduler *scheduler, struct request *request);
/* Takes over the survey's devices. */
void gpus_take_answer(struct scheduler *scheduler, struct gpu_survey *survey);
/* Whether this process is the runner of a job that has booked GPUs. */
bool gpus_are_booked_by(const struct scheduler *scheduler, int32_t pid);

/* Before and after a round. */
void gpus_describe(struct scheduler *scheduler, struct plan *plan);
void gpus_review(struct scheduler *scheduler, const struct plan *plan);
void gpus_free(struct scheduler *scheduler);
