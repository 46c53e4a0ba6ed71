/* The planner and the ledger, on candidates that are a plain array. */
#include <stdlib.h>

#include "schedule/planner.h"
#include "tests/support/test.h"

#define JOBS_MAX 64

static struct plan plan;
static struct job jobs[JOBS_MAX + 1];
static int job_count;
static struct bytes taken, reason;

static bool first(void *source, int64_t group, int32_t queue, int64_t uid, struct candidate *found)
{
    const struct job *best = NULL;

    (void)source;
    for (const struct job *job = jobs + 1; job <= jobs + job_count; job++)
        if (job->phase == PHASE_READY && job->group == group && job->queue == queue &&
            job->uid >= uid && (!best || job->uid < best->uid))
            best = job;
    if (best)
        *found = (struct candidate){best->id, best->uid, needs_of_job(&plan.ledger, best)};
    return best;
}

static void take(void *source, const struct candidate *candidate)
{
    (void)source;
    jobs[candidate->id].phase = PHASE_CLAIMED;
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
        jobs[job_count] =
            (struct job){job_count, group, uid, PHASE_READY, .queue = QUEUE_SHARED, .slots = slots};
    }
}

static const char *run(void)
{
    planner_run(&plan, &(struct candidates){first, take, NULL});
    return bytes_text(&taken);
}

static const char *explain(int id)
{
    bytes_clear(&reason);
    planner_explain(&plan, &plan.groups.items[jobs[id].group - 1], &jobs[id], &reason);
    return bytes_text(&reason);
}

static int clear(void **state)
{
    (void)state;
    ledger_free(&plan.ledger);
    free(plan.groups.items);
    free(plan.queues.items);
    plan = (struct plan){0};
    bytes_free(&taken);
    bytes_free(&reason);
    job_count = 0;
    return 0;
}

#define PLANNER_TEST(name) TEST_WITH(name, NULL, clear)

PLANNER_TEST(users_take_turns_at_the_free_children)
{
    add_group(5, 1)->previous_uid = 10;
    add_jobs(3, 1, 10, 1);
    add_jobs(3, 1, 20, 1);
    assert_string_equal(run(), "4 1 5 2");
    assert_string_equal(explain(3), "waiting for a free child");
}

PLANNER_TEST(a_job_behind_a_wide_one_is_told_so)
{
    add_group(8, 1);
    add_jobs(1, 1, 10, 8);
    add_jobs(1, 1, 10, 1);
    assert_string_equal(run(), "");
    assert_string_equal(explain(1), "waiting for 8 free children (7 now)");
    assert_string_equal(explain(2), "waiting behind job 1, which needs 8 free children");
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
