/* What takes a clock that the test holds: windows, clock changes, and a shutdown's timing. */
#include "scheduler/admin.h"
#include "scheduler/dispatch.h"
#include "scheduler/drain.h"
#include "scheduler/report.h"
#include "tests/support/simulation.h"
#include "tests/support/test.h"

static int64_t prefetched(struct group *group)
{
    struct planned_queue queue = {.number = QUEUE_SHARED};

    prefetch_describe(group, &queue);
    return queue.prefetched;
}

static struct group *group;

static int start(void **state)
{
    (void)state;
    simulation_start(NULL, NULL);
    group = simulation_group("default", "children=1");
    return 0;
}

static int stop(void **state)
{
    (void)state;
    simulation_stop();
    return 0;
}

#define SIMULATED(name) TEST_WITH(name, start, stop)

static void pass(int64_t ms)
{
    simulation_pass_time(ms);
    simulation_settle();
}

static int64_t last_started(void)
{
    return simulation.started.count ? simulation.started.items[simulation.started.count - 1].id : 0;
}

static void end_after(int64_t ms, int32_t exit_code)
{
    pass(ms);
    simulation_end_attempt(children_at(group, 0)->runner, exit_code);
    simulation_settle();
}

static void submit_many(int count, uint32_t uid)
{
    while (count-- > 0)
        assert_true(simulation_submit(uid, ""));
}

SIMULATED(slow_jobs_are_never_marked_ahead)
{
    submit_many(30, 0);
    for (int i = 0; i < 20; i++) {
        end_after(PREFETCH_STALL_MS / 2, 0);
        assert_int_equal(prefetched(group), 0);
    }
}

SIMULATED(a_burst_long_ago_has_no_job_marked_ahead)
{
    submit_many(20, 0);
    for (int i = 0; i < 20; i++)
        end_after(0, 0);
    pass(60000);
    submit_many(5, 0);
    assert_int_equal(prefetched(group), 0);
}

SIMULATED(a_group_can_come_back_before_its_removal_is_stored)
{
    struct group *spare = simulation_group("spare", "children=1");

    assert_true(simulation_submit(0, "group=spare"));
    simulation_end_attempt(children_at(spare, 0)->runner, 1);
    pass(REPORT_DELAY_MS);
    assert_true(admin_remove(&simulation.scheduler, spare->state.id, &(struct problem){0}));
    assert_int_equal(simulation_group("spare", "children=1")->counts.jobs[PHASE_FAILED], 1);
    simulation_settle();
    simulation_crash(false);
    assert_true(simulation_amend(REQUEST_RETRY, 1, NULL));
}

SIMULATED(a_window_holds_no_more_than_is_used_before_it_would_stall)
{
    submit_many(200, 0);
    for (int i = 0; i < 100; i++) {
        end_after(PREFETCH_STALL_MS / 10, 0);
        assert_in_range(prefetched(group), i > 50, 10);
    }
}

SIMULATED(a_window_is_bounded_and_withdrawn_when_jobs_slow_down)
{
    int64_t widest = 0;

    submit_many(300, 0);
    for (int i = 0; i < 200; i++) {
        end_after(0, 0);
        widest = prefetched(group) > widest ? prefetched(group) : widest;
    }
    assert_int_equal(widest, PREFETCH_MAX);
    pass(PREFETCH_STALL_MS);
    assert_int_equal(group->counts.jobs[PHASE_CLAIMED], 0);
    assert_int_equal(group->counts.jobs[PHASE_READY], 99);
    assert_int_equal(simulation.scheduler.check_at_ms, NEVER);
}

/* How many claims a round adds once the pace is steady. */
static int64_t claims_per_round(int ends_per_ms, int round_ms)
{
    const int rounds = 60, counted = 10;
    int64_t ends_at_tick = 0, claims = 0;

    submit_many(rounds * PREFETCH_MAX, 0);
    for (int64_t tick = 0, round = 0; round < rounds; tick++) {
        struct runner *runner = children_at(group, 0)->runner;

        simulation_pass_time(tick % ends_per_ms == 0);
        if (runner->is_busy)
            simulation_end_attempt(runner, 0);
        if (!simulation.scheduler.current && simulation_step())
            ends_at_tick = tick + (int64_t)round_ms * ends_per_ms;
        if (!simulation.scheduler.current || tick < ends_at_tick)
            continue;
        int64_t ready = group->counts.jobs[PHASE_READY];

        simulation_step();
        claims += ++round > rounds - counted ? ready - group->counts.jobs[PHASE_READY] : 0;
    }
    return claims / counted;
}

