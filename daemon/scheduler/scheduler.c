#include "scheduler/scheduler.h"

#include <stdlib.h>

#include "log/log.h"
#include "scheduler/attempts.h"
#include "scheduler/children.h"
#include "scheduler/dispatch.h"
#include "scheduler/drain.h"
#include "scheduler/former_groups.h"
#include "scheduler/gpus.h"
#include "scheduler/group.h"
#include "scheduler/inputs.h"
#include "scheduler/next_round.h"
#include "scheduler/open_batches.h"
#include "scheduler/prefetch.h"
#include "scheduler/report.h"
#include "scheduler/resources.h"
#include "scheduler/retention.h"
#include "scheduler/shortage.h"
#include "scheduler/steering.h"
#include "scheduler/throttle.h"
#include "scheduler/usage.h"
#include "scheduler/workers.h"

#define STORE_RETRY_MS 500

void scheduler_init(struct scheduler *scheduler, const struct scheduler_ports *ports)
{
    *scheduler = (struct scheduler){
        .ports = *ports,
        .runner_events = &dispatch_runner_events,
        .next = &scheduler->rounds[0],
        .check_at_ms = NEVER,
        .round_at_ms = NEVER,
        .due_at_ms = NEVER,
        .drain = {&scheduler->drain_record, .idle_since_ms = NEVER},
        .drain_record.deadline_ms = NEVER,
        .gpus.waiting = TAILQ_HEAD_INITIALIZER(scheduler->gpus.waiting),
        .termination = eg_promise_new(NULL),
    };
    if (!scheduler->termination)
        abort();
    settings_init(daemon_setting_table, &scheduler->settings);
    resources_apply(scheduler);
    round_init(&scheduler->rounds[0]);
    round_init(&scheduler->rounds[1]);
}

/* Lets go of every runner, so that the groups can be freed without waiting for them. */
static void abandon_runners(struct scheduler *scheduler)
{
    for (struct child *child = LIST_FIRST(&scheduler->children), *next; child; child = next) {
        next = LIST_NEXT(child, link);
        attempt_release(child);
        attempt_release_worker(child);
        child->runner = NULL;
        if (child->shut_down)
            eg_promise_succeed(child->executor.termination, NULL);
    }
}

static void free_group(struct group *group)
{
    prefetch_free(group);
    group_free(group);
}

void scheduler_free(struct scheduler *scheduler)
{
    scheduler->freeing = true;
    dispatch_withdraw_all(scheduler);
    abandon_runners(scheduler);
    while (scheduler->groups)
        free_group(scheduler->groups);
    ledger_free(&scheduler->ledger);
    gpus_free(scheduler);
    free(scheduler->usage.items);
    former_groups_free(&scheduler->former_groups);
    open_batches_free(&scheduler->batches);
    free(scheduler->sent_orders.items);
    pruning_state_free(&scheduler->schedule_retention);
    round_free(&scheduler->rounds[0]);
    round_free(&scheduler->rounds[1]);
    settings_free(daemon_setting_table, &scheduler->settings);
    eg_promise_unref(scheduler->termination);
}

void scheduler_observe(struct scheduler *scheduler, const struct observer *observer)
{
    scheduler->observer = observer;
}

void scheduler_send(struct scheduler *scheduler, struct request *request)
{
    next_round_add(scheduler, request);
}

void scheduler_send_after_gpus(struct scheduler *scheduler, struct request *request)
{
    gpus_ask_before(scheduler, request);
}

void scheduler_add_permit(struct scheduler *scheduler, struct permit permit)
{
    *ARRAY_ADD(scheduler->next->permits) = permit;
    next_round_want(scheduler);
}

void scheduler_watch_output(struct scheduler *scheduler, const struct claim *claim, int64_t bytes)
{
    const struct child *child =
        children_at(group_by_id(scheduler, claim->group), (size_t)claim->ticket.child);

    scheduler->ports.runners.watch_output(child->runner, bytes);
}

void scheduler_check(struct scheduler *scheduler)
{
    scheduler->check_at_ms = NEVER;
    if (scheduler_now(scheduler) >= scheduler->round_at_ms) {
        scheduler->round_at_ms = NEVER;
        next_round_want(scheduler);
    }
    next_round_check_at(scheduler, scheduler->round_at_ms);
    drain_enforce_deadlines(scheduler);
    GROUPS_FOREACH(group, scheduler)
        dispatch_review(group, INT64_MIN);
}

void scheduler_catch_up(struct scheduler *scheduler)
{
    GROUPS_FOREACH(group, scheduler)
        prefetch_catch_up(group);
}

void scheduler_stop(struct scheduler *scheduler)
{
    scheduler->is_stopping = true;
    dispatch_withdraw_all(scheduler);
    next_round_want(scheduler);
}

static void add_drain(struct scheduler *scheduler, struct round *round)
{
    bool resumes = scheduler->drain_is_durable && scheduler->drain_record.life != LIFE_TERMINATED;

    round->has_drain = scheduler->drain_changed;
    round->drain = resumes ? scheduler->drain_record : (struct drain_record){0};
    scheduler->drain_changed = false;
}

