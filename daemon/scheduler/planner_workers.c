#include "scheduler/planner_workers.h"

#include <sys/param.h>

/* A lead lasts for so many times what the worker took to start, within these bounds. */
#define LEAD_START_UPS 10
#define LEAD_MIN_MS 100
#define LEAD_MAX_MS 60000

static bool is_within_reach(const struct planned_worker *worker, const struct needs *needs)
{
    return worker->holds.group == needs->group &&
           (needs->child == QUEUE_SHARED || needs->child == worker->holds.child);
}

bool planner_worker_suits(const struct planned_worker *worker, const struct candidate *candidate,
                          enum worker_state state)
{
    return worker->identity == candidate->worker && worker->state == state &&
           is_within_reach(worker, &candidate->needs);
}

static struct planned_worker *find(const struct plan *plan, const struct candidate *candidate,
                                   enum worker_state state)
{
    ARRAY_FOREACH(worker, plan->workers)
        if (planner_worker_suits(worker, candidate, state))
            return worker;
    return NULL;
}

struct planned_worker *planner_find_worker(const struct plan *plan,
                                           const struct candidate *candidate)
{
    struct planned_worker *worker = find(plan, candidate, WORKER_IDLE);

    return worker && !ledger_is_exceeded(&plan->ledger, &worker->holds) ? worker : NULL;
}

struct needs planner_place_on_worker(const struct candidate *candidate,
                                     const struct planned_worker *worker)
{
    struct needs needs = candidate->needs;

    NEEDS_FOREACH(need, &worker->holds)
        if (need.kind == CAPACITY_GPU)
            needs_set(&needs, need);
    needs.has_devices = true;
    return needs;
}

void planner_take_worker(struct plan *plan, struct planned_worker *worker)
{
    ledger_book(&plan->ledger, &worker->holds, -1);
    worker->state = WORKER_BUSY;
}

static bool holds_what_lacks(const struct planned_worker *worker, const struct ledger *ledger,
                             const struct needs *needs)
{
    struct needs lacking = ledger_lacking(ledger, needs);

    /* No other child is of use to a job that waits for its own. */
    if (lacking.amounts[CAPACITY_CHILD])
        lacking.amounts[CAPACITY_CHILDREN] = 0;
    return needs_overlap(&lacking, &worker->holds);
}

static bool has_any_idle(const struct plan *plan)
{
    ARRAY_FOREACH(worker, plan->workers)
        if (worker->state == WORKER_IDLE)
            return true;
    return false;
}

void planner_end_workers(struct plan *plan, const struct needs *needs,
                         const struct planned_worker *spared)
{
    struct ledger later = {0};

    if (!has_any_idle(plan))
        return;
    ledger_copy(&later, &plan->ledger);
    ARRAY_FOREACH(worker, plan->workers)
        ledger_book(&later, &worker->holds, -(worker->state >= WORKER_IN_THE_WAY));
    ARRAY_FOREACH(worker, plan->workers) {
        if (worker->state != WORKER_IDLE || worker == spared ||
            !holds_what_lacks(worker, &later, needs))
            continue;
        worker->state = WORKER_IN_THE_WAY;
        ledger_book(&later, &worker->holds, -1);
    }
    ledger_free(&later);
}

bool planner_awaits_worker(const struct plan *plan, const struct needs *needs)
{
    ARRAY_FOREACH(worker, plan->workers)
        if (worker->state >= WORKER_IN_THE_WAY && holds_what_lacks(worker, &plan->ledger, needs))
            return true;
    return false;
}

bool planner_has_idle_worker(const struct plan *plan, int64_t group, int32_t child)
{
    ARRAY_FOREACH(worker, plan->workers)
        if (worker->state == WORKER_IDLE && worker->holds.group == group &&
            worker->holds.child == child)
            return true;
    return false;
}

bool planner_may_follow(const struct plan *plan, const struct planned_group *group,
                        const struct candidate *candidate)
{
    int64_t children = candidate->needs.child == QUEUE_SHARED ? group->size : 1;

    ARRAY_FOREACH(worker, plan->workers)
        children -= is_within_reach(worker, &candidate->needs) &&
                    (worker->identity != candidate->worker || worker->state >= WORKER_IN_THE_WAY);
    return children > 0;
}

double planner_worker_lead(const struct plan *plan, const struct candidate *candidate,
                           enum worker_state state)
{
    const struct planned_worker *worker = find(plan, candidate, state);

    if (!worker)
        return 0;
    int64_t lead_ms = MIN(MAX(LEAD_START_UPS * worker->start_up_ms, LEAD_MIN_MS), LEAD_MAX_MS);

    return ledger_share(&plan->ledger, &candidate->needs) * (double)lead_ms / 1000;
}
