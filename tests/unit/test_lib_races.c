/* Every task is run, cancelled or rejected exactly once, while threads submit, cancel, resize and
 * shut down. TEST_SEED picks other sequences. */
#include "test_lib.h"

enum {
    TICKETS_EACH = 600,
    ROUNDS = 20,
};

struct ticket {
    struct racer *racer;
    struct eg_promise *promise;
    bool repeats, is_rejected, is_cancelled;
    atomic_int runs;
};

struct racer {
    struct eg_group *group;
    /* NULL unless the group shares. */
    struct eg_executor *ordered;
    bool has_own_children;
    unsigned seed;
    int shut_down_at;
    /* Not atomic: the ordered executor alone must order the accesses. */
    struct ticket *last_in_order;
    atomic_int faults;
    struct ticket tickets[TICKETS_EACH];
};

static void run_in_order(void *argument)
{
    struct ticket *ticket = argument;
    ticket->racer->faults += ticket < ticket->racer->last_in_order;
    ticket->racer->last_in_order = ticket;
    ticket->runs++;
}

static int offer(struct racer *racer, struct ticket *ticket)
{
    struct eg_group *group = racer->group;
    int64_t delay = rand_r(&racer->seed) % 3 * INT64_C(50000);
    int kind = rand_r(&racer->seed) % 8;
    struct eg_executor *child = racer->has_own_children ? eg_group_next(group, NULL) : NULL;
    /* A child that was retired meanwhile rejects it. */
    if (kind == 0 && child && eg_executor_execute(child, count_task, &ticket->runs) == 0)
        return 0;
    if (kind == 1 && racer->ordered)
        return eg_executor_execute(racer->ordered, run_in_order, ticket);
    if (kind == 2 && racer->ordered)
        return eg_executor_schedule(racer->ordered, delay, count_call, &ticket->runs,
                                    &ticket->promise);
    ticket->repeats = kind == 3 && delay == 0;
    if (ticket->repeats)
        return eg_group_schedule_with_fixed_delay(group, 0, 500000, count_call, &ticket->runs,
                                                  &ticket->promise);
    if (kind < 6)
        return eg_group_schedule(group, delay, count_call, &ticket->runs, &ticket->promise);
    return eg_group_execute(group, count_task, &ticket->runs);
}

static void disturb(struct racer *racer, int step)
{
    int dice = rand_r(&racer->seed) % 100;
    struct ticket *recent = &racer->tickets[step > 3 ? step - dice % 4 : 0];
    struct eg_load load;
    if (step == racer->shut_down_at)
        eg_group_shutdown_gracefully(racer->group, dice % 2, EG_MILLISECOND);
    if (dice < 40 && recent->promise && eg_promise_cancel(recent->promise))
        recent->is_cancelled = true;
    else if (dice >= 97)
        eg_group_resize(racer->group, 1 + (size_t)rand_r(&racer->seed) % 6);
    else if (dice == 96)
        racer->faults += eg_group_load(racer->group, NULL, &load) != 0;
    else if (dice == 95)
        nanosleep(&(struct timespec){.tv_nsec = 300000}, NULL);
}

static void *race(void *argument)
{
    struct racer *racer = argument;
    for (int step = 0; step < TICKETS_EACH; step++) {
        struct ticket *ticket = &racer->tickets[step];
        ticket->racer = racer;
        int error = offer(racer, ticket);
        ticket->is_rejected = error != 0;
        racer->faults += error && error != -ENOBUFS &&
                         !(error == -ESHUTDOWN && eg_group_is_shutdown(racer->group));
        disturb(racer, step);
    }
    return NULL;
}

static void check_ticket(struct ticket *ticket)
{
    int error = 0;
    if (ticket->promise) {
        assert_true(eg_promise_is_done(ticket->promise));
        error = outcome(ticket->promise);
    }
    assert_int_equal(error, error || ticket->is_cancelled || ticket->repeats
                                ? (ticket->is_rejected ? 0 : -ECANCELED)
                                : 0);
    if (!ticket->repeats || ticket->is_rejected)
        assert_int_equal(ticket->runs + ticket->is_rejected + (error != 0), 1);
}

static void run_round(struct eg_group_options options)
{
    struct racer *racers = calloc(THREAD_COUNT, sizeof *racers);
    struct eg_group *group = new_group(options);
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        racers[i].group = group;
        racers[i].has_own_children = !options.child_factory;
        racers[i].seed = (unsigned)test_random(UINT32_MAX);
        racers[i].shut_down_at = i ? -1 : (int)test_random(TICKETS_EACH * 3 / 2);
        eg_ordered_executor_new(group, &racers[i].ordered);
        assert_int_equal(pthread_create(&threads[i], NULL, race, &racers[i]), 0);
    }
    join_threads(threads);
    eg_executor_free(racers[0].ordered);
    eg_group_free(group);
    for (size_t i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(racers[i].faults, 0);
        for (size_t j = 0; j < TICKETS_EACH; j++)
            check_ticket(&racers[i].tickets[j]);
        eg_executor_free(i ? racers[i].ordered : NULL);
    }
    free(racers);
}

static void run_rounds(struct eg_group_options options)
{
    for (int round = 0; round < ROUNDS; round++) {
        options.size = 1 + test_random(4);
        options.thread.bound = test_random(3) ? 0 : 20;
        options.thread.never_spins = test_random(2);
        run_round(options);
    }
}

TEST(round_robin_group)
{
    run_rounds((struct eg_group_options){0});
}

/* Reads the whole table, as a user's may. */
static ssize_t choose_idle_or_last(struct eg_chooser *chooser, struct eg_executor *const *children,
                                   size_t count, const struct eg_hint *hint)
{
    (void)chooser;
    (void)hint;
    size_t index = 0;
    while (index < count - 1 && !eg_executor_is_idle(children[index]))
        index++;
    return (ssize_t)index;
}

static struct eg_chooser *make_chooser(void *chooser)
{
    return chooser;
}

TEST(group_with_a_users_chooser)
{
    struct eg_chooser chooser = {.choose = choose_idle_or_last};
    run_rounds(
        (struct eg_group_options){.chooser_factory = make_chooser, .chooser_argument = &chooser});
}

TEST(group_of_a_factorys_children)
{
    run_rounds((struct eg_group_options){.child_factory = make_thread_child});
}

TEST(sharing_group)
{
    run_rounds((struct eg_group_options){.chooser_factory = eg_chooser_shared_queue});
}

TEST(auto_scaling_group)
{
    struct eg_scaling_options scaling = {
        .window = 100000, .grow_above = 0.3, .shrink_below = 0.29, .patience = 1};
    run_rounds((struct eg_group_options){.chooser_factory = eg_chooser_auto_scaling,
                                         .chooser_argument = &scaling});
}
