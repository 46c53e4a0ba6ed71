#include "scheduler/dispatch.h"

#include <errno.h>

#include "scheduler/attempts.h"
#include "scheduler/children.h"
#include "scheduler/gpus.h"
#include "scheduler/group.h"
#include "scheduler/inputs.h"
#include "scheduler/launch_spec.h"
#include "scheduler/next_round.h"
#include "scheduler/prefetch.h"
#include "scheduler/report.h"
#include "scheduler/shortage.h"
#include "scheduler/steering.h"
#include "scheduler/throttle.h"
#include "scheduler/usage.h"
#include "scheduler/workers.h"

static void describe_queue(struct group *group, int32_t number, struct plan *plan)
{
    const struct turns *turns = children_turns(group, number);
    struct planned_queue *queue = ARRAY_ADD(plan->queues);

    *queue = (struct planned_queue){plan->groups.count - 1, number, turns->previous_uid,
                                    .served = turns->served};
    if (number != QUEUE_HOOKS)
        prefetch_describe(group, queue);
}

static void describe_group(struct group *group, struct plan *plan)
{
    const struct scheduler *scheduler = group->scheduler;
    const struct group_state *state = &group->state;

    group->plan_is_outdated = false;
    if (group->awaited_input && scheduler_now(scheduler) >= scheduler->inputs_due_ms)
        group->awaited_input = 0;
    children_update_chooser(group);
    if (throttle_applies(group)) {
        prefetch_withdraw(group); /* a claim that found its child gone would start uncounted */
        throttle_describe(group, &plan->ledger);
    }
    *ARRAY_ADD(plan->groups) = (struct planned_group){
        .id = state->id,
        .obstacle = group_obstacle(group),
        .halt = group_is_closing(group) ? group_obstacle(group)
                : group->awaited_input
                    ? "the next job's client has yet to reconnect with its standard input"
                    : NULL,
        .chooser = group_state_shares_queue(state) ? NULL : group->children.chooser,
        .chooses_by_key = state->settings.chooser == CHOOSER_KEY_HASH,
        .size = state->size,
        .timeout_ms = state->settings.timeout_ms,
        .kill_grace_ms = group_kill_grace(group),
        .running = group->children.running,
        .served = group->children.served,
    };
    if (group->counts.hooks || state->settings.on_finish.size)
        describe_queue(group, QUEUE_HOOKS, plan);
    for (size_t i = 0; i < children_queue_count(group); i++)
        describe_queue(group, children_queue_number(group, i), plan);
}

static int64_t claim_ends_at_ms(const struct group *group, const struct claim *claim)
{
    return claim->limits.timeout_ms > 0 && !claim->status.is_suspended
               ? claim->started_at_ms + claim->status.suspended_ms + claim->limits.timeout_ms +
                     group_kill_grace(group) +
                     (claim->worker ? WORKER_EXIT_MS(group_kill_grace(group)) : 0)
               : NEVER;
}

static void describe_bookings(const struct scheduler *scheduler, struct plan *plan)
{
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link)
        if (child_leads(child) && child->claim->kind == CLAIM_JOB)
            *ARRAY_ADD(plan->bookings) =
                (struct booking){child->claim->needs, child->claim->started_at_ms,
                                 claim_ends_at_ms(child->group, child->claim)};
}

void dispatch_describe(struct scheduler *scheduler, struct plan *plan)
{
    plan_clear(plan);
    plan->now_ms = scheduler->ports.wall_ms();
    describe_bookings(scheduler, plan);
    usage_of_users(scheduler, plan);
    plan->halt = scheduler->is_stopping ? "the daemon is stopping" : shortage_halt(scheduler);
    ledger_copy(&plan->ledger, &scheduler->ledger);
    gpus_describe(scheduler, plan);
    GROUPS_FOREACH(group, scheduler)
        describe_group(group, plan);
    workers_describe(scheduler, plan);
}

static void accept(struct group *group, struct claim *claim)
{
    struct child *child;

    if (!group->plan_is_outdated && inputs_are_expected(group->scheduler, claim)) {
        group->awaited_input = claim->job;
        group->plan_is_outdated = true;
    }
    if (!group->plan_is_outdated && claim->kind == CLAIM_JOB)
        prefetch_add(group, claim);
    else if (!group->plan_is_outdated && (child = children_choose(group, claim)))
        attempt_start_on(child, claim, NULL);
    else
        report_unused(group, claim);
}

