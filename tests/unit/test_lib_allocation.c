/* Fails each of the library's allocations and thread starts in turn; library.mk wraps them. */
#include "test_lib.h"

static atomic_int calls_until_failure = -1;

#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return calls_until_failure-- == 0 ? (failure) : __real_##name arguments;                   \
    }

WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size), NULL)
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(int, posix_memalign, (void **result, size_t alignment, size_t size), (result, alignment, size),
     ENOMEM)
WRAP(int, pthread_create,
     (pthread_t * id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (id, attributes, run, argument), ENOMEM)

static int use_group(struct eg_group *group, atomic_int *runs_minus_accepted)
{
    int error = eg_group_resize(group, 3) ?: eg_group_resize(group, 1);
    for (int64_t delay = 0; delay < 2 && !error; delay++) {
        struct eg_promise *promise;
        error = eg_group_schedule(group, delay, echo_call, NULL, &promise) ?: outcome(promise);
    }
    /* Enough to need a second block of the queue. */
    for (int i = 0; i < 1000 && !error; i++) {
        error = eg_group_execute(group, count_task, runs_minus_accepted);
        *runs_minus_accepted -= error == 0;
    }
    return error ?: eg_group_shutdown_gracefully(group, 1, 1);
}

static int live_a_whole_life(void)
{
    struct eg_group *group;
    atomic_int runs_minus_accepted = 0;
    int error = eg_group_new(&(struct eg_group_options){.size = 2}, &group);
    if (!error)
        error = use_group(group, &runs_minus_accepted);
    eg_group_free(group);
    assert_int_equal(runs_minus_accepted, 0);
    return error;
}

TEST(every_failure_is_reported_and_undone)
{
    int failing_call = 0;
    for (;; failing_call++) {
        calls_until_failure = failing_call;
        int error = live_a_whole_life();
        bool has_failed = atomic_exchange(&calls_until_failure, -1) < 0;
        assert_int_equal(error, has_failed ? -ENOMEM : 0);
        if (!has_failed)
            break;
    }
    assert_true(failing_call > 20);
}

static int fail_second_run(void *runs, void **value)
{
    (void)value;
    return ++*(int *)runs == 2 ? -EIO : 0;
}

static int use_sharing_group(struct eg_group *group, struct eg_executor *ordered, int *runs)
{
    struct eg_promise *parts[3] = {0}, *all;
    int error = eg_group_resize(group, 3) ?: eg_group_schedule(group, 1, echo_call, NULL, &parts[0])
        ?: eg_executor_submit(ordered, echo_call, NULL, &parts[1])
        ?: eg_executor_schedule_at_fixed_rate(ordered, 0, 1, fail_second_run, runs, &parts[2])
        ?: eg_promise_all(parts, 3, &all) ?: outcome(all);
    for (size_t i = 0; i < 3; i++)
        eg_promise_unref(parts[i]);
    return error;
}

/* Scaling gets over a failure of its own by trying again, so not each one is reported. */
TEST(sharing_groups_survive_every_failure)
{
    static eg_chooser_factory *const choosers[] = {eg_chooser_shared_queue,
                                                   eg_chooser_auto_scaling};
    for (int i = 0; i < 2 * 70; i++) {
        struct eg_group_options options = {.size = 2, .chooser_factory = choosers[i % 2]};
        struct eg_group *group;
        struct eg_executor *ordered = NULL;
        int runs = 0;
        calls_until_failure = i / 2;
        int error = eg_group_new(&options, &group) ?: eg_ordered_executor_new(group, &ordered)
            ?: use_sharing_group(group, ordered, &runs);
        eg_executor_free(ordered);
        eg_group_free(group);
        bool has_failed = atomic_exchange(&calls_until_failure, -1) < 0;
        assert_true(error == -EIO ? runs == 2 : has_failed && error == -ENOMEM);
        assert_false(has_failed && i / 2 == 69);
    }
}
