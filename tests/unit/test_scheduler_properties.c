/* Random work against the scheduler and the store, judged by the model in tests/model. */
#include <sys/param.h>
#include <unistd.h>

#include "tests/model/firings.h"
#include "tests/model/invariants.h"
#include "tests/model/orders.h"
#include "tests/model/rounds.h"
#include "tests/model/slices.h"

#define RUNS 40

static void configure(int index)
{
    static const char *const choosers[] = {"next-idle", "next-idle", "round-robin", "key-hash"};
    size_t chooser = test_random(LENGTH(choosers));
    struct model_group *group = &model.groups.of[index];
    AUTO_BYTES struct bytes settings = {0};

    group->size = 1 + (int)test_random(4);
    group->has_child_queues = chooser >= 2;
    group->max_queued = one_in(4) ? 2 + (int64_t)test_random(20) : 0;
    group->keep_finished = one_in(4) ? 1 + (int64_t)test_random(10) : 0;
    group->has_rate = one_in(8);
    model.next_start_ms[index] = 0;
    bytes_format(&settings, "children=%d chooser=%s retry_delay=5ms%s", group->size,
                 choosers[chooser], index == HOOK_GROUP ? " on_finish=true" : "");
    if (group->has_rate)
        bytes_format(&settings, " rate=%d/s", 1000 / RATE_INTERVAL_MS);
    if (group->max_queued)
        bytes_format(&settings, " max_queued=%" PRId64, group->max_queued);
    if (group->keep_finished)
        bytes_format(&settings, " keep_finished=%" PRId64, group->keep_finished);
    client_configure(group_names[index], settings.data);
    model.was_disturbed = true;
}

static void set_paused(int index, bool is_paused)
{
    client_pause(group_names[index], model.groups.of[index].is_paused = is_paused);
    model.was_disturbed = true;
}

static void shut_down(int index)
{
    static const int64_t timeouts_ms[] = {0, 3, 2000, NEVER, NEVER, NEVER};
    int64_t timeout_ms = timeouts_ms[test_random(LENGTH(timeouts_ms))];
    struct model_group *group = &model.groups.of[index];
    bool keeps_queued = one_in(4);

    for (int64_t id = 1; id <= model.count; id++)
        model.was_disturbed |= model.jobs[id].group == index && job_is_suspended(id);
    client_shut_down(group_names[index], keeps_queued, timeout_ms);
    group->is_shut_down = true;
    group->keeps_queued |= keeps_queued;
    if (timeout_ms != NEVER)
        group->deadline_ms =
            MIN(group->deadline_ms, simulation.steady_ms + timeout_ms + (timeout_ms > 0));
}

static void start_again(int index)
{
    struct model_group *group = &model.groups.of[index];

    if (!group->is_shut_down || !client_start(group_names[index]))
        return;
    assert_true(model.has_drained[index]);
    group->is_shut_down = group->keeps_queued = model.has_drained[index] = false;
    group->deadline_ms = NEVER;
    model.was_disturbed = true;
}

/* A request keeps the permissions that it came with, so they change only between requests. */
static void change_allow(void)
{
    rounds_come_to_rest();
    if (!model.was_disturbed)
        model.barred_uid = one_in(3) ? 0 : FIRST_UID + (uint32_t)test_random(USERS);
}

static void change_a_group(void)
{
    int index = (int)test_random(GROUPS);
    uint64_t choice = test_random(10);

    if (choice < 2)
        configure(index);
    else if (choice < 4)
        set_paused(index, one_in(3));
    else if (choice < 5)
        change_allow();
    else if (choice < 7)
        shut_down(index);
    else
        for (index = 0; index < GROUPS; index++)
            start_again(index);
}

static bool end_an_attempt(bool may_fail)
{
    size_t count = simulation.runners.count, start = count ? test_random(count) : 0;

    for (size_t i = 0; i < count; i++) {
        struct runner *runner = simulation.runners.items[(start + i) % count];
        int32_t code = may_fail && one_in(5);

        if (!runner->is_busy || runner->is_suspended)
            continue;
        if (runner->ticket.attempt) {
            model.jobs[runner->ticket.id].has_succeeded = code == 0 && !runner->stop;
            model.jobs[runner->ticket.id].is_requeued = runner->stop == STOP_REQUEUE;
        }
        simulation_end_attempt(runner, code);
        coverage.starts_from_windows += (int64_t)simulation.started.count;
        check_starts();
        return true;
    }
    return false;
}

static void end_or_fail_an_attempt(void)
{
    end_an_attempt(true);
}

static void step(void)
{
    rounds_step();
}

static void amend(void)
{
    static const enum request_kind kinds[] = {
        REQUEST_CANCEL, REQUEST_CANCEL, REQUEST_RETRY,   REQUEST_RETRY,   REQUEST_RETRY,
        REQUEST_HOLD,   REQUEST_HOLD,   REQUEST_RELEASE, REQUEST_RELEASE, REQUEST_EDIT,
        REQUEST_EDIT,   REQUEST_EDIT,   REQUEST_EDIT,    REQUEST_PRUNE,
    };

    orders_amend(kinds[test_random(LENGTH(kinds))]);
}

