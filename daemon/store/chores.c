#include "store/chores.h"

#include "store/batches.h"
#include "store/groups.h"
#include "store/moves.h"
#include "store/walk.h"

void chores_follow_clock(struct store *store)
{
    if (store->round->clock_step_ms == 0)
        return;
    store->clock_steps_ms += store->round->clock_step_ms;
    sql_run(&store->sql, "UPDATE meta SET clock_steps = ?", INT(store->clock_steps_ms));
    store->next_due_ms = 0;
}

/* When the first job with a delay, or else with a time, is due; or NEVER. */
static int64_t load_first_due(struct store *store, bool is_delay, struct job *job)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT " JOB_COLUMNS " FROM jobs INDEXED BY jobs_due WHERE flags & 32 = ? "
                  "AND due_at != 0 AND " SQL_UNFINISHED " ORDER BY due_at LIMIT 1",
                  INT(is_delay ? JOB_DUE_IS_DELAY : 0));

    return job_rows_read(store, &rows, job) ? job->due_at_ms : NEVER;
}

static bool first_due(struct store *store, struct job *job)
{
    int64_t now_ms = store->round->now_ms, delay_ends_ms = load_first_due(store, true, job);
    int64_t time_ms = delay_ends_ms > now_ms ? load_first_due(store, false, job) : NEVER;

    store->next_due_ms = delay_ends_ms < time_ms ? delay_ends_ms : time_ms;
    return store->next_due_ms <= now_ms;
}

static void release_due(struct store *store)
{
    AUTO_JOB struct job job = {0};

    while (store->next_due_ms <= store->round->now_ms && !slice_is_over(store) &&
           first_due(store, &job)) {
        const struct job before = job;

        job.due_at_ms = 0;
        job.flags &= ~(uint32_t)(JOB_BACKS_OFF | JOB_DUE_IS_DELAY);
        moves_apply(store, &before, &job,
                    phase_in(job.phase, PHASES_WAITING) ? PHASE_AS_FITS : job.phase, NULL);
    }
}

/* Returns whether the group is done. */
static bool relane(struct store *store, struct stored_group *group)
{
    struct selector selector = selector_of_user(EVERY_USER);
    AUTO_WALK struct walk walk = {store, &selector, PHASE_BIT(PHASE_READY),
                                  .at = group->relane_from - 1};
    AUTO_JOB struct job job = {0};

    selector.group = group->id;
    while (walk_next(&walk, &job)) {
        const struct job before = job;

        job.lane = LANE_SHARED;
        moves_apply(store, &before, &job, PHASE_READY, NULL);
    }
    groups_set_relane(store, group, walk.is_complete ? 0 : walk.at + 1);
    return walk.is_complete;
}

void chores_do(struct store *store)
{
    struct round *round = store->round;
    bool may_unfold = space_allows_starts(store->space);

    slice_begin(store);
    release_due(store);
    slice_begin(store);
    STORED_GROUPS_FOREACH(group, store)
        if (group->relane_from && !relane(store, group))
            round->has_chores = true;
    slice_begin(store);
    if (may_unfold)
        batches_unfold(store);
    slice_begin(store);
    batches_stop_failing(store);
    slice_begin(store);
    dependencies_ripple(store);

    round->unfolding = batches_unfolding(store);
    round->starved = round->unfolding.first && !may_unfold;
    round->next_due_ms = store->next_due_ms;
    round->has_chores |=
        store->has_ripples || store->next_due_ms <= round->now_ms ||
        (!round->starved && (round->unfolding.first || store->has_stopping_batches));
}
