/* Repeating calls, cancelling, and a promise of several promises. */
#include "test_lib.h"

#include <malloc.h>

#define PERIOD (2 * EG_MILLISECOND)

/* A child, a round-robin group, a sharing group and an ordered executor. */
static void on_each_kind(void (*check)(struct eg_group *group, struct eg_executor *executor))
{
    struct eg_group *plain = new_group((struct eg_group_options){.size = 2});
    struct eg_group *sharing = new_sharing_group(2);
    struct eg_executor *ordered;
    assert_int_equal(eg_ordered_executor_new(sharing, &ordered), 0);
    check(NULL, eg_group_child(plain, 0));
    check(plain, NULL);
    check(sharing, NULL);
    check(NULL, ordered);
    eg_executor_free(ordered);
    eg_group_free(plain);
    eg_group_free(sharing);
}

#define ON(verb, ...)                                                                              \
    (group ? eg_group_##verb(group, __VA_ARGS__) : eg_executor_##verb(executor, __VA_ARGS__))

struct runs {
    int count;
    int64_t began[5];
    int64_t ended[5];
};

static int run_five_times(void *argument, void **value)
{
    (void)value;
    struct runs *runs = argument;
    runs->began[runs->count] = read_clock(CLOCK_MONOTONIC);
    nanosleep(&(struct timespec){.tv_nsec = PERIOD / 2}, NULL);
    runs->ended[runs->count] = read_clock(CLOCK_MONOTONIC);
    return ++runs->count == 5 ? -EIO : 0;
}

static void check_periods(struct eg_group *group, struct eg_executor *executor)
{
    struct runs rate = {0}, delay = {0};
    struct eg_promise *first, *second;
    int64_t start = read_clock(CLOCK_MONOTONIC);
    assert_int_equal(ON(schedule_at_fixed_rate, 0, 0, echo_call, NULL, &first), -EINVAL);
    assert_int_equal(ON(schedule_at_fixed_rate, PERIOD, PERIOD, run_five_times, &rate, &first), 0);
    assert_int_equal(ON(schedule_with_fixed_delay, 0, PERIOD, run_five_times, &delay, &second), 0);
    assert_int_equal(outcome(first), -EIO);
    assert_int_equal(outcome(second), -EIO);
    for (int i = 1; i < 5; i++) {
        assert_true(rate.began[i] >= start + (i + 1) * PERIOD);
        assert_true(rate.began[i] >= rate.ended[i - 1]);
        assert_true(delay.began[i] >= delay.ended[i - 1] + PERIOD);
    }
}

TEST(calls_repeat_never_early_until_they_fail)
{
    on_each_kind(check_periods);
}

static int fail_unless_twenty(void *runs, void **value)
{
    (void)value;
    return *(atomic_int *)runs >= 20 ? 0 : -ETIME;
}

TEST(fixed_rate_makes_up_for_late_runs)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 1});
    struct eg_promise *gate = block(eg_group_child(group, 0)), *repeating, *check;
    atomic_int runs = 0, others = 0;
    assert_int_equal(
        eg_group_schedule_at_fixed_rate(group, 0, PERIOD, count_call, &runs, &repeating), 0);
    assert_int_equal(eg_promise_await_for(repeating, 20 * PERIOD), -ETIMEDOUT);
    /* Queued tasks and due timers take turns. */
    for (int i = 0; i < 100; i++)
        assert_int_equal(eg_group_execute(group, count_task, &others), 0);
    assert_int_equal(eg_group_submit(group, fail_unless_twenty, &runs, &check), 0);
    unblock(gate);
    assert_int_equal(outcome(check), 0);
    eg_group_free(group);
    assert_int_equal(outcome(repeating), -ECANCELED);
}

static void check_memory(struct eg_group *group, struct eg_executor *executor)
{
    static struct eg_promise *promises[5000];
    struct eg_load load;
    size_t before = mallinfo2().uordblks;
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(
            ON(schedule, AN_HOUR + (int64_t)test_random(AN_HOUR), echo_call, NULL, &promises[i]),
            0);
    assert_true(ON(load, NULL, &load) == 0 && load.delayed == 5000);
    for (size_t i = 0; i < 5000; i++) {
        struct eg_promise *promise = promises[i * 7 % 5000];
        assert_true(eg_promise_cancel(promise));
        assert_false(eg_promise_cancel(promise));
        assert_int_equal(outcome(promise), -ECANCELED);
    }
    assert_true(ON(load, NULL, &load) == 0 && load.delayed == 0);
    assert_true(mallinfo2().uordblks < before + 100000);
}

