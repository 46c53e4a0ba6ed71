#include "task_queue.h"
#include "thread.h"
#include "timer_heap.h"
#include "wait.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* This many tasks in a row suggest a stream. Its producer gets a head start, since reading on
     * its heels would take each cache line from it while it is still writing there. */
    SHORT_RUN = 3,
    HEAD_START_NANOSECONDS = 20000,
    /* After this many, spinning is worth another try whatever its record. */
    LONG_RUN = 64,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the writers apart. */
struct thread_executor {
    struct eg_executor base;
    struct eg_thread_executor_options options;
    char *name;

    /* Decides between starting and shutting down. */
    pthread_mutex_t start_lock;
    atomic_bool is_started;
    struct eg_thread thread;

    struct eg_task_queue queue;
    /* Counted only under a bound. */
    alignas(EG_CACHE_LINE) atomic_size_t waiting;

    /* Written by the executor's thread alone. */
    alignas(EG_CACHE_LINE) struct eg_timer_heap timers;
    struct eg_spinner spinner;
    _Atomic int64_t idle_since;
};

struct delayed_call {
    struct eg_timer timer;
    struct thread_executor *executor;
    struct eg_submission submission;
};

static struct thread_executor *from_base(struct eg_executor *executor)
{
    return (struct thread_executor *)executor;
}

static bool take_place(struct thread_executor *self)
{
    if (!self->options.bound)
        return true;
    size_t waiting = atomic_load(&self->waiting);
    while (waiting < self->options.bound)
        if (atomic_compare_exchange_weak(&self->waiting, &waiting, waiting + 1))
            return true;
    return false;
}

static void release_place(struct thread_executor *self)
{
    if (self->options.bound)
        atomic_fetch_sub(&self->waiting, 1);
}

/* The task that carries a delayed call to the executor's thread. */
static void add_timer(void *argument)
{
    struct delayed_call *delayed = argument;
    eg_timer_heap_add(&delayed->executor->timers, &delayed->timer);
}

static struct eg_submission take_first_timer(struct thread_executor *self)
{
    struct delayed_call *delayed = (struct delayed_call *)eg_timer_heap_take(&self->timers);
    struct eg_submission submission = delayed->submission;
    free(delayed);
    release_place(self);
    return submission;
}

static bool has_due_timer(const struct thread_executor *self)
{
    return self->timers.first && self->timers.first->deadline <= eg_now();
}

static bool run_due_timer(struct thread_executor *self)
{
    if (!has_due_timer(self))
        return false;
    struct eg_submission submission = take_first_timer(self);
    eg_submission_run(&submission);
    return true;
}

static bool run_queued_task(struct thread_executor *self)
{
    struct eg_queued_task next;
    if (!eg_task_queue_pop(&self->queue, &next))
        return false;
    if (next.task != add_timer)
        release_place(self);
    next.task(next.argument);
    return true;
}

static bool has_work(const void *argument)
{
    const struct thread_executor *self = argument;
    return eg_task_queue_is_ready(&self->queue) || has_due_timer(self);
}

/* Timers and queued tasks take turns, so that neither can starve the other. */
static bool run_turn(struct thread_executor *self)
{
    bool ran_timer = run_due_timer(self);
    return run_queued_task(self) || ran_timer;
}

static void run_until_idle(struct thread_executor *self)
{
    eg_task_queue_set_idle(&self->queue, false);
    size_t turns = 0;
    while (run_turn(self))
        turns++;
    if (turns >= LONG_RUN)
        self->spinner = (struct eg_spinner){0};
    self->spinner.head_start = turns >= SHORT_RUN ? HEAD_START_NANOSECONDS : 0;
    atomic_store_explicit(&self->idle_since, eg_now(), memory_order_relaxed);
    eg_task_queue_set_idle(&self->queue, true);
}

/* False once it is shut down and has nothing left to run. */
static bool await_work(struct thread_executor *self)
{
    if (!self->options.never_spins && eg_spin_until(&self->spinner, has_work, self))
        return true;
    while (!has_work(self)) {
        int64_t deadline = self->timers.first ? self->timers.first->deadline : EG_FOREVER;
        if (!eg_task_queue_sleep(&self->queue, deadline))
            return false;
    }
    return true;
}

static void cancel_timers(struct thread_executor *self)
{
    while (self->timers.first) {
        struct eg_promise *promise = take_first_timer(self).promise;
        eg_promise_fail(promise, -ECANCELED);
        eg_promise_unref(promise);
    }
}

