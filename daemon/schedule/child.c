#include "schedule/child.h"

#include <errno.h>
#include <stdlib.h>

#include "schedule/dispatch.h"
#include "schedule/launch_spec.h"
#include "schedule/report.h"
#include "schedule/shortage.h"

static const struct runner_port *port_of(const struct child *child)
{
    return &child->group->scheduler->ports.runners;
}

static bool leads(const struct child *child)
{
    return child->claim && child->claim->ticket.child == child->index;
}

bool child_is_idle(const struct child *child)
{
    return !child->claim && !child->runner_leaves && !child->shut_down &&
           child->index < child->group->size;
}

/* Gives the child and its partners to a claim, or takes them back. */
static void occupy(struct child *child, struct claim *claim, bool gives)
{
    struct group *group = child->group;
    int64_t step = gives ? 1 : -1;

    child->claim = gives ? claim : NULL;
    if (child->index == QUEUE_HOOKS)
        return;
    group->occupied += step;
    group->running += step;
    group->scheduler->running += step;
    ARRAY_FOREACH(range, claim->partners.list) {
        for (int64_t partner = range->first; partner <= range->last; partner++) {
            group_child(group, (size_t)partner - 1)->claim = child->claim;
            group->occupied += step;
        }
    }
}

static void release(struct child *child)
{
    struct claim *claim = child->claim;

    occupy(child, claim, false);
    claim_free(claim);
}

bool child_find_partners(const struct child *leader, struct claim *claim)
{
    int32_t found = 1;

    for (size_t i = 0; found < claim->slots && i < group_child_count(leader->group); i++) {
        const struct child *child = group_child(leader->group, i);

        if (child != leader && child_is_idle(child)) {
            ranges_add(&claim->partners, child->index + 1, child->index + 1);
            found++;
        }
    }
    return found == claim->slots;
}

void child_replace_partners(struct child *child)
{
    struct claim *claim = child->claim;

    occupy(child, claim, false);
    child_find_partners(child, claim);
    occupy(child, claim, true);
}

static void on_catch_up(void *argument)
{
    const struct child *child = argument;

    dispatch_catch_up(child->group);
}

static void wake_followers(void *argument)
{
    const struct child *child = argument;
    const struct observer *observer = child->group->scheduler->observer;

    if (observer && child->claim)
        observer->output_changed(observer->self, child->claim->job);
}

static void end(struct child *child, const struct result *result)
{
    report_output_loss(child->group, child->claim, result->output_error);
    report_ended(child->group, child->claim, result);
    /* They then look in the round that stores the result, and not in the one after. */
    wake_followers(child);
    release(child);
}

static void on_ended(void *argument, const struct result *reported)
{
    struct child *child = argument;
    struct result result = *reported;
    bool may_stop_batch =
        child->claim->flags & JOB_COUNTS_FAILS && result_state(&result) != JOB_SUCCEEDED;

    if (!result.started_at_ms)
        result.started_at_ms = child->claim->started_at_ms;
    child->runner_leaves |= result.stop == STOP_RUNNER_LOST;
    end(child, &result);
    if (may_stop_batch)
        GROUPS_FOREACH(group, child->group->scheduler)
            dispatch_withdraw(group);
    dispatch_after_end(child, &result);
}

static void on_refused(void *argument, int error)
{
    struct child *child = argument;

    child->runner_leaves = true;
    report_withdrawn(child->group, child->claim);
    release(child);
    if (error != ESRCH) /* which says that this runner died, not that the next will */
        shortage_note(child->group->scheduler, error);
    dispatch_withdraw(child->group);
}

static void on_lingers(void *argument, const struct holders *holders)
{
    struct child *child = argument;

    if (child->claim)
        child->claim->holders = *holders;
}

static struct time_limits tell_time_limits(void *argument)
{
    const struct child *child = argument;
    int64_t ran_ms = child->group->scheduler->ports.wall_ms() - child->claim->started_at_ms;
    AUTO_LAUNCH_SPEC struct launch_spec spec = {0};

    launch_spec_write(&spec, child->group, child->claim);
    return (struct time_limits){spec.launch.timeout_ms && ran_ms > spec.launch.timeout_ms,
                                spec.launch.kill_grace_ms};
}

static void on_leaves(void *argument)
{
    struct child *child = argument;

    child->runner_leaves = true;
}

static void on_output_lost(void *argument, int error)
{
    struct child *child = argument;

    if (child->claim)
        report_output_loss(child->group, child->claim, error);
}

