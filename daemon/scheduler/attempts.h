/* Starting a claim on a child, stopping it, and noting its end. */
#pragma once

#include "scheduler/state.h"

/* These take the claim. The children in its `partners` lend their slots until it ends. The runner
 * may go on with the offers of a `board` afterwards. */
void attempt_start_on(struct child *child, struct claim *claim, struct board *board);
void attempt_adopt(struct child *child, struct claim *claim, struct runner *runner);
/* Its runner has ended an attempt with this result, and has begun the claim's by itself. */
void attempt_follow(struct child *child, const struct result *result, struct claim *claim);
/* Gives the claim that it runs already the partners that it lacks. */
void attempt_replace_partners(struct child *child);

/* Ends what it runs, if anything. */
void attempt_stop_on(struct child *child, enum stop_cause cause);
void attempt_note_output(const struct child *child);
/* A worker that lives on keeps its part of the booking. */
void attempt_note_end(struct child *child, const struct result *result);
/* Frees its claim, if it has one of its own, and all that this has booked. */
void attempt_release(struct child *child);
/* The same for its idle worker, which is gone. */
void attempt_release_worker(struct child *child);