SIMULATED(a_window_that_outlasts_many_rounds_is_refilled_late)
{
    assert_in_range(claims_per_round(4, 1), 50, PREFETCH_MAX);
}

SIMULATED(a_window_that_lasts_about_a_round_is_refilled_by_halves)
{
    assert_in_range(claims_per_round(4, 15), 30, 36);
}

SIMULATED(each_slow_round_adds_nearly_a_whole_window)
{
    assert_in_range(claims_per_round(100, 15), 50, PREFETCH_MAX);
}

SIMULATED(an_urgent_job_overtakes_a_window)
{
    submit_many(100, 0);
    for (int i = 0; i < 20; i++)
        end_after(0, 0);
    assert_true(prefetched(group) > 0);
    int64_t urgent = simulation_submit(0, "priority=1");
    end_after(0, 0);
    assert_int_equal(last_started(), urgent);
}

SIMULATED(a_child_that_lost_its_runner_does_not_idle_beside_a_window)
{
    simulation_group("default", "children=2");
    submit_many(300, 0);
    for (int i = 0; i < 100 || prefetched(group) < PREFETCH_MAX; i++)
        end_after(0, 0);
    /* The pace drops, so the window is not refilled. */
    end_after(PREFETCH_STALL_MS - 1, 0);
    simulation_lose_runner(children_at(group, 1)->runner, true);
    simulation_settle();
    assert_int_equal(group->children.running, 2);
}

SIMULATED(nothing_is_marked_for_a_child_whose_runner_is_slow_to_leave)
{
    submit_many(2, 0);
    simulation_lose_runner(children_at(group, 0)->runner, false);
    simulation_settle();
    pass(PREFETCH_STALL_MS);
    assert_int_equal(group->counts.jobs[PHASE_READY], 1);
    assert_int_equal(simulation.scheduler.check_at_ms, NEVER);
}

SIMULATED(users_take_turns_whatever_their_backlog)
{
    static const int64_t order[] = {6, 2, 7, 3, 4};

    submit_many(5, 1000);
    submit_many(2, 1001);
    for (size_t i = 0; i < LENGTH(order); i++) {
        end_after(100, 0);
        assert_int_equal(last_started(), order[i]);
    }
}

static void set_clock(int64_t by_ms)
{
    simulation.wall_ms += by_ms;
    simulation.clock_step_ms = by_ms;
    next_round_want(&simulation.scheduler);
    simulation_settle();
}

SIMULATED(a_time_follows_the_clock_and_a_delay_does_not)
{
    AUTO_FREE char *at = xformat("start_at_ms=%lld", (long long)simulation.wall_ms + 3600000);

    simulation_submit(0, "delay_ms=60000");
    simulation_submit(0, at);
    set_clock(3599000);
    assert_int_equal(last_started(), 0);
    pass(1000);
    assert_int_equal(last_started(), 2);
    end_after(0, 0);
    set_clock(-7200000);
    pass(58999);
    assert_int_equal(last_started(), 2);
    pass(2);
    assert_int_equal(last_started(), 1);
}

SIMULATED(the_retry_delay_doubles)
{
    simulation_submit(0, "retries=3 retry_delay_ms=1000");
    for (size_t tries = 1, delay = 1000; tries <= 3; tries++, delay *= 2) {
        end_after(0, 1);
        pass((int64_t)delay - 1);
        assert_int_equal(simulation.started.count, tries);
        pass(2);
        assert_int_equal(simulation.started.count, tries + 1);
    }
    end_after(0, 1);
    pass(REPORT_DELAY_MS);
    assert_int_equal(group->counts.jobs[PHASE_FAILED], 1);
}

