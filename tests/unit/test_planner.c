/* The planner and the ledger, on candidates that are a plain array. */
#include <stdlib.h>

#include "common/clock.h"
#include "scheduler/planner.h"
#include "tests/support/test.h"

#define JOBS_MAX 64

static struct plan plan;
static struct job jobs[JOBS_MAX + 1];
static struct needs granted[JOBS_MAX + 1];
static int job_count;
static struct bytes taken, reason;

static int64_t line_of(const struct job *job)
{
    return LINE_OF(job->uid, job_shape(job));
}

static bool first(void *source, int64_t group, int32_t queue, int64_t line, struct candidate *found)
{
    const struct job *best = NULL;

    (void)source;
    for (const struct job *job = jobs + 1; job <= jobs + job_count; job++)
        if (job->phase == PHASE_READY && job->group == group && job->queue == queue &&
            line_of(job) >= line && (!best || line_of(job) < line_of(best)))
            best = job;
    if (best)
        *found = planner_candidate(&plan, best, job_shape(best));
    return best;
}

static void take(void *source, const struct candidate *candidate)
{
    (void)source;
    jobs[candidate->id].phase = PHASE_CLAIMED;
    granted[candidate->id] = candidate->needs;
    bytes_format(&taken, "%s%d", taken.size ? " " : "", (int)candidate->id);
}

/* Its id is its place, from 1. It has one shared queue. */
static struct planned_queue *add_group(int64_t size, int64_t running)
{
    struct planned_group *group = ARRAY_ADD(plan.groups);
    struct planned_queue *queue = ARRAY_ADD(plan.queues);

    *group = (struct planned_group){(int64_t)plan.groups.count, .size = size, .running = running};
    *queue = (struct planned_queue){plan.groups.count - 1, .number = QUEUE_SHARED};
    ledger_set_limit(&plan.ledger, CAPACITY_CHILDREN, group->id, size);
    ledger_book(
        &plan.ledger,
        &(struct needs){group->id, .amounts = {[CAPACITY_CHILDREN] = 1, [CAPACITY_RUNNING] = 1}},
        running);
    return queue;
}

static void add_jobs(int count, int64_t group, uint32_t uid, int32_t slots)
{
    while (count-- > 0) {
        job_count++;
        jobs[job_count] = (struct job){job_count,
                                       group,
                                       uid,
                                       PHASE_READY,
                                       .queue = QUEUE_SHARED,
                                       .slots = slots,
                                       .limits.timeout_ms = GROUP_DEFAULT};
    }
}

/* `resources` are as a job stores them, and a time limit of 0 is none. */
static struct job *add_asking(int64_t group, const char *resources, int64_t timeout_ms)
{
    add_jobs(1, group, 10, 1);
    bytes_add_text(&jobs[job_count].resources, resources);
    jobs[job_count].limits.timeout_ms = timeout_ms;
    return &jobs[job_count];
}

static void add_running(int64_t group, const char *resources, int64_t ends_at_ms)
{
    struct job *job = add_asking(group, resources, 0);
    struct needs needs = needs_of_job(&plan.ledger, job);

    job->phase = PHASE_RUNNING;
    assert_true(ledger_place(&plan.ledger, &needs));
    ledger_book(&plan.ledger, &needs, 1);
    *ARRAY_ADD(plan.bookings) = (struct booking){needs, -1000, ends_at_ms};
}

static void add_machine(int64_t cores, int gpus)
{
    ledger_set_limit(&plan.ledger, CAPACITY_CORES, 0, cores);
    for (char name[] = "0"; name[0] < '0' + gpus; name[0]++)
        ledger_set_named_limit(&plan.ledger, CAPACITY_GPU, name, GPU_PARTS);
}

static const char *run(void)
{
    planner_run(&plan, &(struct candidates){first, take, NULL});
    return bytes_text(&taken);
}

static const char *explain(int id)
{
    const struct explanation explanation =
        planner_explain(&plan, &plan.groups.items[jobs[id].group - 1], &jobs[id]);

    bytes_free(&reason);
    reason = explanation.text;
    if (explanation.starts_by_ms)
        bytes_format(&reason, " by %d", (int)explanation.starts_by_ms);
    return bytes_text(&reason);
}

static int clear(void **state)
{
    (void)state;
    plan_free(&plan);
    for (int id = 1; id <= job_count; id++)
        job_free(&jobs[id]);
    bytes_free(&taken);
    bytes_free(&reason);
    job_count = 0;
    return 0;
}