static void run(void *argument)
{
    struct thread_executor *self = argument;
    struct eg_executor *outer = eg_executor_current();
    eg_executor_set_current(&self->base);
    while (await_work(self))
        run_until_idle(self);
    cancel_timers(self);
    /* The last use of `self`: a pool's thread is not joined before it is freed. */
    eg_promise_succeed(self->base.termination, NULL);
    eg_executor_set_current(outer);
}

static int request_thread(struct thread_executor *self)
{
    if (!self->options.thread_factory)
        return eg_thread_start(&self->thread, self->name, run, self);
    return self->options.thread_factory(&(struct eg_thread_request){
        .name = self->name,
        .run = run,
        .run_argument = self,
        .argument = self->options.thread_argument,
    });
}

static int start(struct thread_executor *self)
{
    int error = 0;
    pthread_mutex_lock(&self->start_lock);
    if (!atomic_load(&self->is_started)) {
        error = eg_executor_is_shutdown(&self->base) ? -ESHUTDOWN : request_thread(self);
        atomic_store(&self->is_started, error == 0);
    }
    pthread_mutex_unlock(&self->start_lock);
    return error;
}

static __attribute__((noinline)) int execute_with_checks(struct thread_executor *self,
                                                         eg_task *task, void *argument)
{
    int error = atomic_load(&self->is_started) ? 0 : start(self);
    if (error)
        return error;
    if (!take_place(self))
        return -ENOBUFS;
    error = eg_task_queue_push(&self->queue, task, argument);
    if (error)
        release_place(self);
    return error;
}

static int executor_execute(struct eg_executor *executor, eg_task *task, void *argument)
{
    struct thread_executor *self = from_base(executor);
    if (atomic_load(&self->is_started) && !self->options.bound)
        return eg_task_queue_push(&self->queue, task, argument);
    return execute_with_checks(self, task, argument);
}

static int executor_schedule(struct eg_executor *executor, int64_t delay,
                             const struct eg_submission *submission)
{
    struct delayed_call *delayed = malloc(sizeof *delayed);
    if (!delayed)
        return -ENOMEM;
    *delayed = (struct delayed_call){
        .timer.deadline = eg_deadline_after(delay),
        .executor = from_base(executor),
        .submission = *submission,
    };
    eg_promise_ref(submission->promise);
    int error = executor_execute(executor, add_timer, delayed);
    if (error) {
        eg_promise_unref(submission->promise);
        free(delayed);
    }
    return error;
}

static bool executor_is_idle(struct eg_executor *executor)
{
    return eg_task_queue_is_idle(&from_base(executor)->queue);
}

static int64_t executor_idle_time(struct eg_executor *executor)
{
    /* Read first, so that a task that begins meanwhile is not counted as idle time. */
    int64_t now = eg_now();
    int64_t since = executor_is_idle(executor) ? from_base(executor)->idle_since : now;
    return since < now ? now - since : 0;
}

static void executor_shutdown(struct eg_executor *executor)
{
    struct thread_executor *self = from_base(executor);
    pthread_mutex_lock(&self->start_lock);
    bool is_started = atomic_load(&self->is_started);
    pthread_mutex_unlock(&self->start_lock);
    if (is_started)
        eg_task_queue_close(&self->queue);
    else
        eg_promise_succeed(executor->termination, NULL);
}

static void release(struct thread_executor *self)
{
    eg_promise_unref(self->base.termination);
    pthread_mutex_destroy(&self->start_lock);
    free(self->name);
    free(self);
}

static void executor_destroy(struct eg_executor *executor)
{
    struct thread_executor *self = from_base(executor);
    eg_thread_join(&self->thread);
    eg_task_queue_destroy(&self->queue);
    release(self);
}

static const struct eg_executor_ops thread_executor_ops = {
    .is_idle = executor_is_idle,
    .shutdown = executor_shutdown,
    .destroy = executor_destroy,
    .execute = executor_execute,
    .schedule = executor_schedule,
    .idle_time = executor_idle_time,
};

int eg_thread_executor_new(const struct eg_thread_executor_options *options,
                           struct eg_executor **executor)
{
    *executor = NULL;
    struct thread_executor *self = aligned_alloc(alignof(struct thread_executor), sizeof *self);
    if (!self)
        return -ENOMEM;
    *self = (struct thread_executor){
        .base = {.ops = &thread_executor_ops, .termination = eg_promise_new(&self->base)},
        .options = options ? *options : (struct eg_thread_executor_options){0},
        .name = strdup(options && options->name ? options->name : "executor"),
        .start_lock = PTHREAD_MUTEX_INITIALIZER,
        .idle_since = eg_now(),
    };
    if (!self->base.termination || !self->name || eg_task_queue_init(&self->queue) != 0) {
        release(self);
        return -ENOMEM;
    }
    *executor = &self->base;
    return 0;
}