SIMULATED(a_trickle_extends_the_quiet_period_but_not_the_deadline)
{
    drain_request(&simulation.scheduler, 0,
                  &(struct shutdown_order){.quiet_ms = 1000, .timeout_ms = 4500});
    for (int i = 0; i < 4; i++) {
        pass(900);
        assert_true(simulation_submit(0, ""));
        end_after(50, 0);
    }
    pass(699);
    assert_int_equal(simulation.scheduler.drain_record.life, LIFE_SHUTTING_DOWN);
    pass(2);
    assert_true(eg_promise_is_done(simulation.scheduler.termination));
    assert_true(status_outcome(&simulation.scheduler, 0).clean);
}

SIMULATED(a_group_waits_for_a_dependency_elsewhere_only_while_that_will_run)
{
    struct group *other = simulation_group("other", "children=1");

    simulation_submit(0, "");
    simulation_submit(0, "");
    simulation_submit(0, "group=other after=2");
    drain_request(&simulation.scheduler, other->state.id,
                  &(struct shutdown_order){.quiet_ms = NEVER, .timeout_ms = NEVER});
    for (int i = 0; i < 5; i++)
        pass(1000);
    assert_int_equal(other->state.drain.life, LIFE_SHUTDOWN);
    assert_int_equal(simulation.scheduler.check_at_ms, NEVER);
    assert_true(other->drain.waits_elsewhere);
    assert_true(simulation_amend(REQUEST_HOLD, 2, NULL));
    pass(1000);
    assert_int_equal(other->state.drain.life, LIFE_TERMINATED);
    assert_int_equal(status_outcome(&simulation.scheduler, other->state.id).remaining, 1);
}

SIMULATED(a_stall_during_a_commit_keeps_the_order)
{
    submit_many(100, 0);
    for (int i = 0; i < 20; i++)
        end_after(0, 0);
    while (!simulation.scheduler.wants_round) {
        simulation_end_attempt(children_at(group, 0)->runner, 0);
        scheduler_catch_up(&simulation.scheduler);
    }
    simulation_step();
    simulation_pass_time(PREFETCH_STALL_MS);
    int64_t running = last_started();
    simulation_end_attempt(children_at(group, 0)->runner, 0);
    simulation_settle();
    assert_int_equal(last_started(), running + 1);
}

SIMULATED(slow_commits_do_not_keep_the_window_shut)
{
    submit_many(30, 0);
    for (int i = 0; i < 10 && prefetched(group) == 0; i++) {
        simulation_end_attempt(children_at(group, 0)->runner, 0);
        while (simulation_step() && simulation.scheduler.current)
            simulation_pass_time(5 * (int64_t)PREFETCH_STALL_MS);
    }
    assert_true(prefetched(group) > 0);
}

SIMULATED(a_deadline_that_passed_during_a_crash_starts_nothing)
{
    submit_many(3, 0);
    drain_request(&simulation.scheduler, group->state.id,
                  &(struct shutdown_order){.quiet_ms = NEVER, .timeout_ms = 1000});
    simulation_settle();
    simulation_end_attempt(children_at(group, 0)->runner, 0);
    simulation.steady_ms += 2000;
    simulation_crash(false);
    simulation_settle();
    assert_int_equal(last_started(), 1);
    group = group_by_name(&simulation.scheduler, "default", NULL);
    assert_int_equal(status_outcome(&simulation.scheduler, group->state.id).remaining, 2);
}

SIMULATED(groups_that_drain_behind_another_set_no_timer)
{
    struct group *draining[] = {simulation_group("one", ""), simulation_group("two", "")};
    const struct shutdown_order order = {.quiet_ms = NEVER, .timeout_ms = NEVER};

    simulation_submit(0, "");
    simulation_submit(0, "group=one after=1");
    simulation_submit(0, "group=two after=1");
    for (size_t i = 0; i < LENGTH(draining); i++) {
        drain_request(&simulation.scheduler, draining[i]->state.id, &order);
        pass(0);
        pass(30);
    }
    for (int i = 0; i < 50; i++)
        pass(20);
    assert_int_equal(simulation.scheduler.check_at_ms, NEVER);
    end_after(0, 1);
    pass(1000);
    assert_int_equal(group_life(draining[0]), LIFE_TERMINATED);
    assert_int_equal(group_life(draining[1]), LIFE_TERMINATED);
}
