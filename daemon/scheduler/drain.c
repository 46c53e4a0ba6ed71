#include "scheduler/drain.h"

#include "log/log.h"
#include "scheduler/attempts.h"
#include "scheduler/children.h"
#include "scheduler/dispatch.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"
#include "scheduler/steering.h"

#define SEARCH_INTERVAL_MS 100
#define PHASES_SEARCHED                                                                            \
    (PHASE_BIT(PHASE_DEPENDENCY) | PHASE_BIT(PHASE_READY) | PHASE_BIT(PHASE_BACKOFF))

/* A drain with what it covers: one group or, with NULL, every one. */
struct scope {
    struct scheduler *scheduler;
    struct group *group;
    struct drain *drain;
};

#define SCOPE_FOREACH(each, scope)                                                                 \
    for (struct group * (each) = (scope).group ? (scope).group : (scope).scheduler->groups;        \
         (each); (each) = (scope).group ? NULL : (each)->hh.next)

enum activity {
    IDLE,
    BUSY,
    UNKNOWN,
};

static struct scope scope_of(struct scheduler *scheduler, struct group *group)
{
    return (struct scope){scheduler, group, group ? &group->drain : &scheduler->drain};
}

static void note_change(struct scope scope)
{
    if (scope.group)
        group_note_change(scope.group, NULL);
    else
        scope.scheduler->drain_changed = true;
    next_round_want(scope.scheduler);
}

static void move_to(struct scope scope, enum life life)
{
    enum life before = scope.drain->record->life;

    if (life <= before)
        return;
    scope.drain->record->life = life;
    note_change(scope);
    log_about(LOG_INFO, (struct log_subject){.group = scope.group ? scope.group->state.name : NULL},
              "%s", life_name(life));
    SCOPE_FOREACH(group, scope) {
        const struct drain *other = scope.group ? &scope.scheduler->drain : &group->drain;

        if (life > other->record->life && !group->state.removed)
            group_note_change(group, life_name(life));
    }
}

static void enforce_deadline(struct scope scope)
{
    struct drain *drain = scope.drain;

    if (drain->record->life == LIFE_RUNNING || drain->expired || drain->closing)
        return;
    if (scheduler_now(scope.scheduler) < drain->record->deadline_ms) {
        next_round_by(scope.scheduler, drain->record->deadline_ms);
        return;
    }
    drain->expired = true;
    move_to(scope, LIFE_SHUTDOWN);
    next_round_want(scope.scheduler);
    SCOPE_FOREACH(group, scope) {
        dispatch_withdraw(group);
        attempt_stop_on(children_for_hooks(group), STOP_DEADLINE);
        for (size_t i = 0; i < children_count(group); i++)
            attempt_stop_on(children_at(group, i), STOP_DEADLINE);
    }
}

void drain_enforce_deadlines(struct scheduler *scheduler)
{
    enforce_deadline(scope_of(scheduler, NULL));
    GROUPS_FOREACH(group, scheduler)
        enforce_deadline(scope_of(scheduler, group));
}

void drain_request(struct scheduler *scheduler, int64_t id, const struct shutdown_order *order)
{
    struct group *group = group_by_id(scheduler, id);
    struct scope scope = scope_of(scheduler, group);
    struct drain_record *record = scope.drain->record;

    if (record->life == LIFE_TERMINATED)
        return;
    if (record->life == LIFE_RUNNING)
        record->quiet_ms = order->quiet_ms == NEVER ? 0 : order->quiet_ms;
    else if (order->quiet_ms < record->quiet_ms)
        record->quiet_ms = order->quiet_ms;
    /* Steady time is rounded down, and a job is owed all of the timeout. */
    int64_t deadline = order->timeout_ms == NEVER
                           ? NEVER
                           : scheduler_now(scheduler) + order->timeout_ms + (order->timeout_ms > 0);
    if (deadline < record->deadline_ms) {
        record->deadline_ms = deadline;
        scope.drain->deadline_is_final = order->durable;
    }
    record->keep_queued |= order->keep_queued;
    scheduler->drain_is_durable |= order->durable && !group;
    note_change(scope);
    move_to(scope, record->quiet_ms > 0 ? LIFE_SHUTTING_DOWN : LIFE_SHUTDOWN);
    SCOPE_FOREACH(each, scope) {
        steering_continue_all(each);
        if (record->keep_queued)
            dispatch_withdraw(each);
    }
    enforce_deadline(scope);
}

static int64_t runnable_jobs(const struct group *group)
{
    return group->counts.jobs[PHASE_READY] + group->counts.jobs[PHASE_BACKOFF];
}

static bool is_any_suspended(const struct scheduler *scheduler)
{
    AUTO_RANGES struct ranges jobs = {0};

    steering_list_suspended(scheduler, &jobs);
    return jobs.list.count > 0;
}

/* Only a search can tell whether they will run. Ready jobs may need what a suspended one holds. */
static int64_t doubtful_jobs(const struct group *group)
{
    return group->counts.jobs[PHASE_DEPENDENCY] +
           (is_any_suspended(group->scheduler) ? runnable_jobs(group) : 0);
}

static bool is_busy(const struct group *group, const struct round *round)
{
    if (group->children.running > 0 || children_for_hooks(group)->claim)
        return true;
    /* Results that cannot be stored stay in their runners' journals for the next daemon. */
    if (round->stored && group->counts.jobs[PHASE_CLAIMED] + group->counts.jobs[PHASE_RUNNING] > 0)
        return true;
    if (group_is_closing(group))
        return false;
    if (round->has_deferred_work || (group->counts.hooks > 0 && round->stored && !round->starved))
        return true;
    return !group_obstacle(group) &&
           runnable_jobs(group) > (group->ready_never_fit ? group->counts.jobs[PHASE_READY] : 0) &&
           !is_any_suspended(group->scheduler);
}

