#include "test_lib.h"

#include <signal.h>
#include <sys/resource.h>

static struct eg_executor *new_executor(struct eg_thread_executor_options options)
{
    struct eg_executor *executor;
    assert_int_equal(eg_thread_executor_new(&options, &executor), 0);
    return executor;
}

enum {
    TASKS_EACH = 20000
};

/* A task's argument is its own cell of `ran_as`, where it notes its place in the running order. */
static struct {
    atomic_int producers;
    int runs;
    int ran_as[THREAD_COUNT][TASKS_EACH];
} order;

static void note_place(void *cell)
{
    *(int *)cell = ++order.runs;
}

static void *produce_in_order(void *executor)
{
    int *cells = order.ran_as[order.producers++];
    for (int i = 0; i < TASKS_EACH; i++)
        eg_executor_execute(executor, note_place, &cells[i]);
    return NULL;
}

TEST(runs_each_producers_tasks_once_and_in_order)
{
    struct eg_executor *executor;
    assert_int_equal(eg_thread_executor_new(NULL, &executor), 0);
    run_threads(produce_in_order, executor);
    eg_executor_free(executor);
    assert_int_equal(order.runs, THREAD_COUNT * TASKS_EACH);
    for (int producer = 0; producer < THREAD_COUNT; producer++)
        for (int i = 0; i < TASKS_EACH; i++)
            assert_true(order.ran_as[producer][i] > (i ? order.ran_as[producer][i - 1] : 0));
}

TEST(no_wake_up_is_lost)
{
    for (int never_spins = 0; never_spins <= 1; never_spins++) {
        struct eg_executor *executor =
            new_executor((struct eg_thread_executor_options){.never_spins = never_spins});
        for (int i = 0; i < 3000; i++) {
            struct eg_promise *promise;
            assert_int_equal(eg_executor_submit(executor, echo_call, state, &promise), 0);
            assert_int_equal(eg_promise_await_for(promise, PATIENCE), 0);
            assert_ptr_equal(eg_promise_value(promise), state);
            eg_promise_unref(promise);
        }
        eg_executor_free(executor);
    }
}

static int read_signal_mask(void *mask, void **value)
{
    (void)value;
    return -pthread_sigmask(SIG_BLOCK, NULL, mask);
}

TEST(thread_is_named_and_blocks_signals)
{
    struct eg_executor *executor =
        new_executor((struct eg_thread_executor_options){.name = "a-name-that-is-too-long"});
    char name[16];
    assert_int_equal(call_on(executor, read_thread_name, name), 0);
    assert_string_equal(name, "a-name-that-is-");
    sigset_t mask;
    assert_int_equal(call_on(executor, read_signal_mask, &mask), 0);
    assert_true(sigismember(&mask, SIGTERM) && sigismember(&mask, SIGCHLD));
    assert_int_equal(read_signal_mask(&mask, NULL), 0);
    assert_false(sigismember(&mask, SIGTERM));
    eg_executor_free(executor);
}

struct pool {
    struct eg_executor *thread;
    int requests;
};

static int refuse_once_then_lend(const struct eg_thread_request *request)
{
    struct pool *pool = request->argument;
    if (pool->requests++ == 0)
        return -EMFILE;
    return eg_executor_execute(pool->thread, request->run, request->run_argument);
}

TEST(borrows_a_thread_at_the_first_task_and_gives_it_back)
{
    struct pool pool = {.thread =
                            new_executor((struct eg_thread_executor_options){.name = "pool"})};
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){
        .thread_factory = refuse_once_then_lend, .thread_argument = &pool});
    assert_int_equal(pool.requests, 0);
    atomic_int runs = 0;
    assert_int_equal(eg_executor_execute(executor, count_task, &runs), -EMFILE);
    assert_int_equal(eg_executor_execute(executor, count_task, &runs), 0);
    char name[16];
    assert_int_equal(call_on(executor, read_thread_name, name), 0);
    assert_string_equal(name, "pool");
    eg_executor_free(executor);
    assert_int_equal(runs, 1);
    assert_int_equal(pool.requests, 2);
    assert_int_equal(call_on(pool.thread, echo_call, NULL), 0);
    eg_executor_free(pool.thread);
}

TEST(unused_executor_terminates_without_a_thread)
{
    struct pool pool = {0};
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){
        .thread_factory = refuse_once_then_lend, .thread_argument = &pool});
    assert_true(eg_executor_is_idle(executor));
    assert_false(eg_executor_is_shutdown(executor));
    eg_executor_shutdown(executor);
    assert_true(eg_executor_is_terminated(executor));
    assert_int_equal(eg_executor_execute(executor, count_task, NULL), -ESHUTDOWN);
    assert_int_equal(pool.requests, 0);
    eg_executor_free(executor);
}

TEST(bound_counts_waiting_and_delayed_tasks)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){.bound = 2});
    struct eg_promise *delayed;
    assert_int_equal(eg_executor_schedule(executor, AN_HOUR, echo_call, NULL, &delayed), 0);
    for (int round = 0; round < 3; round++) {
        struct eg_promise *gate = block(executor);
        struct eg_promise *accepted;
        struct eg_promise *rejected;
        assert_int_equal(eg_executor_submit(executor, echo_call, NULL, &accepted), 0);
        assert_int_equal(eg_executor_submit(executor, echo_call, NULL, &rejected), -ENOBUFS);
        assert_int_equal(eg_executor_schedule(executor, 1, echo_call, NULL, &rejected), -ENOBUFS);
        assert_null(rejected);
        unblock(gate);
        assert_int_equal(outcome(accepted), 0);
    }
    eg_executor_free(executor);
    assert_int_equal(outcome(delayed), -ECANCELED);
}