static void on_gone(void *argument)
{
    struct child *child = argument;
    struct scheduler *scheduler = child->group->scheduler;

    *ARRAY_ADD(scheduler->next->spent_runners) = child->runner;
    scheduler_want_round(scheduler);
    /* The other runners would use up the window by themselves, and leave this child idle. */
    if (child->runner_leaves)
        dispatch_withdraw(child->group);
    child->runner = NULL;
    child->runner_leaves = false;
    if (child->shut_down)
        eg_promise_succeed(child->executor.termination, NULL);
}

static const struct runner_events events = {
    .catch_up = on_catch_up,
    .ended = on_ended,
    .refused = on_refused,
    .lingers = on_lingers,
    .output_grew = wake_followers,
    .output_lost = on_output_lost,
    .time_limits = tell_time_limits,
    .leaves = on_leaves,
    .gone = on_gone,
};

static void begin(struct child *child, struct claim *claim, int64_t at_ms)
{
    claim->ticket.child = child->index;
    claim->started_at_ms = at_ms;
    occupy(child, claim, true);
    child->started++;
    report_started(child->group, claim);
}

void child_start(struct child *child, struct claim *claim)
{
    const struct runner_port *port = port_of(child);
    struct group *group = child->group;
    AUTO_LAUNCH_SPEC struct launch_spec spec = {0};

    begin(child, claim, group->scheduler->ports.wall_ms());
    if (!child->runner)
        child->runner = port->open(port->host, &events, child);
    launch_spec_write(&spec, group, claim);
    port->start(child->runner, &spec.launch, child->index == QUEUE_HOOKS ? NULL : group->board);
}

void child_move_on(struct child *child, const struct result *result, struct claim *claim)
{
    end(child, result);
    begin(child, claim, result->finished_at_ms);
    port_of(child)->follow(child->runner, claim->ticket);
}

void child_adopt(struct child *child, struct claim *claim, struct runner *runner)
{
    occupy(child, claim, true);
    child->runner = runner;
    port_of(child)->adopt(runner, &events, child);
    if (claim->flags & JOB_CANCEL_ASKED)
        child_stop(child, STOP_CANCEL);
}

void child_stop(struct child *child, enum stop_cause cause)
{
    if (leads(child))
        port_of(child)->stop(child->runner, cause);
}

void child_watch_output(struct child *child, int64_t bytes)
{
    port_of(child)->watch_output(child->runner, bytes);
}

static bool executor_is_idle(struct eg_executor *executor)
{
    return child_is_idle(CONTAINER_OF(executor, struct child, executor));
}

static void executor_shutdown(struct eg_executor *executor)
{
    struct child *child = CONTAINER_OF(executor, struct child, executor);

    child->shut_down = true;
    if (!child->runner)
        eg_promise_succeed(executor->termination, NULL);
    else if (!child->runner_leaves)
        port_of(child)->close(child->runner);
}

static void executor_destroy(struct eg_executor *executor)
{
    struct child *child = CONTAINER_OF(executor, struct child, executor);

    LIST_REMOVE(child, link);
    eg_promise_unref(executor->termination);
    free(child);
}

static struct eg_executor *make(struct group *group, int32_t index)
{
    static const struct eg_executor_ops ops = {
        .is_idle = executor_is_idle,
        .shutdown = executor_shutdown,
        .destroy = executor_destroy,
    };
    struct child *child = xalloc(sizeof(*child));

    child->executor = (struct eg_executor){.ops = &ops, .termination = eg_promise_new(NULL)};
    if (!child->executor.termination)
        abort();
    child->group = group;
    child->index = index;
    lane_init(&child->queue);
    LIST_INSERT_HEAD(&group->scheduler->children, child, link);
    return &child->executor;
}

int child_new(const struct eg_child_request *request, struct eg_executor **executor)
{
    *executor = make(request->argument, (int32_t)request->index);
    return 0;
}

int child_new_hook_child(const struct eg_child_request *request, struct eg_executor **executor)
{
    *executor = make(request->argument, QUEUE_HOOKS);
    return 0;
}

void children_abandon(struct scheduler *scheduler)
{
    for (struct child *child = LIST_FIRST(&scheduler->children), *next; child; child = next) {
        next = LIST_NEXT(child, link);
        if (leads(child))
            release(child);
        child->runner = NULL;
        if (child->shut_down)
            eg_promise_succeed(child->executor.termination, NULL);
    }
}