void dispatch_accept(struct scheduler *scheduler, struct round *round)
{
    const struct plan *plan = &round->plan;

    workers_make_way(scheduler, plan);

    for (struct claim *claim; (claim = TAILQ_FIRST(&round->claims));) {
        TAILQ_REMOVE(&round->claims, claim, link);
        accept(group_by_id(scheduler, claim->group), claim);
    }
    ARRAY_FOREACH(planned, plan->groups)
        group_by_id(scheduler, planned->id)->ready_never_fit =
            planned->has_unfit && !planned->has_fit;
    ARRAY_FOREACH(queue, plan->queues) {
        if (queue->must_withdraw) {
            dispatch_withdraw(group_by_id(scheduler, plan->groups.items[queue->group].id));
            next_round_want(scheduler);
        }
    }
}

void dispatch_withdraw(struct group *group)
{
    group->plan_is_outdated = true;
    prefetch_withdraw(group);
}

void dispatch_withdraw_all(struct scheduler *scheduler)
{
    GROUPS_FOREACH(group, scheduler)
        dispatch_withdraw(group);
}

void dispatch_review(struct group *group, int64_t top_priority)
{
    if (group->awaited_input)
        next_round_by(group->scheduler, group->scheduler->inputs_due_ms);
    if (prefetch_is_outdated(group, top_priority))
        dispatch_withdraw(group);
}

static void on_catch_up(void *child)
{
    prefetch_catch_up(((struct child *)child)->group);
}

static void on_ended(void *argument, const struct result *reported)
{
    struct child *child = argument;
    struct scheduler *scheduler = child->group->scheduler;
    struct result result = *reported;
    bool may_stop_batch =
        child->claim->flags & JOB_COUNTS_FAILS && result_state(&result) != JOB_SUCCEEDED;

    if (!result.started_at_ms)
        result.started_at_ms = child->claim->started_at_ms;
    child->runner_leaves |= result.stop == STOP_RUNNER_LOST;
    attempt_note_end(child, &result);
    if (result.worker_lives)
        workers_set_timer(child);
    if (may_stop_batch)
        dispatch_withdraw_all(scheduler);
    if (child->index == QUEUE_HOOKS || child->index >= child->group->state.size)
        next_round_want(scheduler);
    else
        prefetch_after_end(child, &result);
}

static void on_worker_gone(void *argument)
{
    struct child *child = argument;

    attempt_release_worker(child);
    next_round_for_free_child(child->group->scheduler);
}

static void on_leaves(void *argument)
{
    struct child *child = argument;

    child->runner_leaves = true;
    children_book(child);
}

static void on_refused(void *argument, int error)
{
    struct child *child = argument;

    on_leaves(child);
    report_withdrawn(child->group, child->claim);
    attempt_release(child);
    if (error != ESRCH) /* which says that this runner died, not that the next will */
        shortage_note(child->group->scheduler, error);
    dispatch_withdraw(child->group);
}

static void on_lingers(void *argument, const struct lingering_processes *holders)
{
    struct child *child = argument;

    if (child->claim)
        child->claim->holders = *holders;
}

static void on_status(void *child, const struct status_message *message)
{
    steering_hear(child, message);
}

static void on_output_grew(void *child)
{
    attempt_note_output(child);
}

static void on_output_lost(void *argument, int error)
{
    struct child *child = argument;

    if (child->claim)
        report_output_loss(child->group, child->claim, error);
}

static struct time_limits tell_time_limits(void *argument)
{
    const struct child *child = argument;
    const struct attempt_status *status = &child->claim->status;
    int64_t ran_ms = child->group->scheduler->ports.wall_ms() - child->claim->started_at_ms -
                     status->suspended_ms;
    AUTO_LAUNCH_SPEC struct launch_spec spec = {0};

    launch_spec_write(&spec, child->group, child->claim);
    return (struct time_limits){!status->is_suspended && spec.launch.timeout_ms &&
                                    ran_ms > spec.launch.timeout_ms,
                                spec.launch.kill_grace_ms};
}

static void on_gone(void *argument)
{
    struct child *child = argument;
    struct scheduler *scheduler = child->group->scheduler;

    steering_note_gone(child);
    *ARRAY_ADD(scheduler->next->spent_runners) = child->runner;
    next_round_want(scheduler);
    /* The other runners would use up the window by themselves, and leave this child idle. */
    if (child->runner_leaves)
        dispatch_withdraw(child->group);
    child->runner = NULL;
    child->runner_leaves = false;
    attempt_release_worker(child);
    children_book(child);
    if (child->shut_down)
        eg_promise_succeed(child->executor.termination, NULL);
}

const struct runner_events dispatch_runner_events = {
    .catch_up = on_catch_up,
    .ended = on_ended,
    .refused = on_refused,
    .lingers = on_lingers,
    .status = on_status,
    .output_grew = on_output_grew,
    .output_lost = on_output_lost,
    .time_limits = tell_time_limits,
    .worker_gone = on_worker_gone,
    .leaves = on_leaves,
    .gone = on_gone,
};
