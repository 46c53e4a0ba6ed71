#include "test_lib.h"

static void count_listener(struct eg_promise *promise, void *counter)
{
    (void)promise;
    count_task(counter);
}

TEST(completes_once)
{
    struct eg_promise *promise = eg_promise_new(NULL);
    assert_false(eg_promise_is_done(promise));
    assert_null(eg_promise_value(promise));
    assert_true(eg_promise_succeed(promise, state));
    assert_false(eg_promise_succeed(promise, NULL));
    assert_false(eg_promise_fail(promise, -EIO));
    assert_ptr_equal(eg_promise_value(promise), state);
    assert_int_equal(outcome(promise), 0);
}

TEST(keeps_errors_negative)
{
    static const int cases[][2] = {{-EIO, -EIO}, {EIO, -EIO}, {0, -EINVAL}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct eg_promise *promise = eg_promise_new(NULL);
        assert_true(eg_promise_fail(promise, cases[i][0]));
        assert_false(eg_promise_succeed(promise, state));
        assert_null(eg_promise_value(promise));
        assert_int_equal(outcome(promise), cases[i][1]);
    }
}

TEST(timed_wait_expires_no_sooner_than_asked)
{
    struct eg_promise *promise = eg_promise_new(NULL);
    assert_int_equal(eg_promise_await_for(promise, 0), -ETIMEDOUT);
    assert_int_equal(eg_promise_await_for(promise, INT64_MIN), -ETIMEDOUT);
    int64_t start = read_clock(CLOCK_MONOTONIC);
    assert_int_equal(eg_promise_await_for(promise, 20 * EG_MILLISECOND), -ETIMEDOUT);
    assert_true(read_clock(CLOCK_MONOTONIC) - start >= 20 * EG_MILLISECOND);
    eg_promise_succeed(promise, NULL);
    assert_int_equal(eg_promise_await_for(promise, 0), 0);
    eg_promise_unref(promise);
}

static char trace[8];

static void note(struct eg_promise *promise, void *letter)
{
    (void)promise;
    trace[strlen(trace)] = *(char *)letter;
}

static void add_another_then_note(struct eg_promise *promise, void *letter)
{
    assert_int_equal(eg_promise_listen(promise, note, "c"), 0);
    note(promise, letter);
}

TEST(listeners_run_in_order_whenever_added)
{
    struct eg_promise *promise = eg_promise_new(NULL);
    assert_int_equal(eg_promise_listen(promise, add_another_then_note, "a"), 0);
    assert_int_equal(eg_promise_listen(promise, note, "b"), 0);
    assert_string_equal(trace, "");
    eg_promise_succeed(promise, NULL);
    assert_string_equal(trace, "abc");
    assert_int_equal(eg_promise_listen(promise, note, "d"), 0);
    eg_promise_fail(promise, -EIO);
    assert_string_equal(trace, "abcd");
    eg_promise_unref(promise);
}

static void complete_next_and_drop(struct eg_promise *promise, void *next)
{
    eg_promise_unref(promise);
    eg_promise_succeed(next, NULL);
}

/* Completing the result completes `last` through that many links, which free themselves. */
static struct eg_promise *chain_to(struct eg_promise *last, int length)
{
    for (int i = 0; i < length; i++) {
        struct eg_promise *link = eg_promise_new(NULL);
        assert_int_equal(eg_promise_listen(link, complete_next_and_drop, last), 0);
        last = link;
    }
    return last;
}

TEST(long_chain_fits_on_the_stack)
{
    struct eg_promise *last = eg_promise_new(NULL);
    eg_promise_succeed(chain_to(last, 200000), NULL);
    assert_true(eg_promise_is_done(last));
    eg_promise_unref(last);
}

static void await_a_short_chain(struct eg_promise *promise, void *error)
{
    (void)promise;
    struct eg_promise *last = eg_promise_new(NULL);
    eg_promise_succeed(chain_to(last, 2), NULL);
    *(int *)error = eg_promise_await_for(last, 0);
    eg_promise_unref(last);
}

TEST(listener_can_await_what_it_completed_at_any_depth)
{
    for (int depth = 0; depth < 40; depth++) {
        int error = -1;
        struct eg_promise *last = eg_promise_new(NULL);
        assert_int_equal(eg_promise_listen(last, await_a_short_chain, &error), 0);
        eg_promise_succeed(chain_to(last, depth), NULL);
        assert_int_equal(error, 0);
        eg_promise_unref(last);
    }
}

TEST(abandoned_promise_runs_no_listener)
{
    atomic_int calls = 0;
    struct eg_promise *promise = eg_promise_new(NULL);
    assert_int_equal(eg_promise_listen(promise, count_listener, &calls), 0);
    eg_promise_unref(promise);
    assert_int_equal(calls, 0);
}

struct race {
    struct eg_promise *promises[2000];
    atomic_int wins;
    atomic_int calls;
};

static void *listen_and_complete(void *argument)
{
    struct race *race = argument;
    for (size_t i = 0; i < 2000; i++) {
        eg_promise_listen(race->promises[i], count_listener, &race->calls);
        race->wins += eg_promise_succeed(race->promises[i], NULL);
    }
    return NULL;
}

TEST(racing_threads_complete_and_notify_once)
{
    struct race race = {0};
    for (size_t i = 0; i < 2000; i++)
        race.promises[i] = eg_promise_new(NULL);
    run_threads(listen_and_complete, &race);
    assert_int_equal(race.wins, 2000);
    assert_int_equal(race.calls, 2000 * THREAD_COUNT);
    for (size_t i = 0; i < 2000; i++)
        eg_promise_unref(race.promises[i]);
}

static void *await_and_count(void *argument)
{
    struct race *race = argument;
    race->wins += eg_promise_await(race->promises[0]) == 0;
    return NULL;
}

TEST(completion_wakes_every_waiter)
{
    struct race race = {.promises = {eg_promise_new(NULL)}};
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, await_and_count, &race);
    assert_int_equal(eg_promise_await_for(race.promises[0], 20 * EG_MILLISECOND), -ETIMEDOUT);
    assert_int_equal(race.wins, 0);
    eg_promise_fail(race.promises[0], -EIO);
    join_threads(threads);
    assert_int_equal(race.wins, THREAD_COUNT);
    eg_promise_unref(race.promises[0]);
}
