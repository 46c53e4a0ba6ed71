/* Backfill: works out when a waiting job can start, and which jobs may pass it until then. */
#pragma once

#include "model/plan.h"

/* For needs that do not fit now, but would fit an idle machine. The caller frees `later`. */
struct reservation reservation_make(const struct plan *plan, int64_t job,
                                    const struct needs *needs);
/* Adds one to the plan, unless the needs compete for what an earlier one lacks. */
void reservation_add(struct plan *plan, int64_t job, const struct needs *needs);

/* The first reservation that a job could delay if it ran from now until `ends_at_ms`, or NULL. Its
 * GPUs must be placed. */
const struct reservation *reservation_delayed_by(const struct plan *plan, const struct needs *needs,
                                                 int64_t ends_at_ms);
/* Whether its job can never start, nor let these needs pass, given a ledger with only what is never
 * given back. */
bool reservation_bars_for_good(const struct reservation *reservation, const struct needs *needs,
                               const struct ledger *lasting);
/* Books a start in the plan, and in each reservation that it may outlast. */
void reservation_book_start(struct plan *plan, const struct needs *needs, int64_t ends_at_ms);