struct alarm {
    int64_t earliest;
    int64_t latest;
    int place;
    int *rung;
    struct eg_promise *promise;
};

static int ring(void *argument, void **value)
{
    (void)value;
    struct alarm *alarm = argument;
    alarm->place = ++*alarm->rung;
    return read_clock(CLOCK_MONOTONIC) < alarm->earliest ? -ETIME : 0;
}

TEST(delayed_calls_run_by_deadline_and_never_early)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){0});
    struct alarm alarms[200];
    int rung = 0;
    struct eg_promise *gate = block(executor);
    for (int i = 0; i < 200; i++) {
        int64_t delay = (1 + i * 37 % 50) * EG_MILLISECOND;
        alarms[i] = (struct alarm){.earliest = read_clock(CLOCK_MONOTONIC) + delay, .rung = &rung};
        assert_int_equal(
            eg_executor_schedule(executor, delay, ring, &alarms[i], &alarms[i].promise), 0);
        alarms[i].latest = read_clock(CLOCK_MONOTONIC) + delay;
    }
    unblock(gate);
    for (int i = 0; i < 200; i++)
        assert_int_equal(outcome(alarms[i].promise), 0);
    /* A call may be overtaken only by one handed over before it. */
    for (int i = 0; i < 200; i++)
        for (int j = i + 1; j < 200; j++)
            assert_true(alarms[i].latest >= alarms[j].earliest ||
                        alarms[i].place < alarms[j].place);
    eg_executor_free(executor);
}

static void resubmit_for_ever(void *executor)
{
    eg_executor_execute(executor, resubmit_for_ever, executor);
}

TEST(endless_tasks_starve_neither_timers_nor_shutdown)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){0});
    struct eg_promise *never;
    struct eg_promise *soon;
    resubmit_for_ever(executor);
    assert_int_equal(eg_executor_schedule(executor, EG_FOREVER, echo_call, NULL, &never), 0);
    assert_int_equal(eg_executor_schedule(executor, EG_MILLISECOND, echo_call, NULL, &soon), 0);
    assert_int_equal(outcome(soon), 0);
    eg_executor_free(executor);
    assert_int_equal(outcome(never), -ECANCELED);
}

static int await_own_call(void *executor, void **value)
{
    (void)value;
    struct eg_promise *promise;
    int error = eg_executor_submit(executor, echo_call, NULL, &promise);
    if (!error)
        error = eg_promise_await(promise);
    eg_promise_unref(promise);
    return error;
}

static int await_termination(void *executor, void **value)
{
    (void)value;
    return eg_executor_await(executor, EG_FOREVER);
}

TEST(waiting_on_oneself_is_an_error)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){0});
    struct eg_executor *other = new_executor((struct eg_thread_executor_options){0});
    assert_int_equal(call_on(executor, await_own_call, executor), -EDEADLK);
    assert_int_equal(call_on(executor, await_termination, executor), -EDEADLK);
    assert_int_equal(call_on(executor, await_own_call, other), 0);
    eg_executor_free(executor);
    eg_executor_free(other);
}

TEST(shutdown_finishes_the_backlog)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){0});
    struct eg_promise *gate = block(executor);
    assert_false(eg_executor_is_idle(executor));
    atomic_int runs = 0;
    for (int i = 0; i < 100000; i++)
        assert_int_equal(eg_executor_execute(executor, count_task, &runs), 0);
    eg_executor_shutdown(executor);
    assert_int_equal(eg_executor_execute(executor, count_task, &runs), -ESHUTDOWN);
    assert_int_equal(eg_executor_await(executor, EG_MILLISECOND), -ETIMEDOUT);
    unblock(gate);
    assert_int_equal(eg_executor_await(executor, PATIENCE), 0);
    assert_int_equal(runs, 100000);
    eg_executor_free(executor);
}

TEST(bad_arguments_are_refused)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){0});
    struct eg_promise *promise;
    assert_int_equal(eg_executor_execute(executor, NULL, NULL), -EINVAL);
    assert_int_equal(eg_executor_submit(executor, NULL, NULL, &promise), -EINVAL);
    assert_int_equal(eg_executor_schedule(executor, -1, echo_call, NULL, &promise), -EINVAL);
    eg_executor_free(executor);
}

struct usage {
    int64_t cpu_time;
    long sleeps;
};

static int read_usage(void *result, void **value)
{
    (void)value;
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    *(struct usage *)result = (struct usage){read_clock(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw};
    return 0;
}

TEST(idle_thread_neither_spins_nor_polls)
{
    struct eg_executor *executor = new_executor((struct eg_thread_executor_options){0});
    struct usage before;
    struct usage after;
    struct eg_promise *promise;
    assert_int_equal(call_on(executor, read_usage, &before), 0);
    assert_int_equal(eg_executor_await(executor, 150 * EG_MILLISECOND), -ETIMEDOUT);
    assert_int_equal(
        eg_executor_schedule(executor, 150 * EG_MILLISECOND, read_usage, &after, &promise), 0);
    assert_int_equal(outcome(promise), 0);
    assert_in_range(after.cpu_time - before.cpu_time, 0, 30 * EG_MILLISECOND);
    assert_in_range(after.sleeps - before.sleeps, 0, 20);
    eg_executor_free(executor);
}