#define PLANNER_TEST(name) TEST_WITH(name, NULL, clear)

PLANNER_TEST(equal_users_alternate_at_the_free_children)
{
    add_group(5, 1);
    add_machine(4, 0);
    add_jobs(3, 1, 10, 1);
    add_jobs(3, 1, 20, 1);
    assert_string_equal(run(), "1 4 2 5");
    assert_string_equal(explain(3), "waiting for a free child");
}

PLANNER_TEST(a_job_behind_a_wide_one_is_told_so)
{
    add_group(8, 1);
    add_jobs(1, 1, 10, 8);
    add_jobs(1, 1, 10, 1);
    assert_string_equal(run(), "");
    assert_string_equal(explain(1), "waiting for 8 free children (7 now)");
    assert_string_equal(explain(2), "waiting behind job 1, which needs 8 free children (7 now)");
}

PLANNER_TEST(the_user_with_least_use_goes_first_unless_root_says_otherwise)
{
    add_group(3, 0);
    plan_user(&plan, 10)->seconds = 100;
    add_jobs(2, 1, 10, 1);
    add_jobs(3, 1, 20, 1);
    jobs[2].flags = JOB_FIRST;
    assert_string_equal(run(), "2 3 4");
}

PLANNER_TEST(of_jobs_that_were_put_first_one_that_waits_holds_up_no_other)
{
    add_group(8, 0);
    add_machine(4, 1);
    add_running(1, "gpu_parts=1000", NEVER);
    add_asking(1, "cores=1", 0);
    add_asking(1, "gpu_parts=1000", 0)->flags = JOB_FIRST;
    add_asking(1, "cores=1", 0)->flags = JOB_FIRST;
    assert_string_equal(run(), "4 2");
}

PLANNER_TEST(a_job_that_shares_the_shape_of_one_that_waits_is_told_so)
{
    add_group(8, 0);
    add_machine(4, 1);
    const struct job *big = add_asking(1, "gpu_parts=2000", 0);
    struct job *small = add_asking(1, "cores=1", 0);

    while (job_shape(small) != job_shape(big))
        small->limits.timeout_ms++;
    assert_string_equal(run(), "");
    assert_string_equal(explain(1), "waiting for 2 GPUs (the machine now has only 1)");
    assert_string_equal(explain(2), "waiting behind job 1");
}

PLANNER_TEST(no_start_time_is_promised_in_a_group_that_may_hold_back)
{
    add_group(8, 0);
    add_machine(4, 0);
    add_running(1, "cores=1", 5000);
    ledger_set_limit(&plan.ledger, CAPACITY_STARTS, 1, 2)->cause = "the rate";
    add_asking(1, "cores=4", 0);
    assert_string_equal(run(), "");
    assert_string_equal(explain(2), "waiting for 4 cores (3 free)");
}

PLANNER_TEST(only_a_job_that_ends_in_time_passes_a_reservation_in_any_group)
{
    add_group(8, 0);
    add_group(8, 0);
    add_machine(4, 0);
    add_running(1, "cores=1", 5000);
    add_asking(1, "cores=4", 0);
    add_asking(2, "cores=1", 0);
    add_asking(2, "cores=1", 5001);
    add_asking(2, "cores=1", 5000);
    add_asking(2, "", 0);
    assert_string_equal(run(), "5 6");
    assert_string_equal(explain(2), "waiting for 4 cores (2 free) by 5000");
    assert_string_equal(explain(3), "waiting behind job 2, which needs 4 cores (2 free)");
}

PLANNER_TEST(a_job_that_needs_nothing_lacking_passes_if_it_leaves_room)
{
    add_group(8, 0);
    add_machine(8, 1);
    add_running(1, "gpu_parts=1000", NEVER);
    add_asking(1, "cores=6 gpu_parts=1000", 0);
    add_asking(1, "cores=2", 0);
    add_asking(1, "cores=1", 0);
    assert_string_equal(run(), "3");
    assert_string_equal(explain(2), "waiting for 1 GPU (0 of 1 free)");
}

PLANNER_TEST(a_job_that_no_longer_fits_the_machine_holds_nothing_up)
{
    add_group(8, 0);
    add_machine(2, 0);
    add_asking(1, "cores=4", 0);
    add_asking(1, "cores=2", 0);
    assert_string_equal(run(), "2");
    assert_string_equal(explain(1), "waiting for 4 cores (the machine now has only 2)");
}

