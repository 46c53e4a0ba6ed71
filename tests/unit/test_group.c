#include "test_lib.h"

TEST(size_zero_is_an_error)
{
    struct eg_group *group;
    assert_int_equal(eg_group_new(&(struct eg_group_options){0}, &group), -EINVAL);
    assert_null(group);
    group = new_group((struct eg_group_options){.size = 1});
    assert_int_equal(eg_group_resize(group, 0), -EINVAL);
    assert_string_equal(eg_group_name(group), "group");
    eg_group_free(group);
}

TEST(tasks_rotate_over_named_threads)
{
    static const char *const expected[] = {"compressors-x-0", "compressors-x-1", "compressors-x-2"};
    struct eg_group *group =
        new_group((struct eg_group_options){.name = "compressors-xz", .size = 3});
    for (int i = 0; i < 6; i++) {
        char name[16];
        struct eg_promise *promise;
        assert_int_equal(eg_group_schedule(group, i, read_thread_name, name, &promise), 0);
        assert_int_equal(outcome(promise), 0);
        assert_string_equal(name, expected[i % 3]);
    }
    assert_null(eg_group_child(group, 3));
    eg_group_free(group);
}

static ssize_t choose_last(struct eg_chooser *chooser, struct eg_executor *const *children,
                           size_t count, const struct eg_hint *hint)
{
    (void)chooser;
    (void)children;
    return hint ? 0 : (ssize_t)count - 1;
}

static struct eg_chooser *lend_chooser(void *chooser)
{
    return chooser;
}

TEST(chooser_and_thread_options_are_the_callers)
{
    struct eg_group *group = new_group((struct eg_group_options){
        .size = 3,
        .chooser_factory = lend_chooser,
        .chooser_argument = &(struct eg_chooser){.choose = choose_last},
        .thread.bound = 1,
    });
    assert_ptr_equal(eg_group_next(group, &(struct eg_hint){0}), eg_group_child(group, 0));
    struct eg_promise *gate = block(eg_group_child(group, 2));
    atomic_int runs = 0;
    assert_int_equal(eg_group_execute(group, count_task, &runs), 0);
    assert_int_equal(eg_group_execute(group, count_task, &runs), -ENOBUFS);
    unblock(gate);
    eg_group_free(group);
    assert_int_equal(runs, 1);
}

struct flaky_factory {
    size_t failing_index;
    atomic_int runs;
    struct eg_promise *terminations[8];
};

static int make_working_child(const struct eg_child_request *request, struct eg_executor **child)
{
    struct flaky_factory *factory = request->argument;
    if (request->index == factory->failing_index)
        return -EMFILE;
    assert_int_equal(eg_thread_executor_new(request->thread, child), 0);
    factory->terminations[request->index] = eg_promise_ref((*child)->termination);
    return eg_executor_execute(*child, count_task, &factory->runs);
}

TEST(failing_child_ends_the_earlier_ones_first)
{
    for (size_t k = 0; k < 5; k++) {
        struct flaky_factory factory = {.failing_index = k};
        struct eg_group_options options = {
            .size = 5, .child_factory = make_working_child, .child_argument = &factory};
        struct eg_group *group;
        assert_int_equal(eg_group_new(&options, &group), -EMFILE);
        assert_null(group);
        assert_int_equal(factory.runs, k);
        for (size_t i = 0; i < k; i++) {
            assert_true(eg_promise_is_done(factory.terminations[i]));
            eg_promise_unref(factory.terminations[i]);
        }
    }
}

TEST(failed_growth_changes_nothing)
{
    struct flaky_factory factory = {.failing_index = 4};
    struct eg_group *group = new_group((struct eg_group_options){
        .size = 2, .child_factory = make_working_child, .child_argument = &factory});
    assert_int_equal(eg_group_resize(group, 6), -EMFILE);
    assert_int_equal(eg_group_size(group), 2);
    assert_false(eg_group_is_shutting_down(group));
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(eg_promise_is_done(factory.terminations[i]), i >= 2);
        eg_promise_unref(factory.terminations[i]);
    }
    eg_group_free(group);
}

static void note_error(struct eg_promise *promise, void *error)
{
    *(int *)error = eg_promise_error(promise);
}