/* Whether an otherwise idle group has jobs that others, in other groups, are going to release. */
static enum activity search_activity(struct group *group)
{
    const struct stuck_search *search = group->drain.search;

    group->drain.waits_elsewhere &= doubtful_jobs(group) > 0;
    if (group_obstacle(group) || doubtful_jobs(group) == 0)
        return IDLE;
    if (search && search->request.finished && !(group->drain.waits_elsewhere = search->found))
        return IDLE;
    if (!group->drain.waits_elsewhere || !group->drain.search_is_current) {
        group->drain.wants_search = true;
        next_round_by(group->scheduler, group->drain.search_at_ms);
    }
    return group->drain.waits_elsewhere ? BUSY : UNKNOWN;
}

void drain_send_search(struct group *group)
{
    struct scheduler *scheduler = group->scheduler;

    if (!group->drain.wants_search || group->drain.search ||
        scheduler_now(scheduler) < group->drain.search_at_ms)
        return;
    struct stuck_search *search = group->drain.search = xalloc(sizeof(*search));

    group->drain.search_is_current = true;
    search->request =
        (struct request){.kind = REQUEST_STUCK_SEARCH, .uid = EVERY_USER, .is_optional = true};
    search->selector = selector_of_user(EVERY_USER);
    search->selector.group = group->state.id;
    search->selector.phases = PHASES_SEARCHED;
    search->stuck_phases = PHASE_BIT(PHASE_HELD) | PHASE_BIT(PHASE_LATER);
    steering_list_suspended(scheduler, &search->stuck_jobs);
    status_ledger_of(scheduler, &search->stuck_jobs, &search->ledger);
    GROUPS_FOREACH(each, scheduler)
        if (group_obstacle(each))
            ledger_set_limit(&search->ledger, CAPACITY_CHILDREN, each->state.id, 0);
    next_round_add(scheduler, &search->request);
}

/* That nothing is left to wait for holds only in the round that found it. */
static void drop_answered_search(struct group *group)
{
    if (!group->drain.search || !request_is_over(&group->drain.search->request))
        return;
    stuck_search_free(group->drain.search);
    free(group->drain.search);
    group->drain.search = NULL;
    group->drain.wants_search = false;
    /* A search takes time in proportion to the jobs that wait. */
    group->drain.search_at_ms = scheduler_now(group->scheduler) + SEARCH_INTERVAL_MS +
                                phases_sum(group->counts.jobs, PHASES_SEARCHED) / 20;
}

static enum activity activity_of(struct scope scope, const struct round *round)
{
    SCOPE_FOREACH(group, scope)
        if (is_busy(group, round))
            return BUSY;
    return scope.group ? search_activity(scope.group) : IDLE;
}

static bool has_been_quiet(struct scope scope)
{
    struct drain *drain = scope.drain;
    int64_t now = scheduler_now(scope.scheduler);

    if (drain->idle_since_ms == NEVER)
        drain->idle_since_ms = now + 1;
    if (drain->record->life == LIFE_SHUTDOWN ||
        now >= drain->idle_since_ms + drain->record->quiet_ms)
        return true;
    next_round_by(scope.scheduler, drain->idle_since_ms + drain->record->quiet_ms);
    return false;
}

/* Whether a deadline left jobs queued that the drain would have run. */
static bool was_cut_off(const struct group *group)
{
    return (group->drain.expired || group->scheduler->drain.expired) && !group->drain.closing &&
           !group->state.paused && !group->state.drain.keep_queued &&
           !group->scheduler->drain_record.keep_queued &&
           (runnable_jobs(group) > 0 || group->drain.waits_elsewhere);
}

static void close_groups(struct scope scope)
{
    move_to(scope, LIFE_SHUTDOWN);
    SCOPE_FOREACH(group, scope) {
        if (was_cut_off(group)) {
            group->state.drain.cut_short = true;
            scope.scheduler->drain_record.cut_short |= scope.scheduler->drain.expired;
        }
        dispatch_withdraw(group);
        children_close(group);
    }
    scope.drain->closing = true;
    note_change(scope);
}

static bool has_terminated(struct scope scope)
{
    SCOPE_FOREACH(group, scope)
        if (!group->children.terminated)
            return false;
    return true;
}

static void advance(struct scope scope, const struct round *round)
{
    struct drain *drain = scope.drain;

    if (drain->record->life == LIFE_RUNNING || drain->record->life == LIFE_TERMINATED)
        return;
    enforce_deadline(scope);
    if (drain->closing) {
        if (has_terminated(scope))
            move_to(scope, LIFE_TERMINATED);
        return;
    }
    enum activity activity = activity_of(scope, round);
    if (activity == BUSY)
        drain->idle_since_ms = NEVER;
    else if (activity == IDLE && has_been_quiet(scope))
        close_groups(scope);
}

void drain_advance(struct scheduler *scheduler, const struct round *round)
{
    GROUPS_FOREACH(group, scheduler) {
        group->drain.search_is_current &=
            round->counts.count + round->groups.count == 0 &&
            !(group->drain.search && group->drain.search->request.problem.kind);
        advance(scope_of(scheduler, group), round);
        drop_answered_search(group);
    }
    advance(scope_of(scheduler, NULL), round);
    if (scheduler->drain_record.life == LIFE_TERMINATED)
        eg_promise_succeed(scheduler->termination, NULL);
}
