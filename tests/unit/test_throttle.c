/* Holding back starts, with a clock, a load and free memory that the test controls. */
#include <sys/param.h>

#include "tests/support/simulation.h"
#include "tests/support/test.h"

#define GIB(count) ((int64_t)(count) << 30)

static int start(void **state)
{
    (void)state;
    simulation_start(NULL, "cores=64 memory=64G");
    return 0;
}

static int stop(void **state)
{
    (void)state;
    simulation_stop();
    return 0;
}

#define SIMULATED(name) TEST_WITH(name, start, stop)

static void queue(const char *settings, int count, const char *options)
{
    simulation_group("default", settings);
    while (count-- > 0)
        assert_true(simulation_submit(0, options));
    simulation_settle();
}

static size_t started_after(int64_t ms)
{
    for (; ms > 0; ms--) {
        simulation_pass_time(1);
        simulation_settle();
    }
    return simulation.started.count;
}

static void end_all(void)
{
    for (size_t i = 0; i < simulation.runners.count; i++)
        if (simulation.runners.items[i]->is_busy)
            simulation_end_attempt(simulation.runners.items[i], 0);
    simulation_settle();
}

SIMULATED(a_rate_is_even_and_saves_nothing_up)
{
    queue("children=16 rate=2/s", 3, "");
    assert_int_equal(started_after(499), 1);
    assert_int_equal(started_after(1), 2);
    assert_int_equal(started_after(60000), 3);
    queue("children=16 rate=2/s", 3, "");
    assert_int_equal(started_after(499), 4);
}

SIMULATED(a_high_rate_is_kept_up_with_slow_rounds)
{
    queue("children=200 rate=1000/s", 200, "");
    for (int i = 0; i < 10; i++) {
        simulation_pass_time(10);
        simulation_settle();
    }
    assert_int_equal(simulation.started.count, 20 + 100);
}

SIMULATED(quick_jobs_are_not_prefetched_past_a_rate)
{
    queue("children=2 rate=200/s", 100, "");
    for (int ms = 0; ms < 200; ms++) {
        end_all();
        started_after(1);
    }
    assert_int_equal(simulation.started.count, 4 + 40);
}

SIMULATED(a_lagging_load_releases_only_what_fits_under_it)
{
    simulation.load = 9;
    queue("children=32 max_load=4", 32, "");
    assert_int_equal(started_after(5000), 0);
    simulation.load = 1.5;
    assert_int_equal(started_after(1000), 1);
    assert_int_equal(started_after(1000), 2);
    assert_int_equal(started_after(6000), 3);
    /* The load has not risen, so those jobs are not using a core each. */
    assert_in_range(started_after(60000), 5, 6);
}

SIMULATED(booked_cores_count_as_load)
{
    queue("children=32 max_load=12", 8, "cores=8");
    assert_int_equal(started_after(10000), 2);
}

SIMULATED(starts_ramp_up_and_stop_when_memory_is_short)
{
    simulation.free_memory = GIB(20);
    queue("children=64 min_free_memory=8G", 64, "");
    assert_int_equal(started_after(3500), 4);
    simulation.free_memory = GIB(7);
    assert_int_equal(started_after(10000), 4);
    simulation.free_memory = GIB(20);
    assert_int_equal(started_after(1000), 5);
    assert_int_equal(started_after(20000), 64);
}

SIMULATED(booked_memory_counts_before_it_is_used)
{
    simulation.free_memory = GIB(20);
    queue("children=8 min_free_memory=8G", 6, "memory=10G");
    assert_int_equal(started_after(10000), 2);
}

SIMULATED(short_jobs_come_to_use_every_child)
{
    queue("children=4 max_load=100", 200, "");
    for (int i = 0; i < 40; i++) {
        started_after(100);
        end_all();
    }
    assert_int_equal(scheduler_running(&simulation.scheduler), 4);
}

SIMULATED(an_idle_group_sets_no_timer)
{
    simulation.load = 9;
    queue("max_load=4 rate=1/s", 1, "");
    assert_true(simulation.scheduler.round_at_ms < NEVER);
    assert_true(simulation_amend(REQUEST_CANCEL, 1, ""));
    started_after(2000);
    assert_true(simulation.scheduler.round_at_ms == NEVER);
}

/* What the random test knows of the group that is held back. */
static struct {
    bool has_job[1000];
    int64_t submitted, starts, last_start_ms;
    int64_t good_at_ms; /* when both figures last allowed a start */
} held;

static bool are_figures_good(void)
{
    return simulation.load < 50 && simulation.free_memory >= GIB(8);
}

static void check_starts(void)
{
    held.good_at_ms = are_figures_good() ? simulation.steady_ms : held.good_at_ms;
    ARRAY_FOREACH(ticket, simulation.started) {
        if (!held.has_job[ticket->id])
            continue;
        assert_in_range(simulation.steady_ms - held.good_at_ms, 0, 100);
        assert_in_range(simulation.steady_ms - held.last_start_ms, 50, NEVER);
        held.last_start_ms = simulation.steady_ms;
        held.starts++;
    }
    simulation.started.count = 0;
}

static void submit_at_random(void)
{
    bool is_held = test_random(3);
    AUTO_FREE char *options =
        xformat("group=%s cores=%d", is_held ? "held" : "default", (int)test_random(3));
    int64_t id = simulation_submit(1000 + (uint32_t)test_random(2), options);

    assert_in_range(id, 1, LENGTH(held.has_job) - 1);
    held.has_job[id] = is_held;
    held.submitted += is_held;
}

static void act_at_random(uint64_t choice)
{
    if (choice < 8)
        submit_at_random();
    else if (choice < 16)
        end_all();
    else if (choice < 19)
        simulation.load = (double)test_random(65);
    else if (choice < 22)
        simulation.free_memory = GIB(test_random(40));
    else if (choice < 60)
        simulation_step();
    else
        simulation_pass_time((int64_t)test_random(40));
}

/* The other group has a child for every job, so none of its jobs may ever be left waiting. */
SIMULATED(random_work_keeps_to_the_limits_and_all_of_it_runs)
{
    const struct group *other = simulation_group("default", "children=32");

    simulation_group("held", "children=6 max_load=50 min_free_memory=8G rate=20/s");
    for (int step = 0; step < 8000; step++) {
        act_at_random(test_random(100));
        check_starts();
        if (step % 20)
            continue;
        simulation_settle();
        check_starts();
        assert_int_equal(other->counts.jobs[PHASE_READY], 0);
    }
    assert_in_range(held.starts, 50, held.submitted);
    simulation.load = 0;
    simulation.free_memory = GIB(40);
    for (int64_t left = held.submitted + 100; held.starts < held.submitted; left--) {
        assert_true(left > 0);
        simulation_pass_time(50);
        end_all();
        check_starts();
    }
}