TEST(idle_children_terminate_inside_shutdown)
{
    int live = 0;
    int error = -1;
    struct eg_group *group = new_fake_group(3, &live);
    assert_int_equal(eg_group_execute(group, count_task, NULL), -ENOTSUP);
    assert_int_equal(eg_promise_listen(eg_group_termination(group), note_error, &error), 0);
    eg_group_shutdown(group);
    assert_int_equal(error, 0);
    eg_group_shutdown(group);
    assert_int_equal(fake_at(group, 0)->shutdowns, 1);
    assert_int_equal(eg_group_resize(group, 4), -ESHUTDOWN);
    eg_group_free(group);
    assert_int_equal(live, 0);
}

TEST(termination_waits_for_the_last_child_and_carries_the_first_error)
{
    int live = 0;
    int error = 0;
    struct eg_group *group = new_fake_group(3, &live);
    struct fake_child *retired = fake_at(group, 2);
    fake_at(group, 0)->is_busy = retired->is_busy = true;
    assert_int_equal(eg_promise_listen(eg_group_termination(group), note_error, &error), 0);
    assert_int_equal(eg_group_resize(group, 2), 0);
    eg_group_shutdown(group);
    eg_promise_fail(fake_at(group, 0)->base.termination, -EIO);
    assert_true(eg_group_is_shutdown(group));
    assert_false(eg_group_is_terminated(group));
    eg_promise_fail(retired->base.termination, -EPIPE);
    assert_int_equal(error, -EIO);
    eg_group_free(group);
    assert_int_equal(live, 0);
}

TEST(group_ends_when_its_children_end_by_themselves)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    struct eg_executor *child;
    for (size_t i = 0; (child = eg_group_child(group, i)); i++)
        eg_executor_shutdown(child);
    assert_true(eg_group_is_terminated(group) && eg_group_is_shutdown(group));
    eg_group_free(group);
}

TEST(resizing_keeps_only_live_children)
{
    int live = 0;
    struct eg_group *group = new_fake_group(2, &live);
    struct eg_executor *first = eg_group_child(group, 0);
    for (size_t i = 0; i < 1000; i++) {
        assert_int_equal(eg_group_resize(group, 1 + i * 7 % 10), 0);
        assert_int_equal(live, 1 + i * 7 % 10);
        assert_non_null(eg_group_next(group, NULL));
    }
    assert_ptr_equal(eg_group_child(group, 0), first);
    eg_group_free(group);
    assert_int_equal(live, 0);
}

static void reap_too_soon(struct eg_promise *promise, void *group)
{
    (void)promise;
    assert_int_equal(eg_group_reap(group), 1);
}

TEST(retired_child_is_reaped_once_its_listeners_return)
{
    int live = 0;
    struct eg_group *group = new_fake_group(2, &live);
    struct fake_child *retired = fake_at(group, 1);
    retired->is_busy = true;
    assert_int_equal(eg_group_resize(group, 1), 0);
    assert_int_equal(eg_group_reap(group), 1);
    assert_int_equal(eg_promise_listen(retired->base.termination, reap_too_soon, group), 0);
    eg_promise_succeed(retired->base.termination, NULL);
    assert_int_equal(eg_group_reap(group), 0);
    assert_int_equal(live, 1);
    eg_group_free(group);
}

TEST(retired_threads_finish_their_tasks)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 1});
    atomic_int runs = 0;
    for (size_t i = 0; i < 100; i++) {
        assert_int_equal(eg_group_resize(group, 1 + i % 4), 0);
        for (int j = 0; j < 100; j++)
            assert_int_equal(eg_group_execute(group, count_task, &runs), 0);
    }
    eg_group_free(group);
    assert_int_equal(runs, 10000);
}

static int await_group(void *group, void **value)
{
    (void)value;
    return eg_group_await(group, EG_FOREVER);
}

TEST(child_cannot_await_its_group)
{
    struct eg_group *group = new_group((struct eg_group_options){.size = 2});
    struct eg_promise *promise;
    assert_int_equal(eg_group_submit(group, await_group, group, &promise), 0);
    assert_int_equal(outcome(promise), -EDEADLK);
    eg_group_free(group);
}
