/* Asking for the next round: now, by some time, or along with a request. */
#pragma once

#include "scheduler/state.h"

void next_round_want(struct scheduler *scheduler);
void next_round_add(struct scheduler *scheduler, struct request *request);
/* Wants it for the sake of a child that has come free, unless nothing waits on that. */
void next_round_for_free_child(struct scheduler *scheduler);
void next_round_by(struct scheduler *scheduler, int64_t steady_ms);
/* Has scheduler_check called by then, which need not lead to a round. */
void next_round_check_at(struct scheduler *scheduler, int64_t steady_ms);
