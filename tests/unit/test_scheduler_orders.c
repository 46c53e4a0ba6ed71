/* A request to steer a job is answered by what its runner does, also if that is nothing. */
#include "tests/support/simulated_client.h"
#include "tests/support/test.h"

static struct runner *runner;
static struct simulated_call *call;

/* Leaves the order with the runner, unread. */
static int send_suspend(void **state)
{
    (void)state;
    simulation_start(NULL, NULL);
    int64_t id = simulation_submit(1000, "");

    simulation_settle();
    runner = simulation.runners.items[0];
    call = client_amend(&(struct amend_call){.kind = REQUEST_SUSPEND, .ids = {id, id}});
    while (runner->orders.count == 0)
        assert_true(simulation_step());
    assert_false(client_progress(call).is_done);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    simulation_stop();
    client_forget(call);
    return 0;
}

static void expect_refusal(void)
{
    simulation_settle();
    assert_true(client_progress(call).is_done);
    assert_int_equal(client_progress(call).jobs_refused, 1);
}

TEST_WITH(an_order_that_is_never_answered_fails_in_time, send_suspend, stop)
{
    runner->orders.count = 0;
    simulation_settle();
    simulation_pass_time(9000);
    simulation_settle();
    assert_false(client_progress(call).is_done);
    simulation_pass_time(1000);
    expect_refusal();
}

TEST_WITH(an_order_fails_at_once_if_its_runner_dies, send_suspend, stop)
{
    runner->orders.count = 0;
    simulation_lose_runner(runner, true);
    expect_refusal();
}

TEST_WITH(an_order_fails_if_its_job_ends_first, send_suspend, stop)
{
    simulation_end_attempt(runner, 0);
    expect_refusal();
}
