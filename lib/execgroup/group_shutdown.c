/* How a group ends: the quiet period, shutdown, and counting the children out. */
#include "group_private.h"
#include "promise_private.h"
#include "shared_queue.h"

#include <errno.h>

bool eg_group_hold(struct eg_group *group)
{
    size_t holds = atomic_load(&group->holds);
    while (holds > 0)
        if (atomic_compare_exchange_weak(&group->holds, &holds, holds + 1))
            return true;
    return false;
}

/* True for the one caller that changed the state. */
static bool mark_shutdown(struct eg_group *group)
{
    uint32_t previous = atomic_exchange(&group->state, EG_GROUP_SHUTDOWN);
    if (previous == EG_GROUP_QUIETING)
        eg_futex_wake(&group->state);
    return previous != EG_GROUP_SHUTDOWN;
}

void eg_group_release(struct eg_group *group)
{
    if (atomic_fetch_sub(&group->holds, 1) > 1)
        return;
    mark_shutdown(group);
    eg_promise_complete(group->termination, atomic_load(&group->first_error), NULL);
}

static void on_child_terminated(struct eg_promise *termination, void *argument)
{
    struct eg_group *group = argument;
    int none = 0;
    atomic_compare_exchange_strong(&group->first_error, &none, eg_promise_error(termination));
    eg_group_release(group);
}

int eg_group_watch(struct eg_group *group, struct eg_executor *child)
{
    __atomic_store_n(&child->group, group, __ATOMIC_RELAXED);
    eg_group_hold(group);
    int error = eg_promise_listen(child->termination, on_child_terminated, group);
    if (error)
        eg_group_release(group);
    return error;
}

void eg_group_shut_children_down(struct eg_group *group)
{
    EG_READER reader = eg_roster_enter(&group->roster);
    for (size_t i = 0; i < reader.table->living; i++)
        eg_executor_shutdown(eg_table_child(reader.table, i));
}

void eg_group_shutdown(struct eg_group *group)
{
    if (!eg_group_hold(group))
        return;
    if (mark_shutdown(group))
        eg_group_shut_children_down(group);
    eg_group_release(group);
}

static int64_t minimum(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t child_idle_time(struct eg_executor *child)
{
    if (child->ops->idle_time)
        return child->ops->idle_time(child);
    return eg_executor_is_idle(child) ? EG_FOREVER : 0;
}

/* How long all the children have been idle together. */
static int64_t quiet_time(const struct eg_group *group)
{
    if (group->shared && !eg_task_queue_is_idle(&group->shared->queue))
        return 0;
    EG_READER reader = eg_roster_enter(&group->roster);
    int64_t quiet = EG_FOREVER;
    for (size_t i = 0; i < reader.table->living; i++)
        quiet = minimum(quiet, child_idle_time(eg_table_child(reader.table, i)));
    return quiet;
}

/* False if the group was shut down meanwhile. */
static bool sleep_while_quieting(struct eg_group *group, int64_t deadline)
{
    while (atomic_load(&group->state) == EG_GROUP_QUIETING)
        if (!eg_futex_wait(&group->state, EG_GROUP_QUIETING, deadline))
            return true;
    return false;
}

/* Sleeps until the earliest moment at which the period could be over, so that tasks pay nothing for
 * being watched. */
static void keep_time(void *argument)
{
    struct eg_group *group = argument;
    int64_t remaining = group->quiet_period;
    while (remaining > 0 && eg_now() < group->deadline) {
        int64_t next_look =
            eg_deadline_after(remaining < EG_MILLISECOND ? EG_MILLISECOND : remaining);
        if (!sleep_while_quieting(group, minimum(next_look, group->deadline)))
            return;
        remaining = group->quiet_period - quiet_time(group);
    }
    eg_group_shutdown(group);
}

static int begin_quiet_period(struct eg_group *group, int64_t quiet_period, int64_t timeout)
{
    group->quiet_period = quiet_period;
    group->deadline = eg_deadline_after(timeout);
    int error = 0;
    if (quiet_period > 0)
        error = eg_thread_start(&group->quiet_watcher, group->name, keep_time, group);
    if (quiet_period == 0 || error)
        eg_group_shutdown(group);
    return error;
}

int eg_group_shutdown_gracefully(struct eg_group *group, int64_t quiet_period, int64_t timeout)
{
    if (quiet_period < 0 || quiet_period > timeout)
        return -EINVAL;
    if (!eg_group_hold(group))
        return 0;
    uint32_t running = EG_GROUP_RUNNING;
    bool is_first = atomic_compare_exchange_strong(&group->state, &running, EG_GROUP_QUIETING);
    int error = is_first ? begin_quiet_period(group, quiet_period, timeout) : 0;
    eg_group_release(group);
    return error;
}

bool eg_group_is_shutting_down(const struct eg_group *group)
{
    return atomic_load(&group->state) != EG_GROUP_RUNNING;
}

bool eg_group_is_shutdown(const struct eg_group *group)
{
    return atomic_load(&group->state) == EG_GROUP_SHUTDOWN;
}

bool eg_group_is_terminated(const struct eg_group *group)
{
    return eg_promise_is_done(group->termination);
}

struct eg_promise *eg_group_termination(struct eg_group *group)
{
    return group->termination;
}

int eg_group_await(struct eg_group *group, int64_t timeout)
{
    return eg_promise_await_for(group->termination, timeout);
}
