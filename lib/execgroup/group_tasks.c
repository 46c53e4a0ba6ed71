/* Handing tasks to a group's shared queue, or to the child that its chooser picks. */
#include "call.h"
#include "group_private.h"
#include "shared_queue.h"

#include <errno.h>

/* A task, a call or a call's next run, whichever is set. */
struct work {
    struct eg_queued_task queued;
    struct eg_call_request *request;
    struct eg_promise **promise;
    const struct eg_submission *submission;
    int64_t delay;
};

static inline struct eg_executor *choose(const struct eg_group *group, struct eg_table *table,
                                         const struct eg_hint *hint)
{
    size_t count = table->count;
    size_t index = (size_t)group->chooser->choose(group->chooser, table->children, count, hint);
    return index < count ? eg_table_child(table, index) : NULL;
}

struct eg_executor *eg_group_next(struct eg_group *group, const struct eg_hint *hint)
{
    EG_READER reader = eg_roster_enter(&group->roster);
    return choose(group, reader.table, hint);
}

static int offer_to_next(struct eg_group *group, const struct work *work)
{
    EG_READER reader = eg_roster_enter(&group->roster);
    struct eg_executor *child = choose(group, reader.table, NULL);
    /* A repeating call needs no child that is free now. */
    if (work->submission)
        return eg_call_schedule(child ?: eg_table_child(reader.table, 0), work->delay,
                                work->submission);
    if (!child)
        return -EBUSY;
    if (!work->request)
        return eg_executor_execute(child, work->queued.task, work->queued.argument);
    work->request->owner = child;
    return eg_call_start(child, work->request, work->promise);
}

/* Whether the error may only mean that a resize retired the child after it was chosen. */
static bool is_worth_retrying(const struct eg_group *group, int error, size_t retirements_before)
{
    return error == -ESHUTDOWN && retirements_before != group->roster.retirements;
}
static int hand_to_child(struct eg_group *group, const struct work *work)
{
    while (!eg_group_is_shutdown(group)) {
        size_t retirements = group->roster.retirements;
        int error = offer_to_next(group, work);
        if (!is_worth_retrying(group, error, retirements))
            return error;
    }
    return -ESHUTDOWN;
}

/* Kept apart, so that the usual way saves fewer registers. */
static __attribute__((noinline)) int execute_with_care(struct eg_group *group, eg_task *task,
                                                       void *argument)
{
    return hand_to_child(group, &(struct work){.queued = {task, argument}});
}

int eg_group_execute(struct eg_group *group, eg_task *task, void *argument)
{
    if (group->state == EG_GROUP_SHUTDOWN)
        return -ESHUTDOWN;
    if (group->shared)
        return task ? eg_shared_queue_push(group->shared, task, argument) : -EINVAL;
    if (group->roster.counts_readers)
        return execute_with_care(group, task, argument);
    size_t retirements = group->roster.retirements;
    int error = eg_executor_execute(choose(group, group->roster.table, NULL), task, argument);
    return is_worth_retrying(group, error, retirements) ? execute_with_care(group, task, argument)
                                                        : error;
}

static struct eg_group *group_of(struct eg_executor *executor)
{
    return EG_CONTAINER_OF(executor, struct eg_group, as_executor);
}

static int executor_execute(struct eg_executor *executor, eg_task *task, void *argument)
{
    return eg_group_execute(group_of(executor), task, argument);
}

static int executor_schedule(struct eg_executor *executor, int64_t delay,
                             const struct eg_submission *submission)
{
    struct eg_group *group = group_of(executor);
    if (group->shared)
        return eg_timer_list_add(&group->shared->delayed, delay, submission);
    return hand_to_child(group, &(struct work){.submission = submission, .delay = delay});
}

const struct eg_executor_ops eg_group_executor_ops = {
    .execute = executor_execute,
    .schedule = executor_schedule,
};

static int start_call(struct eg_group *group, struct eg_call_request *request,
                      struct eg_promise **promise)
{
    *promise = NULL;
    if (eg_group_is_shutdown(group))
        return -ESHUTDOWN;
    if (!group->shared && request->repetition == EG_ONCE)
        return hand_to_child(group, &(struct work){.request = request, .promise = promise});
    request->owner = eg_group_size(group) == 1 ? eg_group_child(group, 0) : NULL;
    request->outlives_child = !group->shared;
    return eg_call_start(&group->as_executor, request, promise);
}

int eg_group_submit(struct eg_group *group, eg_call *call, void *argument,
                    struct eg_promise **promise)
{
    return eg_group_schedule(group, 0, call, argument, promise);
}

int eg_group_schedule(struct eg_group *group, int64_t delay, eg_call *call, void *argument,
                      struct eg_promise **promise)
{
    struct eg_call_request request = {.call = call, .argument = argument, .delay = delay};
    return start_call(group, &request, promise);
}

int eg_group_schedule_at_fixed_rate(struct eg_group *group, int64_t delay, int64_t period,
                                    eg_call *call, void *argument, struct eg_promise **promise)
{
    struct eg_call_request request = {.call = call,
                                      .argument = argument,
                                      .delay = delay,
                                      .repetition = EG_FIXED_RATE,
                                      .period = period};
    return start_call(group, &request, promise);
}

int eg_group_schedule_with_fixed_delay(struct eg_group *group, int64_t delay, int64_t period,
                                       eg_call *call, void *argument, struct eg_promise **promise)
{
    struct eg_call_request request = {.call = call,
                                      .argument = argument,
                                      .delay = delay,
                                      .repetition = EG_FIXED_DELAY,
                                      .period = period};
    return start_call(group, &request, promise);
}
