/* What a worker's answers and its exit mean for its item. */
#pragma once

#include "runner/program/worker.h"

/* Whether this long has passed since the item's answers were first found wanting. It sets
 * `verdict_at_ms`, and counts anew after a suspension. */
bool worker_verdict_is_due(struct worker *worker, int64_t pause_ms);
/* In the answers so far, of which a stray one is left out. */
enum worker_fault worker_verdict_find_fault(struct worker *worker);
/* Once no process is left, and no answer was accepted: says in the item's result how it ended. */
void worker_verdict_write(const struct worker *worker);
