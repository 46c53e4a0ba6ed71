#include "thread_executor.h"
#include "promise_private.h"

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
    /* How long a spare executor is idle before it gives up its thread. */
    LINGER_NANOSECONDS = 20000000,
};

enum next_step {
    WORK,
    GIVE_UP_THREAD,
    TERMINATE,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the writers apart. */
struct thread_executor {
    struct eg_executor base;
    char *name;
    bool never_spins;
    int64_t created;
    struct eg_worker worker;
    alignas(EG_CACHE_LINE) struct eg_bound bound;

    alignas(EG_CACHE_LINE) struct eg_timers timers;
    struct eg_timer_list delayed;
    struct eg_member member;
    /* Written by the executor's thread alone. */
    struct eg_spinner spinner;
    _Atomic int64_t idle_since;
};

static struct thread_executor *from_base(struct eg_executor *executor)
{
    return (struct thread_executor *)executor;
}

static bool run_shared_task(struct thread_executor *self)
{
    struct eg_queued_task next;
    if (!self->member.shared || !eg_member_take(&self->member, &next))
        return false;
    next.task(next.argument);
    return true;
}

static bool run_due_timer(struct thread_executor *self)
{
    if (!eg_timers_are_due(&self->timers))
        return false;
    eg_timers_fire_first(&self->timers);
    return true;
}

static bool run_queued_task(struct thread_executor *self)
{
    struct eg_queued_task next;
    if (!eg_task_queue_pop(&self->worker.queue, &next))
        return false;
    eg_bound_release(&self->bound);
    next.task(next.argument);
    return true;
}

static bool has_work(const void *argument)
{
    const struct thread_executor *self = argument;
    return eg_task_queue_is_ready(&self->worker.queue) || eg_timers_are_due(&self->timers) ||
           (self->member.shared && eg_member_has_work(&self->member));
}

/* The sources take turns, so that none can starve another. The shared queue comes first: a task
 * there may be counting on this thread. */
static bool run_turn(struct thread_executor *self)
{
    bool has_run = run_shared_task(self);
    has_run |= run_due_timer(self);
    return run_queued_task(self) || has_run;
}

static void become_busy(struct thread_executor *self)
{
    const struct eg_shared_queue *shared = self->member.shared;
    eg_task_queue_set_idle(&self->worker.queue, false);
    eg_busy_clock_start(&self->worker.busy, eg_now());
    if (shared && shared->on_busy)
        shared->on_busy(shared->on_busy_argument);
}

static void become_idle(struct thread_executor *self)
{
    int64_t now = eg_now();
    eg_busy_clock_stop(&self->worker.busy, now);
    atomic_store_explicit(&self->idle_since, now, memory_order_relaxed);
    eg_task_queue_set_idle(&self->worker.queue, true);
}

static void run_until_idle(struct thread_executor *self)
{
    become_busy(self);
    size_t turns = 0;
    while (run_turn(self))
        turns++;
    if (turns >= LONG_RUN)
        self->spinner = (struct eg_spinner){0};
    self->spinner.head_start = turns >= SHORT_RUN ? HEAD_START_NANOSECONDS : 0;
    become_idle(self);
}

/* If this succeeds, another thread may serve or free the executor at once. */
static bool give_up_thread(struct thread_executor *self)
{
    pthread_mutex_lock(&self->worker.lock);
    bool is_needed =
        self->timers.has_any || (self->member.shared && self->member.state != EG_MEMBER_RESTING);
    bool has_stopped = !is_needed && eg_worker_stop(&self->worker);
    pthread_mutex_unlock(&self->worker.lock);
    return has_stopped;
}

static enum next_step sleep_once(struct thread_executor *self)
{
    int64_t deadline = self->timers.next_deadline;
    if (self->worker.is_spare && !self->timers.has_any) {
        deadline = self->idle_since + LINGER_NANOSECONDS;
        if (deadline <= eg_now() && give_up_thread(self))
            return GIVE_UP_THREAD;
    }
    bool is_open = eg_task_queue_sleep(&self->worker.queue, deadline);
    if (self->member.shared)
        eg_member_resume(&self->member);
    return is_open || has_work(self) ? WORK : TERMINATE;
}

static enum next_step await_work(struct thread_executor *self)
{
    if (!self->never_spins && !self->member.owes_a_look &&
        eg_spin_until(&self->spinner, has_work, self))
        return WORK;
    enum next_step step = WORK;
    while (step == WORK && !has_work(self))
        if (!self->member.shared || eg_member_rest(&self->member))
            step = sleep_once(self);
    return step;
}

static void run(void *argument)
{
    struct thread_executor *self = argument;
    struct eg_executor *outer = eg_executor_current();
    eg_executor_set_current(&self->base);
    if (self->member.shared)
        eg_member_resume(&self->member);
    enum next_step step;
    while ((step = await_work(self)) == WORK)
        run_until_idle(self);
    if (step == TERMINATE) {
        eg_timers_cancel_all(&self->timers);
        /* The last use of `self`: a pool's thread is not joined before it is freed. */
        eg_promise_succeed(self->base.termination, NULL);
    }
    eg_executor_set_current(outer);
}

static __attribute__((noinline)) int execute_under_bound(struct thread_executor *self,
                                                         eg_task *task, void *argument)
{
    if (!eg_bound_take(&self->bound))
        return -ENOBUFS;
    int error = eg_task_queue_push(&self->worker.queue, task, argument);
    if (error)
        eg_bound_release(&self->bound);
    return error;
}

static int executor_execute(struct eg_executor *executor, eg_task *task, void *argument)
{
    struct thread_executor *self = from_base(executor);
    if (self->bound.limit)
        return execute_under_bound(self, task, argument);
    return eg_task_queue_push(&self->worker.queue, task, argument);
}

static int executor_schedule(struct eg_executor *executor, int64_t delay,
                             const struct eg_submission *submission)
{
    return eg_timer_list_add(&from_base(executor)->delayed, delay, submission);
}

static bool executor_is_idle(struct eg_executor *executor)
{
    return eg_task_queue_is_idle(&from_base(executor)->worker.queue);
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
    /* The shared queue must not count on a member that has ended. */
    if (self->member.shared)
        eg_shared_queue_close(self->member.shared);
    if (!eg_worker_close(&self->worker))
        eg_promise_succeed(executor->termination, NULL);
}

static void release(struct thread_executor *self)
{
    eg_promise_unref(self->base.termination);
    free(self->name);
    free(self);
}

static void executor_destroy(struct eg_executor *executor)
{
    eg_worker_destroy(&from_base(executor)->worker);
    release(from_base(executor));
}

static const struct eg_executor_ops thread_executor_ops = {
    .is_idle = executor_is_idle,
    .shutdown = executor_shutdown,
    .destroy = executor_destroy,
    .execute = executor_execute,
    .schedule = executor_schedule,
    .idle_time = executor_idle_time,
};

static int populate(struct thread_executor *self, const struct eg_thread_executor_options *options)
{
    int64_t now = eg_now();
    *self = (struct thread_executor){
        .base = {.ops = &thread_executor_ops, .termination = eg_promise_new_termination(self)},
        .name = strdup(options->name ?: "executor"),
        .never_spins = options->never_spins,
        .created = now,
        .bound.limit = options->bound,
        .timers = {.worker = &self->worker, .next_deadline = EG_FOREVER},
        .delayed = {.timers = &self->timers, .bound = &self->bound},
        .member.worker = &self->worker,
        .idle_since = now,
    };
    if (!self->base.termination || !self->name)
        return -ENOMEM;
    struct eg_thread_request request = {self->name, run, self, options->thread_argument};
    return eg_worker_init(&self->worker, options->thread_factory, &request);
}

int eg_thread_executor_new(const struct eg_thread_executor_options *options,
                           struct eg_executor **executor)
{
    *executor = NULL;
    struct thread_executor *self = aligned_alloc(alignof(struct thread_executor), sizeof *self);
    if (!self)
        return -ENOMEM;
    int error = populate(self, options ?: &(struct eg_thread_executor_options){0});
    if (error)
        release(self);
    else
        *executor = &self->base;
    return error;
}

bool eg_thread_executor_restart(struct eg_executor *executor)
{
    if (!eg_promise_reset(executor->termination))
        return false;
    eg_worker_reopen(&from_base(executor)->worker);
    __atomic_store_n(&executor->is_shutdown, false, __ATOMIC_SEQ_CST);
    return true;
}

struct eg_worker *eg_thread_executor_worker(struct eg_executor *executor)
{
    return &from_base(executor)->worker;
}

struct eg_member *eg_thread_executor_member(struct eg_executor *executor)
{
    return &from_base(executor)->member;
}

struct eg_timers *eg_thread_executor_timers(struct eg_executor *executor)
{
    return &from_base(executor)->timers;
}

bool eg_thread_executor_add_load(struct eg_executor *executor, struct eg_load *load)
{
    if (executor->ops != &thread_executor_ops)
        return false;
    struct thread_executor *self = from_base(executor);
    load->pending += eg_task_queue_length(&self->worker.queue);
    load->delayed += self->delayed.count;
    load->running += eg_busy_clock_is_running(&self->worker.busy);
    load->threads += self->worker.has_thread && !eg_executor_is_terminated(executor);
    load->busy_time += eg_busy_clock_read(&self->worker.busy);
    load->age = eg_now() - self->created;
    return true;
}
