/* Retries and edits where they meet dependencies, keys and max_fails. */
#include "tests/model/slices.h"
#include "tests/support/simulated_client.h"
#include "tests/support/test.h"

#define UID 1000

static int start(void **state)
{
    (void)state;
    slices_set_pace(5, 1);
    simulation_start(NULL, NULL);
    simulation_group("default", "children=1");
    return 0;
}

static int stop(void **state)
{
    (void)state;
    simulation_stop();
    return 0;
}

#define SIMULATED(name) TEST_WITH(name, start, stop)

static struct call_progress finish(struct simulated_call *call)
{
    simulation_settle();
    struct call_progress progress = client_progress(call);

    assert_true(progress.is_done || progress.is_refused);
    client_forget(call);
    return progress;
}

static struct call_progress retry(int64_t first, int64_t last)
{
    return finish(client_amend(
        &(struct amend_call){.kind = REQUEST_RETRY, .uid = UID, .ids = {first, last}}));
}

static int64_t count(enum job_state state)
{
    return client_group("default").jobs[state];
}

static void end_the_running_job(int32_t exit_code)
{
    assert_int_equal(count(JOB_RUNNING), 1);
    simulation_end_attempt(simulation.runners.items[0], exit_code);
    simulation_pass_time(1000);
    simulation_settle();
}

/* Job 3 is skipped for want of 1 and 2. If it came back, it and 4 would wait for each other. */
static void skip_a_job_of_a_cycle(void)
{
    simulation_submit(UID, "hold=1");
    simulation_submit(UID, "hold=1");
    simulation_submit(UID, "after=1-2");
    simulation_submit(UID, "hold=1");
    assert_true(simulation_amend(REQUEST_EDIT, 3, "after_any=4"));
    assert_true(simulation_amend(REQUEST_CANCEL, 1, NULL));
    assert_true(simulation_amend(REQUEST_CANCEL, 2, NULL));
    assert_true(simulation_amend(REQUEST_EDIT, 4, "after_any=3"));
}

SIMULATED(a_dependent_that_stays_skipped_makes_no_cycle)
{
    skip_a_job_of_a_cycle();
    assert_true(retry(1, 1).is_done);
    assert_int_equal(count(JOB_SKIPPED), 1);
    assert_true(retry(2, 2).is_refused_as_cycle);
}

SIMULATED(a_named_job_that_stays_skipped_makes_no_cycle)
{
    skip_a_job_of_a_cycle();
    assert_true(retry(1, 2).is_refused_as_cycle);
    assert_true(retry(1, 3).is_refused_as_cycle);
    assert_true(retry(2, 3).is_done);
    assert_int_equal(count(JOB_SKIPPED), 1);
}

SIMULATED(a_skipped_job_does_not_come_back_into_a_batch_that_has_failed)
{
    AUTO_BYTES struct bytes jobs = {0};

    simulation_submit(UID, "");
    strings_add(&jobs, "after=1");
    strings_add(&jobs, "retries=0");
    finish(client_submit(&(struct submit_call){.uid = UID, .jobs = &jobs, .max_fails = 1}));
    end_the_running_job(1);
    end_the_running_job(1);
    assert_true(retry(1, 1).is_done);
    end_the_running_job(0);
    assert_int_equal(count(JOB_RUNNING), 0);
    assert_int_equal(count(JOB_SKIPPED), 1);
    assert_true(retry(2, 2).is_done);
    assert_int_equal(count(JOB_RUNNING), 1);
}

static void submit_items(int64_t items, const char *options)
{
    assert_true(
        finish(client_submit(&(struct submit_call){.uid = UID, .options = options, .items = items}))
            .is_done);
}

SIMULATED(no_dependent_starts_from_a_window_once_a_retry_is_answered)
{
    simulation_submit(UID, "hold=1");
    submit_items(100, "after_any=1");
    submit_items(100, "after_any=1 priority=1");
    assert_true(simulation_amend(REQUEST_CANCEL, 1, NULL));
    simulation_settle();
    for (int i = 0; i < 20; i++) {
        simulation_end_attempt(simulation.runners.items[0], 0);
        simulation_settle();
    }
    assert_true(client_group("default").claimed > 1);
    assert_true(retry(1, 1).is_done);
    simulation.started.count = 0;
    end_the_running_job(0);
    assert_int_equal(simulation.started.count, 0);
}

SIMULATED(a_dependency_that_an_edit_is_still_dropping_skips_nothing)
{
    submit_items(1200, "hold=1");
    int64_t id = simulation_submit(UID, "after=2-1200");
    struct simulated_call *edit = client_amend(&(struct amend_call){
        .kind = REQUEST_EDIT, .uid = UID, .ids = {id, id}, .options = "after=1"});

    while (!client_progress(edit).has_taken_effect)
        assert_true(simulation_step());
    assert_true(simulation_amend(REQUEST_CANCEL, 1200, NULL));
    assert_true(finish(edit).is_done);
    assert_int_equal(count(JOB_SKIPPED), 0);
}

static int64_t count_refused_by_retry(int64_t first, int64_t last)
{
    struct call_progress progress = retry(first, last);

    assert_true(progress.is_done);
    return progress.jobs_refused;
}

