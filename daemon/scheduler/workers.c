#include "scheduler/workers.h"

#include "scheduler/children.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"
#include "scheduler/prefetch.h"

static enum worker_state state_of(const struct child *child, int64_t prefetched)
{
    if (child->claim)
        return WORKER_BUSY;
    if (child_worker_leaves(child))
        return WORKER_LEAVING;
    return prefetched > 0 ? WORKER_BUSY : WORKER_IDLE;
}

static void describe(const struct child *child, const struct claim *claim, struct plan *plan)
{
    struct planned_worker *worker = ARRAY_ADD(plan->workers);
    int64_t prefetched = prefetch_count_items(child, claim);

    *worker = (struct planned_worker){
        .identity = claim->worker,
        .state = state_of(child, prefetched),
        .start_up_ms = child->worker.start_up_ms,
        .gone_by_ms = plan->now_ms + WORKER_EXIT_MS(group_kill_grace(child->group)),
        .holds = needs_held_by_worker(claim->needs),
        .prefetched = prefetched,
    };
    worker->holds.group = child->group->state.id;
    worker->holds.child = child->index;
    worker->holds.amounts[CAPACITY_CHILD] = !child->shut_down;
    worker->holds.amounts[CAPACITY_CHILDREN] = !child->shut_down;
}

void workers_describe(const struct scheduler *scheduler, struct plan *plan)
{
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link) {
        const struct claim *claim = child_leads(child) ? child->claim : child->worker.last_claim;

        if (claim && claim->worker)
            describe(child, claim, plan);
    }
}

static void end_if_idle(struct child *child)
{
    if (!child->worker.last_claim || child_worker_leaves(child))
        return;
    child->worker.was_told_to_leave = true;
    child->group->scheduler->ports.runners.end_worker(child->runner);
}

void workers_make_way(struct scheduler *scheduler, const struct plan *plan)
{
    ARRAY_FOREACH(worker, plan->workers) {
        const struct group *group = group_by_id(scheduler, worker->holds.group);

        if (worker->state == WORKER_IN_THE_WAY && group &&
            (size_t)worker->holds.child < children_count(group))
            end_if_idle(children_at(group, (size_t)worker->holds.child));
    }
}

/* Steady time is rounded down, and a worker is owed all of its time. */
static int64_t ends_at_ms(const struct child *child)
{
    return child->worker.idle_since_ms + child->group->state.settings.worker_idle_ms + 1;
}

void workers_set_timer(const struct child *child)
{
    next_round_by(child->group->scheduler, ends_at_ms(child));
}

static bool is_drained(const struct group *group)
{
    return group_life(group) != LIFE_RUNNING && !group->scheduler->unmade.first &&
           (group_obstacle(group) ||
            phases_sum(group->counts.jobs, PHASES_QUEUED & ~PHASE_BIT(PHASE_HELD)) == 0);
}

static bool is_over_limits(const struct child *child)
{
    const struct needs held = needs_held_by_worker(child->worker.last_claim->needs);

    return child->index >= child->group->state.size ||
           ledger_is_exceeded(&child->group->scheduler->ledger, &held);
}

/* Its time is up only if a whole round has found no item for it since. */
void workers_review(struct group *group, int64_t began_at_ms)
{
    for (size_t i = 0; i < children_count(group); i++) {
        struct child *child = children_at(group, i);

        if (!child->worker.last_claim || child_worker_leaves(child))
            continue;
        if (began_at_ms >= ends_at_ms(child) || is_drained(group) || is_over_limits(child))
            end_if_idle(child);
        else
            workers_set_timer(child);
    }
}
