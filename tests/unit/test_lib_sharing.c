/* Sharing groups, ordered executors, auto-scaling and the load that can be read. */
#include "test_lib.h"

#include <dirent.h>
#include <stdio.h>

struct crowd {
    atomic_int entered;
    struct eg_promise *opened;
};

static void join_crowd(void *argument)
{
    struct crowd *crowd = argument;
    crowd->entered++;
    eg_promise_await(crowd->opened);
}

static void gather(struct eg_group *group, struct crowd *crowd, int count)
{
    *crowd = (struct crowd){.opened = eg_promise_new(NULL)};
    for (int i = 0; i < count; i++)
        assert_int_equal(eg_group_execute(group, join_crowd, crowd), 0);
}

static void disperse(struct eg_group *group, struct crowd *crowd)
{
    eg_promise_succeed(crowd->opened, NULL);
    eg_group_free(group);
    eg_promise_unref(crowd->opened);
}

TEST(four_children_take_sixteen_tasks_and_the_load_shows_it)
{
    struct eg_group *group = new_sharing_group(4);
    struct crowd crowd;
    assert_true(load_of(group).utilisation == 0);
    gather(group, &crowd, 16);
    WAIT_UNTIL(crowd.entered == 4);
    struct eg_load load = load_of(group);
    assert_true(load.pending == 12 && load.running == 4 && load.threads == 4);
    WAIT_UNTIL(eg_group_load(group, &load, &load) == 0 && load.utilisation > 0.9);
    for (int i = 0; i < 2000; i++)
        assert_int_equal(eg_group_execute(group, join_crowd, &crowd), 0);
    assert_int_equal(load_of(group).pending, 2012);
    assert_int_equal(eg_group_resize(group, 6), 0);
    WAIT_UNTIL(crowd.entered == 6);
    disperse(group, &crowd);
    assert_int_equal(crowd.entered, 2016);
}

/* Round-robin would put all four long tasks on one child. */
TEST(long_tasks_among_short_ones_run_side_by_side)
{
    for (int round = 0; round < 50; round++) {
        struct eg_group *group = new_sharing_group(4);
        struct crowd crowd = {.opened = eg_promise_new(NULL)};
        atomic_int runs = 0;
        for (int i = 1; i <= 16; i++)
            assert_int_equal(i % 4 ? eg_group_execute(group, count_task, &runs)
                                   : eg_group_execute(group, join_crowd, &crowd),
                             0);
        WAIT_UNTIL(crowd.entered == 4 && runs == 12);
        disperse(group, &crowd);
    }
}

TEST(delayed_and_ordered_calls_go_to_whichever_child_is_free)
{
    struct eg_group *group = new_sharing_group(2);
    struct eg_executor *ordered;
    assert_int_equal(eg_ordered_executor_new(group, &ordered), 0);
    for (size_t i = 0; i < 4; i++) {
        struct eg_promise *gate = block(eg_group_child(group, i % 2)), *promise;
        char name[16];
        assert_int_equal(
            eg_group_schedule(group, 1000, echo_call, NULL, &promise) ?: outcome(promise), 0);
        assert_int_equal(call_on(ordered, read_thread_name, name), 0);
        assert_string_equal(name, i % 2 ? "group-0" : "group-1");
        unblock(gate);
    }
    eg_group_free(group);
    assert_int_equal(eg_executor_execute(ordered, count_task, NULL), -ESHUTDOWN);
    eg_executor_free(ordered);
}

TEST(shared_queue_keeps_its_bound)
{
    struct eg_group *group = new_group((struct eg_group_options){
        .size = 1, .chooser_factory = eg_chooser_shared_queue, .thread.bound = 1});
    struct crowd crowd;
    gather(group, &crowd, 1);
    WAIT_UNTIL(crowd.entered == 1);
    assert_int_equal(eg_group_execute(group, join_crowd, &crowd), 0);
    assert_int_equal(eg_group_execute(group, join_crowd, &crowd), -ENOBUFS);
    disperse(group, &crowd);
}

static struct eg_group_options scaling(size_t minimum, size_t maximum)
{
    static struct eg_scaling_options options = {.window = 2 * EG_MILLISECOND, .patience = 1};
    options.minimum = minimum;
    return (struct eg_group_options){
        .size = maximum, .chooser_factory = eg_chooser_auto_scaling, .chooser_argument = &options};
}

/* Those of a group with the default name. */
static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *entry; (entry = readdir(tasks));) {
        char path[300], name[16] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = fopen(path, "re");
        if (!file)
            continue;
        count += fgets(name, sizeof name, file) && strncmp(name, "group-", 6) == 0;
        fclose(file);
    }
    closedir(tasks);
    return count;
}

TEST(what_cannot_scale_or_keep_order_is_refused)
{
    struct eg_group *group;
    struct eg_executor *ordered;
    struct eg_group_options options = scaling(3, 2);
    assert_int_equal(eg_group_new(&options, &group), -EINVAL);
    options.chooser_argument = &(struct eg_scaling_options){.grow_above = 0.2, .shrink_below = 0.3};
    assert_int_equal(eg_group_new(&options, &group), -EINVAL);
    options.child_factory = make_fake_child;
    assert_int_equal(eg_group_new(&options, &group), -ENOTSUP);
    group = new_group((struct eg_group_options){.size = 1});
    assert_int_equal(eg_ordered_executor_new(group, &ordered), -ENOTSUP);
    eg_group_free(group);
}

