/* The time that a batch has left. */
#include "scheduler/open_batches.h"
#include "tests/support/test.h"

static void tell(struct open_batch **table, int64_t now_ms, struct batch_counts counts)
{
    struct round round;

    round_init(&round);
    *ARRAY_ADD(round.batches) =
        (struct batch_progress){.batch = 1, .counts = counts, .ids = {!*table, 10000}};
    open_batches_update(table, &round, now_ms);
    round_free(&round);
}

static int64_t left(const struct open_batch *batch, int64_t now_ms, int children, int64_t run_ms)
{
    struct running_jobs running = {0};

    for (int i = 0; i < children; i++)
        open_batch_add_running(batch, run_ms, &running);
    return open_batch_time_left(batch, &running, now_ms);
}

TEST(long_jobs_share_the_work_that_is_left_among_their_children)
{
    struct open_batch *batch = NULL;

    tell(&batch, 0, (struct batch_counts){.unfinished = 13});
    assert_int_equal(left(batch, 0, 4, 0), -1);
    tell(&batch, 60000, (struct batch_counts){.unfinished = 12, .runs = 1, .ran_ms = 60000});
    assert_int_equal(left(batch, 60000, 4, 0), 180000);
    assert_int_equal(left(batch, 80000, 4, 20000), 160000);
    assert_int_equal(left(batch, 80000, 12, 20000), 40000);
    assert_int_equal(left(batch, 80000, 0, 0), -1);
    tell(&batch, 90000, (struct batch_counts){.runs = 13});
    assert_null(batch);
}

TEST(quick_jobs_go_by_their_rate_and_a_pause_does_not_count)
{
    struct open_batch *batch = NULL;

    tell(&batch, 0, (struct batch_counts){.unfinished = 10000});
    tell(&batch, 5000, (struct batch_counts){.unfinished = 9999, .runs = 1});
    tell(&batch, 6000, (struct batch_counts){.unfinished = 9000, .runs = 1001});
    assert_int_equal(left(batch, 6000, 0, 0), 9000);
    assert_int_equal(left(batch, 60000, 0, 0), -1);
    tell(&batch, 70000, (struct batch_counts){.unfinished = 8500, .runs = 1500});
    tell(&batch, 71000, (struct batch_counts){.unfinished = 8000, .runs = 2000});
    assert_int_equal(left(batch, 71000, 0, 0), 16000);
    open_batches_free(&batch);
}
