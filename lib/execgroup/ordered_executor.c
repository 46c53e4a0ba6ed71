#include "ordered_executor.h"
#include "group_private.h"
#include "promise_private.h"
#include "shared_queue.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* After this long on a child, it lets the tasks that wait in the group go first. */
    TURN_NANOSECONDS = 100000
};

struct entry {
    struct eg_queued_task queued;
    STAILQ_ENTRY(entry) link;
};

struct ordered_executor {
    struct eg_executor base;
    struct eg_shared_queue *shared;
    struct eg_bound bound;
    struct eg_timer_list delayed;
    int64_t created;

    pthread_mutex_t lock;
    STAILQ_HEAD(, entry) entries;
    atomic_size_t count;
    struct eg_busy_clock busy;
    /* A turn waits in the shared queue, or is running. */
    atomic_bool has_turn;
    bool is_closed;
};

static struct ordered_executor *from_base(struct eg_executor *executor)
{
    return (struct ordered_executor *)executor;
}

/* Needs the lock, and releases it for the task. */
static void run_first(struct ordered_executor *self)
{
    struct entry *entry = STAILQ_FIRST(&self->entries);
    STAILQ_REMOVE_HEAD(&self->entries, link);
    self->count--;
    eg_bound_release(&self->bound);
    pthread_mutex_unlock(&self->lock);
    entry->queued.task(entry->queued.argument);
    free(entry);
    pthread_mutex_lock(&self->lock);
}

static eg_task take_turn;

/* Needs the lock. If the group takes no more tasks, the present turn has to finish the work. */
static bool pass_turn(struct ordered_executor *self)
{
    return eg_shared_queue_push_accepted(self->shared, take_turn, self) == 0;
}

/* Needs the lock. */
static void run_for_a_while(struct ordered_executor *self)
{
    int64_t start = eg_now();
    eg_busy_clock_start(&self->busy, start);
    do
        run_first(self);
    while (self->count > 0 && (eg_now() - start < TURN_NANOSECONDS || !pass_turn(self)));
    eg_busy_clock_stop(&self->busy, eg_now());
}

static void take_turn(void *argument)
{
    struct ordered_executor *self = argument;
    struct eg_executor *child = eg_executor_current();
    eg_executor_set_current(&self->base);
    pthread_mutex_lock(&self->lock);
    run_for_a_while(self);
    self->has_turn = self->count > 0;
    bool has_ended = self->is_closed && !self->has_turn;
    pthread_mutex_unlock(&self->lock);
    eg_executor_set_current(child);
    if (has_ended)
        eg_promise_succeed(self->base.termination, NULL);
}

/* Needs the lock. */
static int obtain_turn(struct ordered_executor *self)
{
    if (self->is_closed || eg_task_queue_is_closed(&self->shared->queue))
        return -ESHUTDOWN;
    int error = self->has_turn ? 0 : eg_shared_queue_push_accepted(self->shared, take_turn, self);
    if (!error)
        self->has_turn = true;
    return error;
}

/* The task has its place under the bound. */
static int append(struct ordered_executor *self, eg_task *task, void *argument)
{
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return -ENOMEM;
    entry->queued = (struct eg_queued_task){task, argument};
    pthread_mutex_lock(&self->lock);
    int error = obtain_turn(self);
    if (!error) {
        STAILQ_INSERT_TAIL(&self->entries, entry, link);
        self->count++;
    }
    pthread_mutex_unlock(&self->lock);
    if (error)
        free(entry);
    return error;
}

static int deliver(struct eg_timer_list *list, eg_task *task, void *argument)
{
    return append(EG_CONTAINER_OF(list, struct ordered_executor, delayed), task, argument);
}

static int executor_execute(struct eg_executor *executor, eg_task *task, void *argument)
{
    struct ordered_executor *self = from_base(executor);
    if (!eg_bound_take(&self->bound))
        return -ENOBUFS;
    int error = append(self, task, argument);
    if (error)
        eg_bound_release(&self->bound);
    return error;
}

static int executor_schedule(struct eg_executor *executor, int64_t delay,
                             const struct eg_submission *submission)
{
    return eg_timer_list_add(&from_base(executor)->delayed, delay, submission);
}

static bool executor_is_idle(struct eg_executor *executor)
{
    return !from_base(executor)->has_turn;
}

static void executor_shutdown(struct eg_executor *executor)
{
    struct ordered_executor *self = from_base(executor);
    eg_timer_list_close(&self->delayed);
    pthread_mutex_lock(&self->lock);
    self->is_closed = true;
    bool has_ended = !self->has_turn;
    pthread_mutex_unlock(&self->lock);
    if (has_ended)
        eg_promise_succeed(executor->termination, NULL);
}

static void executor_destroy(struct eg_executor *executor)
{
    struct ordered_executor *self = from_base(executor);
    eg_shared_queue_unref(self->shared);
    eg_promise_unref(executor->termination);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const struct eg_executor_ops ordered_executor_ops = {
    .is_idle = executor_is_idle,
    .shutdown = executor_shutdown,
    .destroy = executor_destroy,
    .execute = executor_execute,
    .schedule = executor_schedule,
};

static void populate(struct ordered_executor *self, struct eg_group *group)
{
    struct eg_shared_queue *shared = group->shared;
    *self = (struct ordered_executor){
        .base = {.ops = &ordered_executor_ops,
                 .termination = eg_promise_new_termination(self),
                 .group = group},
        .shared = shared,
        .bound.limit = shared->bound.limit,
        .delayed = {.timers = shared->delayed.timers, .bound = &self->bound, .deliver = deliver},
        .created = eg_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .entries = STAILQ_HEAD_INITIALIZER(self->entries),
    };
    shared->references++;
}

int eg_ordered_executor_new(struct eg_group *group, struct eg_executor **executor)
{
    *executor = NULL;
    if (!group->shared)
        return -ENOTSUP;
    struct ordered_executor *self = malloc(sizeof *self);
    if (!self)
        return -ENOMEM;
    populate(self, group);
    if (!self->base.termination) {
        executor_destroy(&self->base);
        return -ENOMEM;
    }
    *executor = &self->base;
    return 0;
}

bool eg_ordered_executor_add_load(struct eg_executor *executor, struct eg_load *load)
{
    if (executor->ops != &ordered_executor_ops)
        return false;
    struct ordered_executor *self = from_base(executor);
    load->pending += self->count;
    load->delayed += self->delayed.count;
    load->running += eg_busy_clock_is_running(&self->busy);
    load->busy_time += eg_busy_clock_read(&self->busy);
    load->age = eg_now() - self->created;
    return true;
}