PLANNER_TEST(shares_fill_one_gpu_before_they_break_into_another)
{
    add_group(8, 0);
    add_machine(8, 2);
    add_asking(1, "gpu_parts=500", 0);
    add_asking(1, "gpu_parts=500", 0);
    add_asking(1, "gpu_parts=1000", 0);
    assert_string_equal(run(), "1 2 3");
    assert_int_equal(granted[1].named[0].key, granted[2].named[0].key);
    assert_int_not_equal(granted[1].named[0].key, granted[3].named[0].key);
}

PLANNER_TEST(quick_jobs_that_book_resources_are_prefetched_but_not_behind_a_long_one)
{
    add_group(8, 0)->prefetch_room = 9;
    add_machine(3, 0);
    add_running(1, "cores=1", NEVER);
    add_asking(1, "cores=2", 0);
    add_asking(1, "cores=1", 0);
    add_asking(1, "cores=3", 0);
    assert_string_equal(run(), "2 3");
}

PLANNER_TEST(a_cap_goes_to_the_group_with_fewest_running)
{
    add_group(8, 2);
    add_group(8, 0);
    ledger_set_limit(&plan.ledger, CAPACITY_RUNNING, 0, 5);
    add_jobs(4, 1, 10, 1);
    add_jobs(4, 2, 10, 1);
    assert_string_equal(run(), "5 6 1");
    assert_string_equal(explain(2), "waiting, as the daemon is at max_running (5)");
}

PLANNER_TEST(an_obstacle_or_a_halt_is_the_reason)
{
    add_group(1, 0);
    add_group(1, 0);
    add_jobs(1, 1, 10, 1);
    add_jobs(1, 2, 10, 1);
    plan.groups.items[0].obstacle = "paused";
    plan.halt = "full";
    assert_string_equal(run(), "");
    assert_true(plan.is_held_up);
    assert_string_equal(explain(1), "paused");
    assert_string_equal(explain(2), "full");
}

PLANNER_TEST(a_cap_that_nobody_else_waits_for_allows_prefetching_up_to_a_wide_job)
{
    add_group(2, 1)->prefetch_room = 9;
    ledger_set_limit(&plan.ledger, CAPACITY_RUNNING, 0, 1);
    add_jobs(3, 1, 10, 1);
    add_jobs(1, 1, 10, 2);
    assert_string_equal(run(), "1 2 3");
    assert_false(plan.queues.items[0].must_withdraw);
}

PLANNER_TEST(prefetching_gives_way_to_a_group_that_waits_for_the_cap)
{
    add_group(2, 2)->prefetch_room = 9;
    plan.queues.items[0].prefetched_kinds = CAPACITY_BIT(CAPACITY_RUNNING);
    add_group(2, 0);
    ledger_set_limit(&plan.ledger, CAPACITY_RUNNING, 0, 2);
    add_jobs(3, 1, 10, 1);
    add_jobs(1, 2, 10, 1);
    assert_string_equal(run(), "");
    assert_true(plan.queues.items[0].must_withdraw);
}

PLANNER_TEST(nothing_is_prefetched_past_a_lowered_limit)
{
    add_group(4, 4)->prefetch_room = 9;
    ledger_set_limit(&plan.ledger, CAPACITY_RUNNING, 0, 2);
    add_jobs(3, 1, 10, 1);
    assert_string_equal(run(), "");
}

static void check_random_plan(void)
{
    int64_t groups = 1 + (int64_t)test_random(4), cap = 1 + (int64_t)test_random(12);

    for (int64_t group = 0; group < groups; group++)
        add_group(2 + (int64_t)test_random(5), (int64_t)test_random(2));
    ledger_set_limit(&plan.ledger, CAPACITY_RUNNING, 0, cap + groups);
    while (job_count < 20)
        add_jobs(1, 1 + (int64_t)test_random((uint64_t)groups), (uint32_t)test_random(3),
                 test_random(4) ? 1 : 1 + (int32_t)test_random(8));
    run();
    ARRAY_FOREACH(row, plan.ledger.rows)
        assert_true(row->used <= row->limit);
    for (int id = 1; id <= job_count; id++)
        if (jobs[id].phase == PHASE_READY)
            assert_string_not_equal(explain(id), "about to start");
}

PLANNER_TEST(nothing_is_overbooked_and_every_job_that_stays_has_a_reason)
{
    for (int i = 0; i < 2000; i++) {
        check_random_plan();
        clear(NULL);
    }
}
