#include "test_lib.h"

#define QUIET (30 * EG_MILLISECOND)

TEST(periods_are_checked)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    assert_int_equal(eg_group_shutdown_gracefully(group, -1, 1), -EINVAL);
    assert_int_equal(eg_group_shutdown_gracefully(group, 2, 1), -EINVAL);
    assert_false(eg_group_is_shutting_down(group));
    assert_int_equal(eg_group_shutdown_gracefully(group, 0, 0), 0);
    assert_true(eg_group_is_terminated(group));
    eg_group_free(group);
}

TEST(quiet_period_accepts_tasks_until_cut_short)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    atomic_int runs = 0;
    assert_int_equal(eg_group_shutdown_gracefully(group, AN_HOUR, EG_FOREVER), 0);
    assert_int_equal(eg_group_shutdown_gracefully(group, 0, 0), 0);
    assert_true(eg_group_is_shutting_down(group));
    assert_false(eg_group_is_shutdown(group));
    assert_int_equal(eg_group_execute(group, count_task, &runs), 0);
    assert_int_equal(eg_group_resize(group, 3), -ESHUTDOWN);
    eg_group_free(group);
    assert_int_equal(runs, 1);
}

TEST(one_busy_child_keeps_the_whole_group_open)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    struct eg_promise *gate = block(eg_group_child(group, 0));
    assert_int_equal(eg_group_shutdown_gracefully(group, QUIET, AN_HOUR), 0);
    assert_int_equal(eg_group_await(group, 3 * QUIET + QUIET / 2), -ETIMEDOUT);
    assert_int_equal(call_on(eg_group_child(group, 1), echo_call, NULL), 0);
    int64_t last_busy = read_clock(CLOCK_MONOTONIC);
    unblock(gate);
    assert_int_equal(eg_group_await(group, PATIENCE), 0);
    assert_true(read_clock(CLOCK_MONOTONIC) - last_busy >= QUIET);
    eg_group_free(group);
}

TEST(quiet_period_works_with_plain_children)
{
    int live = 0;
    struct eg_group *group = new_fake_group(2, &live);
    int64_t start = read_clock(CLOCK_MONOTONIC);
    assert_int_equal(eg_group_shutdown_gracefully(group, QUIET, AN_HOUR), 0);
    assert_int_equal(eg_group_await(group, PATIENCE), 0);
    assert_true(read_clock(CLOCK_MONOTONIC) - start >= QUIET);
    eg_group_free(group);
}

static void trickle(void *group)
{
    eg_group_execute(group, trickle, group);
}

TEST(timeout_holds_against_a_trickle)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 1});
    trickle(group);
    int64_t start = read_clock(CLOCK_MONOTONIC);
    assert_int_equal(eg_group_shutdown_gracefully(group, QUIET, 3 * QUIET), 0);
    assert_int_equal(eg_group_await(group, PATIENCE), 0);
    assert_true(read_clock(CLOCK_MONOTONIC) - start >= 3 * QUIET);
    assert_int_equal(eg_group_execute(group, trickle, group), -ESHUTDOWN);
    eg_group_free(group);
}

struct race {
    struct eg_group *group;
    int shut_down_at;
    atomic_int attempts;
    atomic_int accepted;
    atomic_int finished;
};

static void count_completion(struct eg_promise *promise, void *counter)
{
    (void)promise;
    count_task(counter);
}

static int offer(struct race *race, int attempt)
{
    if (attempt % 8)
        return eg_group_execute(race->group, count_task, &race->finished);
    struct eg_promise *promise;
    int64_t delay = attempt % 3 * (EG_MILLISECOND / 10);
    int error = eg_group_schedule(race->group, delay, echo_call, NULL, &promise);
    if (!error)
        eg_promise_listen(promise, count_completion, &race->finished);
    eg_promise_unref(promise);
    return error;
}

static void *offer_until_rejected(void *argument)
{
    struct race *race = argument;
    for (;;) {
        int attempt = race->attempts++;
        if (attempt == race->shut_down_at)
            eg_group_shutdown(race->group);
        int error = offer(race, attempt);
        if (error == -ESHUTDOWN)
            return NULL;
        race->accepted += error == 0;
    }
}

TEST(every_task_racing_with_shutdown_is_run_or_rejected)
{
    for (int round = 0; round < 100; round++) {
        struct race race = {
            .group = new_group(
                (struct eg_group_options){.size = 3, .thread.bound = round % 2 ? 500 : 0}),
            .shut_down_at = round * round,
        };
        run_threads(offer_until_rejected, &race);
        assert_int_equal(eg_group_await(race.group, PATIENCE), 0);
        assert_int_equal(race.finished, race.accepted);
        eg_group_free(race.group);
    }
}

static void shut_down_gracefully(void *group)
{
    eg_group_shutdown_gracefully(group, 1, 1);
}

static void shut_down(void *group)
{
    eg_group_shutdown(group);
}

TEST(group_can_be_freed_as_soon_as_another_thread_has_ended_it)
{
    struct eg_executor *other;
    assert_int_equal(eg_thread_executor_new(NULL, &other), 0);
    for (int round = 0; round < 200; round++) {
        struct eg_group *group = new_group((struct eg_group_options){.size = 3});
        atomic_int calls = 0;
        assert_int_equal(eg_promise_listen(eg_group_termination(group), count_completion, &calls),
                         0);
        struct eg_executor *caller = round % 4 < 2 ? other : eg_group_child(group, 0);
        assert_int_equal(
            eg_executor_execute(caller, round % 2 ? shut_down : shut_down_gracefully, group), 0);
        assert_int_equal(eg_group_await(group, PATIENCE), 0);
        eg_group_free(group);
        assert_int_equal(calls, 1);
    }
    eg_executor_free(other);
}
