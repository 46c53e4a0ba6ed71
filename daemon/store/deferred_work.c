#include "store/deferred_work.h"

#include "store/batches.h"
#include "store/dependents.h"
#include "store/groups.h"
#include "store/job_ids.h"
#include "store/job_scan.h"
#include "store/removal.h"
#include "store/transitions.h"

void deferred_work_follow_clock(struct store *store)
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
        job.due_at_ms = 0;
        job.flags &= ~(uint32_t)(JOB_BACKS_OFF | JOB_DUE_IS_DELAY);
        transitions_update(store, &job);
    }
}

/* Returns whether the group is done. */
static bool reassign(struct store *store, struct stored_group *group)
{
    struct selector selector = selector_of_user(EVERY_USER);
    AUTO_SCAN struct job_scan scan = {store, &selector, PHASE_BIT(PHASE_READY),
                                      .at = group->reassign_from - 1};

    selector.group = group->state.id;
    while (job_scan_next(&scan)) {
        scan.job.queue = QUEUE_SHARED;
        transitions_enter(store, &scan.job, PHASE_READY, NULL);
    }
    groups_set_reassign(store, group, scan.is_complete ? 0 : scan.at + 1);
    return scan.is_complete;
}

static void reassign_groups(struct store *store)
{
    STORED_GROUPS_FOREACH(group, store)
        if (group->reassign_from && !reassign(store, group))
            store->round->has_deferred_work = true;
}

/* Gives each user a slice of their own, and says whether any work is left. The query finds the
 * first uid with work from a given one on, plus 1. */
static bool serve_users(struct store *store, const char *query,
                        void (*work)(struct store *, uint32_t))
{
    for (int64_t from = 0;
         (from = rows_only_integer(sql_prepare(&store->sql, query, &INT(from), 1)));) {
        slice_begin(store, SLICE_MS);
        work(store, (uint32_t)(from - 1));
    }
    return rows_only_integer(sql_prepare(&store->sql, query, &INT(0), 1));
}

static void change_dependencies(struct store *store)
{
    if (store->has_dependency_changes && space_allows_starts(store->space))
        store->has_dependency_changes =
            serve_users(store, "SELECT min(uid) + 1 FROM dependency_changes WHERE uid >= ?",
                        dependency_changes_resume);
}

static void update_dependents(struct store *store)
{
    if (store->has_pending_dependents)
        store->has_pending_dependents = serve_users(
            store, "SELECT min(uid) + 1 FROM pending_dependents WHERE uid >= ?", dependents_update);
}

void deferred_work_do(struct store *store)
{
    static void (*const kinds[])(struct store *) = {
        release_due,         reassign_groups,   batches_expand,   batches_stop_failing,
        change_dependencies, update_dependents, removal_carry_on,
    };
    struct round *round = store->round;

    slices_begin(store);
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        slice_begin(store, SLICE_MS);
        kinds[i](store);
    }
    round->unmade = job_ids_unmade(store);
    round->starved = (round->unmade.first || store->has_dependency_changes) &&
                     !space_allows_starts(store->space);
    round->next_due_ms = store->next_due_ms;
    round->has_deferred_work |=
        store->has_pending_dependents || store->next_due_ms <= round->now_ms ||
        removal_is_owed(store) ||
        (!round->starved &&
         (round->unmade.first || store->has_dependency_changes || store->has_stopping_batches));
}