static void check_runners(struct scheduler *scheduler)
{
    const struct runner_port *port = &scheduler->ports.runners;

    if (scheduler->runner_trouble.kind || !port->is_intact ||
        port->is_intact(port->host, &scheduler->runner_trouble))
        return;
    log_message(LOG_ERR, "%s", scheduler->runner_trouble.message);
    dispatch_withdraw_all(scheduler);
}

static void note_arrival(struct scheduler *scheduler, int64_t id)
{
    struct group *group = group_by_id(scheduler, id);

    if (group)
        group->may_get_jobs = true;
}

/* Withdraws claims on jobs that may be changed, marks the groups that may get jobs, and tells
 * pruning what clients hold. */
static void prepare_requests(struct scheduler *scheduler, struct round *round)
{
    bool changes_jobs = false, reaches_any = false;
    struct request *request;

    TAILQ_FOREACH(request, &round->requests, link) {
        changes_jobs |= request_changes_jobs(request) && !request->durable;
        reaches_any |= request->kind == REQUEST_RETRY || request->kind == REQUEST_SCHEDULE_RUN;
        if (request->kind == REQUEST_SUBMIT)
            ARRAY_FOREACH(share, submission_of(request)->outline.shares)
                note_arrival(scheduler, share->group);
        if (request->kind == REQUEST_EDIT)
            note_arrival(scheduler, amendment_of(request)->target_group);
        if (request_changes_jobs(request))
            steering_prepare(scheduler, amendment_of(request));
        if (request->kind == REQUEST_PRUNE)
            retention_collect_pins(scheduler, amendment_of(request));
    }
    GROUPS_FOREACH(group, scheduler)
        group->may_get_jobs |= reaches_any;
    ARRAY_FOREACH(permit, round->permits)
        note_arrival(scheduler, permit->group);
    if (changes_jobs)
        dispatch_withdraw_all(scheduler);
}

struct round *scheduler_begin_round(struct scheduler *scheduler)
{
    struct round *round = scheduler->next;
    struct round *following = &scheduler->rounds[round == &scheduler->rounds[0]];

    check_runners(scheduler);
    scheduler_catch_up(scheduler);
    GROUPS_FOREACH(group, scheduler)
        drain_send_search(group);
    prepare_requests(scheduler, round);
    GROUPS_FOREACH(group, scheduler) {
        if (group->state_changed)
            *ARRAY_ADD(round->groups) = group_state_copy(&group->state);
        group->state_changed = false;
    }
    dispatch_describe(scheduler, &round->plan);
    add_drain(scheduler, round);
    round->now_ms = scheduler->ports.wall_ms();
    round->began_at_ms = scheduler_now(scheduler);
    round->max_queued_per_user = scheduler->settings.max_queued_per_user;
    round->life = scheduler->drain_record.life;
    round->is_last = scheduler->is_stopping;
    round->runner_trouble = scheduler->runner_trouble.kind ? &scheduler->runner_trouble : NULL;
    usage_save(scheduler, round);
    scheduler->current = round;
    scheduler->awaits_claims = true;
    scheduler->next = following;
    scheduler->has_free_child = scheduler->wants_round = false;
    return round;
}

void scheduler_take_counts(struct scheduler *scheduler, const struct round *round)
{
    ARRAY_FOREACH(counts, round->counts) {
        struct group *group = group_by_id(scheduler, counts->group);

        if (!group)
            continue;
        group->retention.stale |=
            phases_sum(counts->jobs, PHASES_FINAL) > phases_sum(group->counts.jobs, PHASES_FINAL) ||
            counts->hooks < group->counts.hooks;
        group->counts = *counts;
        dispatch_review(group, counts->top_priority);
    }
    scheduler->unmade = round->unmade;
    open_batches_update(&scheduler->batches, round, scheduler_now(scheduler));
}

static void count_results(struct scheduler *scheduler, const struct round *round)
{
    ARRAY_FOREACH(report, round->reports) {
        struct group *group = group_by_id(scheduler, report->group);

        if (group)
            report_count_stored(group, report);
    }
    ARRAY_FOREACH(change, round->changes) {
        struct group *group = phase_in(change->after.phase, PHASES_FINAL)
                                  ? group_by_id(scheduler, change->after.group)
                                  : NULL;

        if (group)
            group->metrics.results[phase_state(change->after.phase)]++;
    }
}

static void take_answer(struct scheduler *scheduler, struct round *round)
{
    inputs_follow_round(scheduler, round);
    scheduler_take_counts(scheduler, round);
    dispatch_accept(scheduler, round);
    ARRAY_FOREACH(cancel, round->cancels) {
        struct child *child = children_find_job(group_by_id(scheduler, cancel->group), cancel->job);

        if (child)
            attempt_stop_on(child, STOP_CANCEL);
    }
    ARRAY_FOREACH(order, round->orders)
        steering_send(scheduler, order);
    ARRAY_FOREACH(runner, round->spent_runners)
        scheduler->ports.runners.forget(*runner);
    ARRAY_FOREACH(id, round->deleted_groups)
        former_groups_forget(&scheduler->former_groups, *id);
    count_results(scheduler, round);
    usage_note_saved(scheduler, round);
    scheduler->schedule_retention.stale |= round->has_excess_jobs;
    scheduler->due_at_ms = round->next_due_ms;
    if (round->has_deferred_work && !scheduler->is_stopping && !scheduler->drain.closing)
        next_round_want(scheduler);
}