SIMULATED(a_retry_refuses_a_named_job_that_it_cannot_queue)
{
    for (int i = 0; i < 3; i++)
        simulation_submit(UID, "hold=1");
    simulation_submit(UID, "after=3");
    assert_true(simulation_amend(REQUEST_EDIT, 1, "after=2-3"));
    finish(client_amend(&(struct amend_call){.kind = REQUEST_CANCEL, .uid = UID}));
    assert_int_equal(count_refused_by_retry(4, 4), 1);
    assert_int_equal(count_refused_by_retry(1, 2), 1);
    assert_int_equal(count(JOB_SKIPPED), 2);
    assert_int_equal(count_refused_by_retry(1, 4), 0);
    assert_int_equal(count(JOB_QUEUED), 4);
}

SIMULATED(a_retry_of_a_chain_that_points_forward_refuses_nothing)
{
    simulation_submit(UID, "hold=1");
    simulation_submit(UID, "after=1");
    simulation_submit(UID, "hold=1");
    assert_true(simulation_amend(REQUEST_EDIT, 1, "after=3"));
    assert_true(simulation_amend(REQUEST_CANCEL, 3, NULL));
    assert_int_equal(count_refused_by_retry(1, 3), 0);
    assert_int_equal(count(JOB_QUEUED), 3);
}

SIMULATED(a_pruned_dependency_is_noticed_beside_the_batch_of_another_user)
{
    simulation_submit(UID, "hold=1");
    simulation_submit(UID, "hold=1");
    assert_true(simulation_amend(REQUEST_CANCEL, 2, NULL));
    finish(client_amend(&(struct amend_call){.kind = REQUEST_PRUNE, .uid = UID}));
    struct simulated_call *batch =
        client_submit(&(struct submit_call){.uid = UID + 1, .options = "hold=1", .items = 1000});

    assert_int_equal(simulation_submit(UID, "hold=1"), 1003);
    assert_int_equal(simulation_submit(UID, "after=1-1003"), 0);
    assert_int_equal(simulation_submit(UID, "after=3-1003"), 1004);
    assert_false(client_progress(batch).is_done);
    finish(batch);
}

SIMULATED(root_depends_on_the_jobs_of_a_batch_that_is_still_being_made)
{
    simulation_submit(UID, "hold=1");
    assert_true(simulation_amend(REQUEST_CANCEL, 1, NULL));
    struct simulated_call *batch =
        client_submit(&(struct submit_call){.uid = UID, .options = "hold=1", .items = 1000});

    assert_int_equal(simulation_submit(0, "after_any=1-1001"), 1002);
    finish(batch);
    finish(
        client_amend(&(struct amend_call){.kind = REQUEST_CANCEL, .uid = UID, .ids = {2, 1000}}));
    assert_int_equal(count(JOB_RUNNING), 0);
    assert_true(simulation_amend(REQUEST_CANCEL, 1001, NULL));
    simulation_settle();
    assert_int_equal(count(JOB_RUNNING), 1);
}

static struct simulated_call *move_to_small(void)
{
    return client_amend(&(struct amend_call){
        .kind = REQUEST_EDIT, .uid = UID, .group = "default", .options = "group=small"});
}

SIMULATED(an_edit_of_more_jobs_than_the_group_has_room_for_moves_none)
{
    simulation_group("small", "max_queued=2");
    submit_items(3, "hold=1");
    assert_true(finish(move_to_small()).is_refused);
    assert_int_equal(count(JOB_QUEUED), 3);
}

SIMULATED(an_edit_of_a_job_that_is_too_big_for_the_group_moves_none)
{
    simulation_group("default", "children=2");
    simulation_group("small", "children=1");
    simulation_submit(UID, "hold=1");
    simulation_submit(UID, "hold=1 slots=2");
    assert_true(finish(move_to_small()).is_refused);
    assert_int_equal(count(JOB_QUEUED), 2);
}

SIMULATED(a_submission_does_not_take_the_room_of_an_edit_under_way)
{
    simulation_group("small", "max_queued=1000");
    submit_items(1000, "hold=1");
    struct simulated_call *edit = move_to_small();

    while (count(JOB_QUEUED) == 1000)
        assert_true(simulation_step());
    assert_int_equal(simulation_submit(UID, "hold=1 group=small"), 0);
    assert_true(finish(edit).is_done);
    assert_int_equal(client_group("small").jobs[JOB_QUEUED], 1000);
}

SIMULATED(an_edit_whose_group_shuts_down_under_it_is_refused_and_loses_no_job)
{
    simulation_group("small", "children=1");
    submit_items(1000, "hold=1");
    struct simulated_call *edit = move_to_small();

    while (count(JOB_QUEUED) == 1000)
        assert_true(simulation_step());
    client_shut_down("small", true, 1000);
    assert_true(finish(edit).is_refused);
    assert_in_range(count(JOB_QUEUED), 1, 999);
    assert_int_equal(count(JOB_QUEUED) + client_group("small").jobs[JOB_QUEUED], 1000);
}
