/* What a resize does to the library's own children, and to the calls that they hold. */
#include "test_lib.h"

#include "common/memory.h"

#include <malloc.h>

static eg_chooser_factory *const unshared[] = {eg_chooser_round_robin, eg_chooser_key_hash,
                                               eg_chooser_next_idle};

static void work_until_shutdown(void *argument)
{
    (void)argument;
    while (!eg_executor_is_shutdown(eg_executor_current()))
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

TEST(retired_child_is_shut_down_and_terminates_before_its_group)
{
    for (size_t i = 0; i < LENGTH(unshared); i++) {
        struct eg_group *group =
            new_group((struct eg_group_options){.size = 2, .chooser_factory = unshared[i]});
        struct eg_executor *child = eg_group_child(group, 1);
        struct eg_promise *termination = eg_promise_ref(child->termination), *delayed;
        assert_int_equal(eg_executor_schedule(child, AN_HOUR, echo_call, NULL, &delayed), 0);
        assert_int_equal(eg_executor_execute(child, work_until_shutdown, NULL), 0);
        assert_int_equal(eg_group_resize(group, 1), 0);
        assert_int_equal(outcome(delayed), -ECANCELED);
        WAIT_UNTIL(eg_group_reap(group) == 0);
        assert_int_equal(eg_group_resize(group, 2), 0);
        assert_true(eg_promise_is_done(termination));
        assert_int_equal(outcome(termination), 0);
        assert_false(eg_group_is_shutting_down(group));
        eg_group_free(group);
    }
}

TEST(new_child_does_not_wait_for_the_retired_one_at_its_index)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    struct eg_promise *gate = block(eg_group_child(group, 1));
    char name[16];
    assert_int_equal(eg_group_resize(group, 1) ?: eg_group_resize(group, 2), 0);
    assert_int_equal(call_on(eg_group_child(group, 1), read_thread_name, name), 0);
    assert_string_equal(name, "group-1");
    assert_int_equal(eg_group_reap(group), 1);
    assert_int_equal(load_of(group).threads, 2);
    eg_group_shutdown(group);
    assert_int_equal(eg_group_await(group, 10 * EG_MILLISECOND), -ETIMEDOUT);
    unblock(gate);
    eg_group_free(group);
}

TEST(restarted_child_counts_for_the_groups_termination)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    struct eg_executor *child = eg_group_child(group, 1);
    assert_int_equal(eg_group_resize(group, 1) ?: eg_group_resize(group, 2), 0);
    assert_ptr_equal(eg_group_child(group, 1), child);
    struct eg_promise *gate = block(child);
    eg_group_shutdown(group);
    assert_false(eg_group_is_terminated(group));
    unblock(gate);
    eg_group_free(group);
}

static void resize_often(struct eg_group *group, int times)
{
    for (int i = 0; i < times; i++) {
        assert_int_equal(eg_group_resize(group, 1) ?: eg_group_resize(group, 4), 0);
        assert_false(eg_executor_is_shutdown(eg_group_child(group, 3)));
    }
}

TEST(resizing_again_and_again_takes_no_more_memory)
{
    static eg_chooser_factory *const choosers[] = {eg_chooser_round_robin, eg_chooser_next_idle,
                                                   eg_chooser_shared_queue};
    for (size_t i = 0; i < LENGTH(choosers); i++) {
        struct eg_group *group =
            new_group((struct eg_group_options){.size = 1, .chooser_factory = choosers[i]});
        resize_often(group, 10);
        size_t before = mallinfo2().uordblks;
        resize_often(group, 5000);
        assert_true(mallinfo2().uordblks < before + 10000);
        eg_group_free(group);
    }
}

static void check_repeating_calls_survive(struct eg_group_options options)
{
    struct eg_group *group = new_group(options);
    struct eg_promise *promises[3];
    for (size_t i = 0; i < LENGTH(promises); i++)
        assert_int_equal(
            eg_group_schedule_at_fixed_rate(group, AN_HOUR, 1, echo_call, NULL, &promises[i]), 0);
    assert_int_equal(eg_group_resize(group, 1), 0);
    WAIT_UNTIL(eg_group_reap(group) == 0);
    assert_int_equal(load_of(group).delayed, 3);
    for (size_t i = 0; i < LENGTH(promises); i++) {
        assert_true(eg_promise_cancel(promises[i]));
        assert_int_equal(outcome(promises[i]), -ECANCELED);
    }
    assert_int_equal(load_of(group).delayed, 0);
    eg_group_free(group);
}

TEST(groups_repeating_calls_move_off_a_retired_child)
{
    check_repeating_calls_survive((struct eg_group_options){.size = 3});
    check_repeating_calls_survive(
        (struct eg_group_options){.size = 3, .child_factory = make_thread_child});
    check_repeating_calls_survive(
        (struct eg_group_options){.size = 3, .chooser_factory = eg_chooser_shared_queue});
}

struct stream {
    struct eg_group *group;
    atomic_int accepted, rejected, runs;
    atomic_bool is_over;
};

static void *submit_until_over(void *argument)
{
    struct stream *stream = argument;
    while (!stream->is_over)
        count_task(eg_group_execute(stream->group, count_task, &stream->runs) ? &stream->rejected
                                                                              : &stream->accepted);
    return NULL;
}

TEST(task_whose_child_is_retired_under_it_goes_to_another)
{
    struct stream stream = {.group = new_group((struct eg_group_options){.size = 4})};
    pthread_t producer;
    assert_int_equal(pthread_create(&producer, NULL, submit_until_over, &stream), 0);
    for (int round = 0; round < 500; round++) {
        int before = stream.accepted;
        WAIT_UNTIL(stream.accepted > before);
        resize_often(stream.group, 3);
    }
    stream.is_over = true;
    assert_int_equal(pthread_join(producer, NULL), 0);
    eg_group_free(stream.group);
    assert_int_equal(stream.rejected, 0);
    assert_int_equal(stream.runs, stream.accepted);
}

static int resize_then_shut_down(void *group, void **value)
{
    (void)value;
    int error = eg_group_resize(group, 1) ?: eg_group_resize(group, 3) ?: eg_group_resize(group, 1);
    eg_group_shutdown(group);
    return error;
}

TEST(task_may_retire_its_own_child_and_shut_its_group_down)
{
    static eg_chooser_factory *const choosers[] = {eg_chooser_round_robin, eg_chooser_next_idle,
                                                   eg_chooser_auto_scaling};
    for (size_t i = 0; i < LENGTH(choosers); i++) {
        struct eg_group *group =
            new_group((struct eg_group_options){.size = 2, .chooser_factory = choosers[i]});
        assert_int_equal(call_on(eg_group_child(group, 1), resize_then_shut_down, group), 0);
        assert_int_equal(eg_group_await(group, PATIENCE), 0);
        eg_group_free(group);
    }
}