/* Puts what a failed round carried ahead of what has come since. */
static void requeue_unstored(struct scheduler *scheduler, struct round *round)
{
    struct round *next = scheduler->next;

    ARRAY_FOREACH(report, next->reports)
        *ARRAY_ADD(round->reports) = *report;
    next->reports.count = 0;
    ARRAY_FOREACH(report, round->reports)
        *ARRAY_ADD(next->reports) = *report;
    round->reports.count = 0;
    ARRAY_FOREACH(runner, round->spent_runners)
        *ARRAY_ADD(next->spent_runners) = *runner;
    ARRAY_FOREACH(record, round->groups)
        group_by_id(scheduler, record->id)->state_changed = true;
    scheduler->drain_changed |= round->has_drain;
    scheduler->due_at_ms = NEVER;
}

static void note_storage(struct scheduler *scheduler, const struct round *round)
{
    bool was_troubled = scheduler->storage.kind != PROBLEM_NONE;

    if (round->trouble.kind && (!was_troubled || scheduler->store_fails == round->stored))
        log_message(LOG_ERR, "%s", round->trouble.message);
    else if (!round->trouble.kind && was_troubled)
        log_message(LOG_NOTICE, "the store is in order again");
    scheduler->storage = round->trouble;
    scheduler->store_fails = !round->stored;
}

static void review_group(struct group *group, const struct round *round)
{
    group->may_get_jobs = false;
    if (group->state.removed) {
        if (group->children.terminated && !group->state_changed && !group->retention.pruning &&
            !group->drain.search)
            free_group(group);
        return;
    }
    children_fit(group, (size_t)group->state.size);
    prefetch_after_round(group, round->began_at_ms);
    dispatch_review(group, INT64_MIN);
    retention_review(group);
    throttle_review(group);
    workers_review(group, round->began_at_ms);
}

/* Every timer is set anew after a round, so that none outlives its reason. */
static void set_timers(struct scheduler *scheduler, const struct round *round)
{
    int64_t now = scheduler_now(scheduler);

    scheduler->check_at_ms = scheduler->round_at_ms = NEVER;
    if (!round->stored || round->starved)
        next_round_by(scheduler, now + STORE_RETRY_MS);
    if (round->stored && scheduler->next->reports.count > 0)
        next_round_by(scheduler, now + REPORT_DELAY_MS);
    if (scheduler->has_free_child)
        next_round_for_free_child(scheduler);
    shortage_review(scheduler, round->began_at_ms);
    gpus_review(scheduler, &round->plan);
    steering_review(scheduler);
    retention_review_schedules(scheduler);
    for (struct group *group = scheduler->groups, *next; group; group = next) {
        next = group->hh.next;
        review_group(group, round);
    }
}

static void continue_or_answer(struct scheduler *scheduler, struct request *request)
{
    if (!request_is_over(request) && request->is_optional && scheduler->is_stopping)
        problem_set(&request->problem, PROBLEM_UNAVAILABLE, "the daemon is stopping");
    if (request_is_over(request))
        request->waits = !steering_conclude(scheduler, request);
    if (request_is_over(request) ? request->waits : !request->is_paged)
        next_round_add(scheduler, request);
    else if (request->answered)
        request->answered(request);
}

/* Those that were postponed go first in the next round. */
static void hand_back_requests(struct scheduler *scheduler, struct round *round)
{
    struct request_queue postponed = TAILQ_HEAD_INITIALIZER(postponed);

    for (struct request *request; (request = TAILQ_FIRST(&round->requests));) {
        TAILQ_REMOVE(&round->requests, request, link);
        if (request->is_postponed)
            TAILQ_INSERT_TAIL(&postponed, request, link);
        else
            continue_or_answer(scheduler, request);
    }
    if (TAILQ_EMPTY(&postponed))
        return;
    TAILQ_CONCAT(&postponed, &scheduler->next->requests, link);
    TAILQ_CONCAT(&scheduler->next->requests, &postponed, link);
    next_round_want(scheduler);
}

void scheduler_end_round(struct scheduler *scheduler)
{
    struct round *round = scheduler->current;

    scheduler->current = NULL;
    note_storage(scheduler, round);
    if (round->stored)
        take_answer(scheduler, round);
    else
        requeue_unstored(scheduler, round);
    scheduler->awaits_claims = false;
    if (scheduler->observer)
        scheduler->observer->jobs_changed(scheduler->observer->self, round);
    hand_back_requests(scheduler, round);
    set_timers(scheduler, round);
    drain_advance(scheduler, round);
    round_clear(round);
}
