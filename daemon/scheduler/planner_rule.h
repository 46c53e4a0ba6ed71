/* The one rule behind both the planner's starts and its reasons for waiting. */
#pragma once

#include "scheduler/planner.h"

#define CHILD_KINDS (CAPACITY_BIT(CAPACITY_CHILD) | CAPACITY_BIT(CAPACITY_CHILDREN))

/* Why a candidate does not start. It does if none of the first three is set. */
struct hindrance {
    const char *obstacle;
    uint32_t lacks;
    const struct reservation *behind;
    struct planned_worker *worker; /* no hindrance, but the idle one that it would get */
};

/* `placed` gets the needs with their GPUs. */
struct hindrance planner_judge(const struct plan *plan, const struct planned_group *group,
                               const struct candidate *candidate, struct needs *placed);

/* What it must find free, given the worker of its hindrance. */
struct needs planner_missing(const struct candidate *candidate,
                             const struct planned_worker *worker);

/* What keeps a whole run queue from starting anything, or NULL. */
const char *planner_obstacle(const struct planned_group *group, int32_t queue);
/* If it starts now; NEVER without a time limit. */
int64_t planner_latest_end(const struct plan *plan, const struct planned_group *group,
                           const struct candidate *candidate);
/* Whether it needs one child and books nothing. */
bool planner_is_plain(const struct needs *needs);
