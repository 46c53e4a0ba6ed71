/* Workers under a clock that the test holds: their idle time, prefetching, and two users' turns. */
#include "tests/support/simulated_client.h"
#include "tests/support/test.h"

#define ITEMS 6000

static int start(void **state)
{
    (void)state;
    simulation_start(NULL, "cores=2 'gpus=0 1'");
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

static void submit_items(uint32_t uid, const char *options)
{
    struct simulated_call *call =
        client_submit(&(struct submit_call){uid, options, .items = ITEMS});

    simulation_settle();
    assert_true(client_progress(call).is_done);
    client_forget(call);
}

/* An item takes 1 ms, and a worker's first takes `start_up_ms` more. Gives for how long some were
 * marked ahead. */
static int64_t work_for(int64_t ms, int64_t start_up_ms)
{
    int64_t ahead_ms = 0;
    for (; ms > 0; ms--) {
        pass(1);
        for (size_t i = 0; i < simulation.runners.count; i++) {
            struct runner *runner = simulation.runners.items[i];

            if (runner->is_busy && !runner->is_suspended &&
                simulation.wall_ms > runner->worker_started_at_ms + start_up_ms)
                simulation_end_attempt(runner, 0);
        }
        simulation_settle();
        assert_in_range(client_group("default").claimed, 0, PREFETCH_MAX + 2);
        ahead_ms += client_group("default").claimed > 2;
    }
    return ahead_ms;
}

static int64_t started_of_first_batch(void)
{
    int64_t count = 0;

    ARRAY_FOREACH(ticket, simulation.started)
        count += ticket->id <= ITEMS;
    return count;
}

SIMULATED(a_worker_stays_for_worker_idle_after_its_latest_item)
{
    simulation_group("default", "children=1");
    for (int i = 0; i < 2; i++) {
        simulation_submit(0, "worker=1 item=a");
        simulation_settle();
        simulation_end_attempt(simulation.runners.items[0], 0);
        pass(30000);
        assert_true(simulation.runners.items[0]->worker);
    }
    pass(1);
    assert_false(simulation.runners.items[0]->worker);
    assert_int_equal(simulation.workers_started, 1);
}

SIMULATED(items_that_book_cores_are_taken_from_the_board)
{
    simulation_group("default", "children=2");
    submit_items(0, "worker=1 cores=1");
    work_for(500, 0);
    assert_in_range(simulation.offers_taken, 900, 1000);
    assert_int_equal(simulation.workers_started, 2);
}

SIMULATED(items_are_prefetched_for_workers_with_gpus_and_a_freed_gpu_gets_a_worker)
{
    simulation_group("default", "children=3");
    simulation_submit(0, "gpus=1");
    simulation_settle();
    simulation.runners.items[0]->is_suspended = true;
    submit_items(0, "worker=1 gpus=1");
    assert_in_range(work_for(200, 0), 150, 200);
    simulation.runners.items[0]->is_suspended = false;
    assert_in_range(work_for(500, 0), 400, 500);
    assert_in_range(simulation.started.count, 1100, 1210);
    assert_int_equal(simulation.workers_started, 2);
}

static void expect_turns(const char *settings, int64_t least_items)
{
    simulation_group("default", settings);
    submit_items(1000, "worker=1");
    submit_items(1001, "worker=1");
    work_for(3000, 20);
    int64_t all = (int64_t)simulation.started.count;

    assert_in_range(all, least_items, NEVER);
    assert_in_range(started_of_first_batch(), all * 2 / 5, all * 3 / 5);
}

SIMULATED(two_users_take_long_turns_on_one_child)
{
    expect_turns("children=1", 2600);
}

SIMULATED(two_users_take_long_turns_on_two_children)
{
    expect_turns("children=2", 5000);
}
