/* The last word on a request before it goes to the store. It comes when the round begins, so that
 * no shutdown can end between it and the commit. */
#pragma once

#include "core/group.h"

/* Readies each of the round's requests for one step, or sets its problem. What a user asks beyond a
 * fair share of one round is moved to `later`, in order. */
void admission_prepare(struct scheduler *scheduler, struct round *round,
                       struct request_queue *later);
