#include "schedule/scheduler.h"

#include <stdlib.h>

#include "log/log.h"
#include "schedule/child.h"
#include "schedule/dispatch.h"
#include "schedule/drain.h"
#include "schedule/inputs.h"
#include "schedule/preparation.h"
#include "schedule/report.h"
#include "schedule/retention.h"
#include "schedule/shortage.h"

#define STORE_RETRY_MS 500

void scheduler_init(struct scheduler *scheduler, const struct scheduler_ports *ports)
{
    *scheduler = (struct scheduler){
        .ports = *ports,
        .next = &scheduler->rounds[0],
        .check_at_ms = NEVER,
        .round_at_ms = NEVER,
        .due_at_ms = NEVER,
        .drain = {.record.deadline_ms = NEVER, .idle_since_ms = NEVER},
        .termination = eg_promise_new(NULL),
    };
    if (!scheduler->termination)
        abort();
    settings_init(daemon_setting_table, &scheduler->settings);
    round_init(&scheduler->rounds[0]);
    round_init(&scheduler->rounds[1]);
}

void scheduler_free(struct scheduler *scheduler)
{
    scheduler->freeing = true;
    GROUPS_FOREACH(group, scheduler)
        dispatch_withdraw(group);
    children_abandon(scheduler);
    while (scheduler->groups)
        group_free(scheduler->groups);
    former_groups_free(&scheduler->former_groups);
    round_free(&scheduler->rounds[0]);
    round_free(&scheduler->rounds[1]);
    settings_free(daemon_setting_table, &scheduler->settings);
    eg_promise_unref(scheduler->termination);
}

void scheduler_want_round(struct scheduler *scheduler)
{
    if (scheduler->wants_round || scheduler->freeing)
        return;
    scheduler->wants_round = true;
    scheduler->ports.wake(scheduler->ports.driver);
}

static bool is_anything_waiting(const struct scheduler *scheduler)
{
    const struct pin *pin;

    GROUPS_FOREACH(group, scheduler)
        if (phases_sum(group->jobs, PHASES_WAITING) > 0 || group->settings.on_finish.size > 0 ||
            group_life(group) == LIFE_SHUTTING_DOWN || group_life(group) == LIFE_SHUTDOWN)
            return true;
    LIST_FOREACH(pin, &scheduler->pins, link)
        if (!pin->is_soft)
            return true;
    return false;
}

/* A script that submits one job after another then pays for one commit a job, and not two. */
void scheduler_note_free_child(struct scheduler *scheduler)
{
    scheduler->has_news = true;
    if (!scheduler->wants_round && is_anything_waiting(scheduler))
        scheduler_want_round(scheduler);
}

void scheduler_review_at(struct scheduler *scheduler, int64_t steady_ms)
{
    if (steady_ms >= scheduler->check_at_ms || scheduler->freeing)
        return;
    scheduler->check_at_ms = steady_ms;
    scheduler->ports.wake(scheduler->ports.driver);
}

void scheduler_check_at(struct scheduler *scheduler, int64_t steady_ms)
{
    if (steady_ms < scheduler->round_at_ms)
        scheduler->round_at_ms = steady_ms;
    scheduler_review_at(scheduler, steady_ms);
}

void scheduler_send(struct scheduler *scheduler, struct request *request)
{
    TAILQ_INSERT_TAIL(&scheduler->next->requests, request, link);
    if (!request->waits || scheduler->frozen)
        scheduler_want_round(scheduler);
}

void scheduler_check(struct scheduler *scheduler)
{
    scheduler->check_at_ms = NEVER;
    if (scheduler_now(scheduler) >= scheduler->round_at_ms) {
        scheduler->round_at_ms = NEVER;
        scheduler_want_round(scheduler);
    }
    scheduler_review_at(scheduler, scheduler->round_at_ms);
    drain_enforce_deadlines(scheduler);
    GROUPS_FOREACH(group, scheduler)
        dispatch_review(group, INT64_MIN);
}

void scheduler_catch_up(struct scheduler *scheduler)
{
    GROUPS_FOREACH(group, scheduler)
        dispatch_catch_up(group);
}

void scheduler_freeze(struct scheduler *scheduler)
{
    scheduler->frozen = true;
    GROUPS_FOREACH(group, scheduler)
        dispatch_withdraw(group);
    scheduler_want_round(scheduler);
}

static void add_drain(struct scheduler *scheduler, struct round *round)
{
    bool resumes = scheduler->drain_is_durable && scheduler->drain.record.life != LIFE_TERMINATED;

    round->has_drain = scheduler->drain_changed;
    round->drain = resumes ? scheduler->drain.record : (struct drain_record){0};
    scheduler->drain_changed = false;
}

static void check_runners(struct scheduler *scheduler)
{
    const struct runner_port *port = &scheduler->ports.runners;

    if (scheduler->runner_trouble.kind || !port->is_intact ||
        port->is_intact(port->host, &scheduler->runner_trouble))
        return;
    log_message(LOG_ERR, "%s", scheduler->runner_trouble.message);
    GROUPS_FOREACH(group, scheduler)
        dispatch_withdraw(group);
}

struct round *scheduler_begin_round(struct scheduler *scheduler)
{
    struct round *round = scheduler->next;
    int64_t cap = shortage_running_max(scheduler);
    struct round *following = &scheduler->rounds[round == &scheduler->rounds[0]];