static void steer(void)
{
    static const enum request_kind kinds[] = {REQUEST_SUSPEND, REQUEST_CONTINUE, REQUEST_CONTINUE,
                                              REQUEST_REQUEUE};

    orders_steer(kinds[test_random(LENGTH(kinds))]);
}

static void pass_time(void)
{
    simulation_pass_time(1 + (int64_t)test_random(3));
}

static void crash(void)
{
    rounds_crash(one_in(4));
    memset(model.next_start_ms, 0, sizeof(model.next_start_ms));
}

/* With no request in between, it is known exactly when the drain must end. */
static void drain_undisturbed(void)
{
    int index = (int)test_random(GROUPS);

    orders_submit_dependent(index);
    rounds_come_to_rest();
    shut_down(index);
    while (!model.has_drained[index] && !one_in(100)) {
        if (one_in(4))
            end_an_attempt(true);
        else if (one_in(4))
            rounds_come_to_rest();
        else
            rounds_step();
    }
    start_again(index);
}

static void act(void)
{
    static const struct action {
        uint64_t per_thousand;
        void (*run)(void);
    } actions[] = {
        {412, step},
        {25, steer},
        {20, orders_prepare_cycle},
        {280, end_or_fail_an_attempt},
        {85, amend},
        {70, orders_submit_job},
        {40, pass_time},
        {25, change_a_group},
        {15, rounds_come_to_rest},
        {12, orders_submit_batch},
        {7, crash},
        {3, orders_submit_items},
        {6, drain_undisturbed},
    };
    const struct action *action = actions;

    for (uint64_t choice = test_random(1000); choice >= action->per_thousand; action++)
        choice -= action->per_thousand;
    action->run();
}

static void run_until_idle(void)
{
    do {
        while (end_an_attempt(false))
            rounds_step();
        simulation_pass_time(1000);
        rounds_come_to_rest();
    } while (end_an_attempt(false));
}

static void finish_everything(void)
{
    run_until_idle();
    orders_amend_all(REQUEST_CONTINUE);
    run_until_idle();
    for (int group = 0; group < GROUPS; group++) {
        start_again(group);
        set_paused(group, false);
    }
    orders_amend_all(REQUEST_RELEASE);
    rounds_come_to_rest();
    run_until_idle();
    check_end();
    firings_check_counts();
}

static void begin_run(int run)
{
    model = (struct model){.max_running = run % 4 == 3 ? 3 : 0};
    slices_set_pace(run % 5 == 0 ? 0 : run % 5 == 1 ? 2 : 5, run % 5 == 2 ? 1 : 8);
    simulation_start(&rounds_observer, model.max_running ? "cores=3 max_running=3" : "cores=3");
    for (int group = 0; group < GROUPS; group++) {
        model.groups.of[group].deadline_ms = NEVER;
        configure(group);
    }
    rounds_come_to_rest();
    firings_begin();
}

static void check_coverage(void)
{
    assert_in_range(coverage.starts, RUNS * JOBS / 2, NEVER);
    assert_in_range(coverage.offers_taken, RUNS / 4, coverage.starts_from_windows - 1);
    assert_in_range(coverage.paced_starts, RUNS / 8, NEVER);
    assert_in_range(coverage.hooks, RUNS, NEVER);
    assert_in_range(coverage.workers_reused, RUNS, NEVER);
    assert_in_range(coverage.workers_ended, RUNS, NEVER);
    assert_in_range(coverage.pruned, RUNS, NEVER);
    assert_in_range(coverage.batches_stopped, RUNS / 2, NEVER);
    assert_in_range(coverage.cycles_refused, RUNS, NEVER);
    assert_in_range(coverage.drains, RUNS, NEVER);
    assert_in_range(coverage.drains_waiting, RUNS, NEVER);
    assert_in_range(coverage.barred_rounds, RUNS, NEVER);
    assert_in_range(coverage.suspended_rests, RUNS / 8, NEVER);
    assert_in_range(coverage.requeues, RUNS / 4, NEVER);
    for (enum firing_outcome outcome = 0; outcome < FIRING_OUTCOMES; outcome++)
        assert_in_range(coverage.firings[outcome], RUNS / 4, NEVER);
}

/* A run that fails leaves its state folder. */
static int clean_up(void **state)
{
    (void)state;
    if (access(simulation.folder_path, F_OK) == 0)
        simulation_stop();
    return 0;
}

TEST_WITH(every_job_ends_or_has_a_true_reason_to_wait, NULL, clean_up)
{
    for (int run = 0; run < RUNS; run++) {
        begin_run(run);
        while (model.count < JOBS)
            act();
        finish_everything();
        coverage.offers_taken += simulation.offers_taken;
        coverage.workers_reused += simulation.workers_reused;
        coverage.workers_ended += simulation.workers_ended;
        simulation_stop();
    }
    check_coverage();
}
