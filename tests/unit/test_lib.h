/* What the library's tests share. cmocka's assertions are for the main thread only. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <execgroup/group.h>

#include "tests/support/test.h"

#define PATIENCE (60 * EG_SECOND)
#define AN_HOUR (3600 * EG_SECOND)

enum {
    THREAD_COUNT = 8
};

static inline int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * EG_SECOND + time.tv_nsec;
}

static inline void start_threads(pthread_t *threads, void *(*run)(void *), void *argument)
{
    for (size_t i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, argument), 0);
}

static inline void join_threads(const pthread_t *threads)
{
    for (size_t i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

static inline void run_threads(void *(*run)(void *), void *argument)
{
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, run, argument);
    join_threads(threads);
}

/* Awaits and drops the promise, and returns its error. */
static inline int outcome(struct eg_promise *promise)
{
    assert_int_equal(eg_promise_await_for(promise, PATIENCE), 0);
    int error = eg_promise_error(promise);
    eg_promise_unref(promise);
    return error;
}

static inline int call_on(struct eg_executor *executor, eg_call *call, void *argument)
{
    struct eg_promise *promise;
    assert_int_equal(eg_executor_submit(executor, call, argument, &promise), 0);
    return outcome(promise);
}

static inline void count_task(void *counter)
{
    atomic_fetch_add((atomic_int *)counter, 1);
}

static inline int echo_call(void *argument, void **value)
{
    *value = argument;
    return 0;
}

/* `name` has room for 16 bytes. */
static inline int read_thread_name(void *name, void **value)
{
    (void)value;
    return -pthread_getname_np(pthread_self(), name, 16);
}

/* Keeps an executor busy until it is opened. */
struct gate {
    struct eg_promise *entered;
    struct eg_promise *opened;
};

static inline void wait_at_gate(void *argument)
{
    struct gate gate = *(struct gate *)argument;
    eg_promise_succeed(gate.entered, NULL);
    eg_promise_await(gate.opened);
    eg_promise_unref(gate.opened);
}

static inline struct eg_promise *block(struct eg_executor *executor)
{
    struct gate gate = {eg_promise_new(NULL), eg_promise_new(NULL)};
    eg_promise_ref(gate.opened);
    assert_int_equal(eg_executor_execute(executor, wait_at_gate, &gate), 0);
    assert_int_equal(outcome(gate.entered), 0);
    return gate.opened;
}

static inline void unblock(struct eg_promise *opened)
{
    eg_promise_succeed(opened, NULL);
    eg_promise_unref(opened);
}

/* A child like the daemon's: no thread, and only the required operations. */
struct fake_child {
    struct eg_executor base;
    /* A busy one stays alive after shutdown, until the test completes its promise. */
    bool is_busy;
    int shutdowns;
    int *live_count;
};

static inline bool fake_is_idle(struct eg_executor *executor)
{
    return !((struct fake_child *)executor)->is_busy;
}

static inline void fake_shutdown(struct eg_executor *executor)
{
    ((struct fake_child *)executor)->shutdowns++;
    if (fake_is_idle(executor))
        eg_promise_succeed(executor->termination, NULL);
}

static inline void fake_destroy(struct eg_executor *executor)
{
    --*((struct fake_child *)executor)->live_count;
    eg_promise_unref(executor->termination);
    free(executor);
}

/* The factory's argument is an int that counts the children not yet destroyed. */
static inline int make_fake_child(const struct eg_child_request *request,
                                  struct eg_executor **child)
{
    static const struct eg_executor_ops ops = {
        .is_idle = fake_is_idle, .shutdown = fake_shutdown, .destroy = fake_destroy};
    struct fake_child *fake = malloc(sizeof *fake);
    assert_non_null(fake);
    *fake = (struct fake_child){
        .base = {.ops = &ops, .termination = eg_promise_new(NULL)},
        .live_count = request->argument,
    };
    ++*fake->live_count;
    *child = &fake->base;
    return 0;
}

static inline int make_thread_child(const struct eg_child_request *request,
                                    struct eg_executor **child)
{
    return eg_thread_executor_new(request->thread, child);
}

static inline struct fake_child *fake_at(const struct eg_group *group, size_t index)
{
    return (struct fake_child *)eg_group_child(group, index);
}

static inline struct eg_group *new_group(struct eg_group_options options)
{
    struct eg_group *group;
    assert_int_equal(eg_group_new(&options, &group), 0);
    return group;
}

static inline struct eg_group *new_fake_group(size_t size, int *live_count)
{
    return new_group((struct eg_group_options){
        .size = size,
        .child_factory = make_fake_child,
        .child_argument = live_count,
        .chooser_factory = eg_chooser_next_idle,
    });
}

static inline struct eg_group *new_sharing_group(size_t size)
{
    return new_group(
        (struct eg_group_options){.size = size, .chooser_factory = eg_chooser_shared_queue});
}

static inline struct eg_load load_of(struct eg_group *group)
{
    struct eg_load load;
    assert_int_equal(eg_group_load(group, NULL, &load), 0);
    return load;
}

#define WAIT_UNTIL(condition)                                                                      \
    for (int64_t limit = read_clock(CLOCK_MONOTONIC) + PATIENCE; !(condition);                     \
         nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL))                                   \
    assert_true(read_clock(CLOCK_MONOTONIC) < limit)

static inline int count_call(void *counter, void **value)
{
    (void)value;
    count_task(counter);
    return 0;
}