    check_runners(scheduler);
    scheduler_catch_up(scheduler);
    GROUPS_FOREACH(group, scheduler)
        drain_send_probe(group);
    preparation_run(scheduler, round);
    GROUPS_FOREACH(group, scheduler) {
        if (group->changed)
            *ARRAY_ADD(round->groups) = group_record(group);
        group->changed = false;
        dispatch_add_demands(group, round);
    }
    add_drain(scheduler, round);
    round->now_ms = scheduler->ports.wall_ms();
    round->began_at_ms = scheduler_now(scheduler);
    round->max_queued_per_user = scheduler->settings.max_queued_per_user;
    round->life = scheduler->drain.record.life;
    round->is_last = scheduler->frozen;
    round->runner_trouble = scheduler->runner_trouble.kind ? &scheduler->runner_trouble : NULL;
    round->start_budget = cap ? cap - scheduler->running : NEVER;
    scheduler->current = round;
    scheduler->next = following;
    scheduler->has_news = scheduler->wants_round = false;
    return round;
}

void scheduler_take_counts(struct scheduler *scheduler, const struct round *round)
{
    ARRAY_FOREACH(tally, round->tallies) {
        struct group *group = group_by_id(scheduler, tally->group);

        if (!group)
            continue;
        group->retention.stale |=
            phases_sum(tally->jobs, PHASES_FINAL) > phases_sum(group->jobs, PHASES_FINAL) ||
            tally->hooks < group->hooks;
        memcpy(group->jobs, tally->jobs, sizeof(group->jobs));
        group->hooks = tally->hooks;
        dispatch_review(group, tally->top_priority);
    }
    scheduler->unmade = round->unmade;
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
            group->results[phase_state(change->after.phase)]++;
    }
}

static void take_answer(struct scheduler *scheduler, struct round *round)
{
    inputs_follow_round(scheduler, round);
    scheduler_take_counts(scheduler, round);
    for (struct claim *claim; (claim = TAILQ_FIRST(&round->claims));) {
        TAILQ_REMOVE(&round->claims, claim, link);
        dispatch_accept(group_by_id(scheduler, claim->group), claim);
    }
    ARRAY_FOREACH(cancel, round->cancels) {
        struct child *child =
            group_child_of_job(group_by_id(scheduler, cancel->group), cancel->job);

        if (child)
            child_stop(child, STOP_CANCEL);
    }
    ARRAY_FOREACH(runner, round->spent_runners)
        scheduler->ports.runners.forget(*runner);
    ARRAY_FOREACH(id, round->deleted_groups)
        former_groups_forget(&scheduler->former_groups, *id);
    count_results(scheduler, round);
    scheduler->due_at_ms = round->next_due_ms;
    if (round->has_deferred_work && !scheduler->frozen && !scheduler->drain.closing)
        scheduler_want_round(scheduler);
}

/* Puts what a failed round carried ahead of what has come since. */
static void take_back(struct scheduler *scheduler, struct round *round)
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
        group_by_id(scheduler, record->id)->changed = true;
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
    scheduler->is_starved = !round->stored || round->starved;
}

static void review_group(struct group *group)
{
    group->admits = false;
    if (group->removed) {
        if (group->terminated && !group->changed && !group->retention.pruning && !group->probe)
            group_free(group);
        return;
    }
    group_fit_children(group, (size_t)group->size);
    dispatch_review(group, INT64_MIN);
    retention_review(group);
}

/* Every timer is set anew after a round, so that none outlives its reason. */
static void plan_checks(struct scheduler *scheduler, const struct round *round)
{
    int64_t now = scheduler_now(scheduler);

    scheduler->check_at_ms = scheduler->round_at_ms = NEVER;
    if (scheduler->is_starved)
        scheduler_check_at(scheduler, now + STORE_RETRY_MS);
    if (round->stored && scheduler->next->reports.count > 0)
        scheduler_check_at(scheduler, now + REPORT_DELAY_MS);
    if (scheduler->has_news)
        scheduler_note_free_child(scheduler);
    shortage_review(scheduler);
    if (scheduler->starts_resume_at_ms > round->began_at_ms)
        scheduler_check_at(scheduler, scheduler->starts_resume_at_ms);
    else
        scheduler->starts_resume_at_ms = 0;
    for (struct group *group = scheduler->groups, *next; group; group = next) {
        next = group->hh.next;
        review_group(group);
    }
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
            request->stepped(request);
    }
    if (TAILQ_EMPTY(&postponed))
        return;
    TAILQ_CONCAT(&postponed, &scheduler->next->requests, link);
    TAILQ_CONCAT(&scheduler->next->requests, &postponed, link);
    scheduler_want_round(scheduler);
}

void scheduler_end_round(struct scheduler *scheduler)
{
    struct round *round = scheduler->current;

    scheduler->current = NULL;
    note_storage(scheduler, round);
    if (round->stored)
        take_answer(scheduler, round);
    else
        take_back(scheduler, round);
    if (scheduler->observer)
        scheduler->observer->jobs_changed(scheduler->observer->self, round);
    hand_back_requests(scheduler, round);
    plan_checks(scheduler, round);
    drain_advance(scheduler, round);
    round_clear(round);
}