TEST(children_that_never_started_do_not_count_as_threads)
{
    struct eg_group *group = new_group(scaling(2, 8));
    struct eg_load load = load_of(group);
    assert_true(load.threads == 0 && load.running == 0 && load.in_use == 2);
    assert_int_equal(call_on(eg_group_child(group, 0), echo_call, NULL), 0);
    /* The timer's thread goes too, so nothing wakes. */
    WAIT_UNTIL(load_of(group).in_use == 2 && count_threads() == 1);
    assert_int_equal(load_of(group).threads, 1);
    assert_int_equal(eg_group_resize(group, 1), -EINVAL);
    eg_group_free(group);
}

TEST(group_grows_from_no_thread_to_its_maximum_and_no_further_and_back)
{
    struct eg_group *group = new_group(scaling(0, 5));
    for (int round = 0; round < 3; round++) {
        struct crowd crowd;
        gather(group, &crowd, 20);
        WAIT_UNTIL(crowd.entered == 5);
        assert_int_equal(eg_group_await(group, 20 * EG_MILLISECOND), -ETIMEDOUT);
        struct eg_load load = load_of(group);
        assert_true(crowd.entered == 5 && load.threads == 5 && load.in_use == 5);
        eg_promise_succeed(crowd.opened, NULL);
        WAIT_UNTIL(load_of(group).in_use == 0 && load_of(group).threads == 0 &&
                   count_threads() == 0);
        assert_int_equal(crowd.entered, 20);
        eg_promise_unref(crowd.opened);
    }
    eg_group_free(group);
}

enum {
    RACERS = 64
};

/* Each child is handed work at its own moment around the 20 ms after which it gives up its thread.
 */
static void race_with_suspension(void (*hand)(struct eg_executor *child))
{
    struct eg_group *group = new_group(scaling(0, RACERS));
    for (int round = 0; round < 15; round++) {
        int64_t idle_at[RACERS];
        for (size_t i = 0; i < RACERS; i++) {
            assert_int_equal(call_on(eg_group_child(group, i), echo_call, NULL), 0);
            idle_at[i] = read_clock(CLOCK_MONOTONIC);
        }
        for (size_t i = 0; i < RACERS; i++) {
            int64_t at = idle_at[i] + 19900000 + (int64_t)test_random(200000);
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){at / EG_SECOND, at % EG_SECOND}, NULL);
            hand(eg_group_child(group, i));
        }
    }
    WAIT_UNTIL(load_of(group).threads == 0);
    for (size_t i = 0; i < RACERS; i++)
        assert_false(eg_executor_is_shutdown(eg_group_child(group, i)));
    eg_group_free(group);
}

static void hand_call(struct eg_executor *child)
{
    assert_int_equal(call_on(child, echo_call, NULL), 0);
}

static void hand_timer_and_cancel(struct eg_executor *child)
{
    struct eg_promise *promise;
    assert_int_equal(eg_executor_schedule(child, AN_HOUR, echo_call, NULL, &promise), 0);
    assert_true(eg_promise_cancel(promise));
    assert_int_equal(outcome(promise), -ECANCELED);
}

TEST(suspension_racing_with_execute_strands_no_task)
{
    race_with_suspension(hand_call);
}

TEST(suspension_racing_with_cancel_neither_ends_the_child_nor_keeps_its_thread)
{
    race_with_suspension(hand_timer_and_cancel);
}

/* A caller may rely on it to run the task itself, where waiting would deadlock. */
TEST(next_idle_shares_no_queue_and_rejects_when_all_are_busy)
{
    struct eg_group *group =
        new_group((struct eg_group_options){.size = 1, .chooser_factory = eg_chooser_next_idle});
    struct eg_promise *gate = block(eg_group_child(group, 0));
    atomic_int runs = 0;
    assert_int_equal(eg_group_execute(group, count_task, &runs), -EBUSY);
    unblock(gate);
    eg_group_free(group);
}

struct flood {
    struct eg_executor *ordered;
    atomic_int others;
};

static void resubmit_until_another_ran(void *argument)
{
    struct flood *flood = argument;
    if (!flood->others)
        eg_executor_execute(flood->ordered, resubmit_until_another_ran, flood);
}

TEST(busy_ordered_executor_lets_the_groups_tasks_run)
{
    struct eg_group *group = new_sharing_group(1);
    struct flood flood = {0};
    assert_int_equal(eg_ordered_executor_new(group, &flood.ordered), 0);
    assert_int_equal(eg_executor_execute(flood.ordered, resubmit_until_another_ran, &flood), 0);
    assert_int_equal(eg_group_execute(group, count_task, &flood.others), 0);
    WAIT_UNTIL(flood.others == 1);
    eg_executor_free(flood.ordered);
    eg_group_free(group);
}

TEST(tasks_that_wait_at_shutdown_get_every_child)
{
    struct eg_group_options options = scaling(0, 4);
    options.chooser_argument = &(struct eg_scaling_options){.window = AN_HOUR};
    struct eg_group *group = new_group(options);
    struct crowd crowd;
    gather(group, &crowd, 4);
    WAIT_UNTIL(crowd.entered == 1);
    assert_int_equal(load_of(group).pending, 3);
    eg_group_shutdown(group);
    WAIT_UNTIL(crowd.entered == 4);
    disperse(group, &crowd);
}

TEST(delayed_call_wakes_a_group_that_has_scaled_to_nothing)
{
    struct eg_group *group = new_group(scaling(0, 2));
    struct eg_promise *far, *near;
    assert_int_equal(eg_group_schedule(group, AN_HOUR, echo_call, NULL, &far), 0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(eg_group_schedule(group, EG_MILLISECOND, echo_call, NULL, &near), 0);
        assert_int_equal(outcome(near), 0);
        WAIT_UNTIL(load_of(group).threads == 0 && count_threads() == 1);
    }
    assert_true(eg_promise_cancel(far));
    eg_promise_unref(far);
    WAIT_UNTIL(count_threads() == 0);
    eg_group_free(group);
}
