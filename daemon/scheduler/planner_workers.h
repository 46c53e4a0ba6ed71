/* What the planner makes of workers: which one suits a job, and which must make way for one. */
#pragma once

#include "scheduler/planner.h"

/* The idle worker that can take it, or NULL. */
struct planned_worker *planner_find_worker(const struct plan *plan,
                                           const struct candidate *candidate);
/* Whether it is in this state, and its child and command are right for the candidate. */
bool planner_worker_suits(const struct planned_worker *worker, const struct candidate *candidate,
                          enum worker_state state);
/* The candidate's needs, on the worker's GPUs. */
struct needs planner_place_on_worker(const struct candidate *candidate,
                                     const struct planned_worker *worker);
/* Gives back what it holds, for the job that it gets to book. */
void planner_take_worker(struct plan *plan, struct planned_worker *worker);
/* Marks as many idle workers as hold what the needs lack, unless those that leave free enough.
 * `spared` may be NULL. */
void planner_end_workers(struct plan *plan, const struct needs *needs,
                         const struct planned_worker *spared);
/* Whether a worker that leaves holds some of what the needs lack. */
bool planner_awaits_worker(const struct plan *plan, const struct needs *needs);
bool planner_has_idle_worker(const struct plan *plan, int64_t group, int32_t child);
/* Whether some child could run it without ending a worker first. */
bool planner_may_follow(const struct plan *plan, const struct planned_group *group,
                        const struct candidate *candidate);
/* The usage by which it may go before another user's job that needs a new worker. Without this,
 * users of equal usage would end each other's workers after every item. */
double planner_worker_lead(const struct plan *plan, const struct candidate *candidate,
                           enum worker_state state);