TEST(cancelled_timers_give_up_their_memory_at_once)
{
    on_each_kind(check_memory);
}

TEST(cancelled_calls_never_run_and_free_their_place_on_a_busy_child)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 1, .thread.bound = 1});
    struct eg_promise *gate = block(eg_group_child(group, 0)), *promise;
    atomic_int runs = 0;
    for (int delay = 3; delay >= 0; delay--) {
        assert_int_equal(eg_group_schedule(group, delay, count_call, &runs, &promise), 0);
        assert_true(eg_promise_cancel(promise));
        assert_int_equal(outcome(promise), -ECANCELED);
    }
    assert_false(eg_promise_cancel(eg_group_termination(group)));
    unblock(gate);
    eg_group_free(group);
    assert_int_equal(runs, 0);
}

TEST(delayed_call_that_has_run_frees_its_place)
{
    for (int shares = 0; shares < 2; shares++) {
        struct eg_group *group = new_group((struct eg_group_options){
            .size = 1,
            .chooser_factory = shares ? eg_chooser_shared_queue : NULL,
            .thread.bound = 1,
        });
        struct eg_promise *promise;
        for (int i = 0; i < 3; i++)
            assert_int_equal(
                eg_group_schedule(group, 1, echo_call, NULL, &promise) ?: outcome(promise), 0);
        eg_group_free(group);
    }
}

/* Fails unless a call that repeats, and no other, can cancel itself while it runs. */
static int cancel_self(void *argument, void **value)
{
    (void)value;
    struct eg_promise **promise = argument;
    return eg_promise_cancel(*promise) && !eg_promise_is_done(*promise) ? 0 : -EALREADY;
}

static void check_running(struct eg_group *group, struct eg_executor *executor)
{
    struct eg_promise *promise;
    assert_int_equal(ON(submit, cancel_self, &promise, &promise), 0);
    assert_int_equal(outcome(promise), -EALREADY);
    assert_int_equal(ON(schedule_with_fixed_delay, 0, AN_HOUR, cancel_self, &promise, &promise), 0);
    assert_int_equal(outcome(promise), -ECANCELED);
}

TEST(only_a_repeating_call_can_be_cancelled_once_begun)
{
    on_each_kind(check_running);
}

TEST(repeating_call_outlives_a_resize_but_not_a_graceful_shutdown)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 3});
    struct eg_promise *promise;
    atomic_int runs = 0;
    assert_int_equal(eg_group_schedule_at_fixed_rate(group, 0, PERIOD, count_call, &runs, &promise),
                     0);
    WAIT_UNTIL(runs >= 3);
    assert_int_equal(eg_group_resize(group, 1), 0);
    WAIT_UNTIL(eg_group_reap(group) == 0);
    int before = runs;
    WAIT_UNTIL(runs > before);
    assert_int_equal(eg_group_shutdown_gracefully(group, 10 * PERIOD, AN_HOUR), 0);
    assert_int_equal(eg_group_await(group, PATIENCE), 0);
    assert_int_equal(outcome(promise), -ECANCELED);
    eg_group_free(group);
}

TEST(promise_of_several_waits_for_all_and_has_the_first_error)
{
    struct eg_promise *parts[] = {eg_promise_new(NULL), eg_promise_new(NULL), eg_promise_new(NULL)};
    struct eg_promise *all;
    assert_int_equal(eg_promise_all(NULL, 0, &all) ?: outcome(all), 0);
    eg_promise_succeed(parts[0], NULL);
    assert_int_equal(eg_promise_all(parts, 1, &all) ?: outcome(all), 0);
    assert_int_equal(eg_promise_all((struct eg_promise *[]){parts[1], NULL}, 2, &all), -EINVAL);
    assert_int_equal(eg_promise_all(parts, 3, &all), 0);
    eg_promise_fail(parts[2], -EIO);
    assert_false(eg_promise_is_done(all));
    for (size_t i = 0; i < 3; i++)
        eg_promise_unref(parts[i]);
    assert_int_equal(outcome(all), -EIO);
}
