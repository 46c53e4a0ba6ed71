#include "scheduler/steering.h"

#include "scheduler/children.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"

#define PATIENCE_MS 10000

static const struct runner_port *port_of(const struct child *child)
{
    return &child->group->scheduler->ports.runners;
}

static bool runs_job(const struct child *child)
{
    return child_leads(child) && child->claim->kind == CLAIM_JOB;
}

static bool is_suspended(const struct child *child)
{
    return runs_job(child) && child->claim->status.is_suspended;
}

void steering_prepare(const struct scheduler *scheduler, struct amendment *amendment)
{
    const struct child *child;

    if (amendment->last_id || !amendment_steering(amendment).kind)
        return;
    LIST_FOREACH(child, &scheduler->children, link)
        if (runs_job(child) && !port_of(child)->takes_orders(child->runner))
            ranges_add(&amendment->unsteerable, child->claim->job, child->claim->job);
    ranges_merge(&amendment->unsteerable);
}

/* A job that has ended meanwhile counts against a request only if that named it. */
static void count_outcome(const struct job_order *order, enum steering_outcome outcome)
{
    struct amendment *amendment = order->amendment;
    struct runner_answers *answers = &amendment->answers;

    answers->unchanged += outcome != STEERED;
    if (outcome == STEERED || outcome == STEERING_NEEDLESS ||
        (outcome == STEERING_TOO_LATE && amendment->selector.ids.list.count == 0))
        return;
    if (answers->refused++ == 0)
        answers->first_refusal = (struct refusal){order->ticket.id, outcome};
}

/* The answer to one with serial 0 is awaited by nobody. */
static bool send_order(const struct child *child, struct steering steering, int64_t serial)
{
    return port_of(child)->steer(child->runner,
                                 &(struct order_message){child->claim->ticket, steering, serial});
}

static bool may_suspend(const struct group *group)
{
    return group_life(group) == LIFE_RUNNING;
}

void steering_send(struct scheduler *scheduler, const struct job_order *order)
{
    const struct steering steering = amendment_steering(order->amendment);
    struct group *group = group_by_id(scheduler, order->group);
    struct child *child = children_find_job(group, order->ticket.id);

    if (steering.kind == STEER_SUSPEND && !may_suspend(group)) {
        count_outcome(order, STEERING_SHUTTING_DOWN);
    } else if (!child || !ticket_equals(child->claim->ticket, order->ticket) ||
               !send_order(child, steering, ++scheduler->last_order)) {
        count_outcome(order, STEERING_TOO_LATE);
    } else {
        *ARRAY_ADD(scheduler->sent_orders) =
            (struct sent_order){*order, scheduler->last_order, child};
        order->amendment->answers.awaited++;
        order->amendment->answers.due_ms = scheduler_now(scheduler) + PATIENCE_MS;
    }
}

/* The last takes its place. */
static void close_order(struct scheduler *scheduler, size_t index, enum steering_outcome outcome)
{
    struct sent_order *sent = &scheduler->sent_orders.items[index];

    count_outcome(&sent->order, outcome);
    if (--sent->order.amendment->answers.awaited == 0)
        next_round_want(scheduler);
    *sent = scheduler->sent_orders.items[--scheduler->sent_orders.count];
}

bool steering_conclude(struct scheduler *scheduler, struct request *request)
{
    if (!request_changes_jobs(request))
        return true;
    struct amendment *amendment = amendment_of(request);

    if (amendment->answers.awaited && scheduler_now(scheduler) < amendment->answers.due_ms)
        return false;
    for (size_t i = scheduler->sent_orders.count; i-- > 0;)
        if (scheduler->sent_orders.items[i].order.amendment == amendment)
            close_order(scheduler, i, STEERING_UNANSWERED);
    amendment->changed -= amendment->answers.unchanged;
    amendment->refused += amendment->answers.refused;
    if (!amendment->refusal.job)
        amendment->refusal = amendment->answers.first_refusal;
    return true;
}

void steering_review(struct scheduler *scheduler)
{
    ARRAY_FOREACH(sent, scheduler->sent_orders)
        next_round_by(scheduler, sent->order.amendment->answers.due_ms);
}

static void continue_if_draining(const struct child *child)
{
    if (is_suspended(child) && !may_suspend(child->group))
        send_order(child, (struct steering){.kind = STEER_CONTINUE}, 0);
}

/* What a drain waits for, and when a running job must end, have changed. */
static void note_suspension(const struct child *child)
{
    struct scheduler *scheduler = child->group->scheduler;
    const struct observer *observer = scheduler->observer;

    if (observer && observer->suspension_changed)
        observer->suspension_changed(observer->self, child->claim);
    GROUPS_FOREACH(group, scheduler)
        group->drain.search_is_current = false;
    next_round_want(scheduler);
    continue_if_draining(child);
}

void steering_hear(struct child *child, const struct status_message *message)
{
    struct scheduler *scheduler = child->group->scheduler;
    bool was_suspended = is_suspended(child);

    if (runs_job(child) && ticket_equals(child->claim->ticket, message->ticket)) {
        child->claim->status = message->status;
        child->claim->limits.timeout_ms = message->status.timeout_ms;
    }
    if (is_suspended(child) != was_suspended)
        note_suspension(child);
    for (size_t i = scheduler->sent_orders.count; message->serial && i-- > 0;)
        if (scheduler->sent_orders.items[i].serial == message->serial)
            close_order(scheduler, i, (enum steering_outcome)message->outcome);
}

void steering_note_gone(struct child *child)
{
    struct scheduler *scheduler = child->group->scheduler;

    for (size_t i = scheduler->sent_orders.count; i-- > 0;)
        if (scheduler->sent_orders.items[i].child == child)
            close_order(scheduler, i, STEERING_TOO_LATE);
}

void steering_continue_all(struct group *group)
{
    for (size_t i = 0; i < children_count(group); i++)
        continue_if_draining(children_at(group, i));
}

void steering_list_suspended(const struct scheduler *scheduler, struct ranges *jobs)
{
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link)
        if (is_suspended(child))
            ranges_add(jobs, child->claim->job, child->claim->job);
    ranges_merge(jobs);
}
