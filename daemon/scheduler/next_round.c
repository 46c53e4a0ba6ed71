#include "scheduler/next_round.h"

#include "scheduler/retention.h"

void next_round_want(struct scheduler *scheduler)
{
    if (scheduler->wants_round || scheduler->freeing)
        return;
    scheduler->wants_round = true;
    scheduler->ports.wake(scheduler->ports.driver);
}

static bool is_draining(enum life life)
{
    return life == LIFE_SHUTTING_DOWN || life == LIFE_SHUTDOWN;
}

static bool is_anything_waiting(const struct scheduler *scheduler)
{
    const struct pin *pin;

    GROUPS_FOREACH(group, scheduler)
        if (phases_sum(group->counts.jobs, PHASES_WAITING) > 0 ||
            group->state.settings.on_finish.size > 0 || is_draining(group->state.drain.life) ||
            is_draining(scheduler->drain_record.life))
            return true;
    LIST_FOREACH(pin, &scheduler->pins, link)
        if (!pin->is_soft)
            return true;
    return false;
}

/* With nothing waiting the result shares the next submission's commit, and needs none of its own.
 */
void next_round_for_free_child(struct scheduler *scheduler)
{
    scheduler->has_free_child = true;
    if (!scheduler->wants_round && is_anything_waiting(scheduler))
        next_round_want(scheduler);
}

void next_round_check_at(struct scheduler *scheduler, int64_t steady_ms)
{
    if (steady_ms >= scheduler->check_at_ms || scheduler->freeing)
        return;
    scheduler->check_at_ms = steady_ms;
    scheduler->ports.wake(scheduler->ports.driver);
}

void next_round_by(struct scheduler *scheduler, int64_t steady_ms)
{
    if (steady_ms < scheduler->round_at_ms)
        scheduler->round_at_ms = steady_ms;
    next_round_check_at(scheduler, steady_ms);
}

void next_round_add(struct scheduler *scheduler, struct request *request)
{
    TAILQ_INSERT_TAIL(&scheduler->next->requests, request, link);
    if (!request->waits || scheduler->is_stopping)
        next_round_want(scheduler);
}
