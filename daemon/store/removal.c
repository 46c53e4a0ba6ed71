#include "store/removal.h"

#include "store/accounts.h"
#include "store/attempts.h"
#include "store/contexts.h"
#include "store/groups.h"
#include "store/job_rows.h"
#include "store/outputs.h"
#include "store/scheduled_jobs.h"

#define ROWS_PER_STEP 256

static void delete_attempt(struct store *store, struct output_key key)
{
    struct attempt_record attempt;

    if (!attempts_load(store, key.job, key.attempt, &attempt, NULL))
        return;
    outputs_delete(store, key, &attempt);
    sql_run(&store->sql, "DELETE FROM attempts WHERE job = ? AND number = ?", INT(key.job),
            INT(key.attempt));
}

static bool delete_some_dependencies(struct store *store, int64_t job)
{
    if (!sql_integer(&store->sql, "SELECT 1 FROM dependencies WHERE child = ?", INT(job)))
        return false;
    sql_run(&store->sql,
            "DELETE FROM dependencies WHERE child = ?1 AND (parent, must_succeed) IN "
            "(SELECT parent, must_succeed FROM dependencies WHERE child = ?1 LIMIT ?2)",
            INT(job), INT(ROWS_PER_STEP));
    slice_count(store, sqlite3_changes(store->sql.connection));
    return true;
}

/* Files go first, as that is what makes room on a full disk. True if nothing is left. */
static bool delete_parts(struct store *store, int64_t job, int64_t stamp, int32_t attempts)
{
    for (bool is_first = true; is_first || !slice_is_over(store); is_first = false) {
        delete_attempt(store, (struct output_key){job, stamp, attempts});
        attempts -= attempts > 0;
        if (attempts == 0 && !delete_some_dependencies(store, job)) {
            sql_run(&store->sql, "DELETE FROM attempts WHERE job = ?", INT(job));
            return true;
        }
    }
    sql_run(&store->sql, "REPLACE INTO pruned VALUES (?, ?, ?)", INT(job), INT(attempts),
            INT(stamp));
    store->has_pruned_jobs = true;
    return false;
}

void removal_delete_job(struct store *store, const struct job *job)
{
    delete_parts(store, job->id, outputs_stamp(job), job->attempts);
    sql_run(&store->sql, "DELETE FROM jobs WHERE id = ?", INT(job->id));
    if (job->flags & JOB_SCHEDULED)
        scheduled_jobs_remove(store, job);
    if (!job->batch)
        sql_run(&store->sql, "UPDATE requests SET pruned_at = ? WHERE first_id = ?",
                INT(store->round->now_ms), INT(job->id));
    accounts_count(job_rows_account(store, job), job->phase, -1);
    contexts_count_uses(store, job->context, -1);
    store->has_empty_groups |= groups_find(store, job->group)->state.removed;
    store->has_free_pages = true;
}

static void finish_pruned_job(struct store *store)
{
    int64_t job = 0, stamp = 0;
    int32_t attempts = 0;

    store->has_pruned_jobs = rows_first(
        sql_query(&store->sql, "SELECT job, attempts, output_stamp FROM pruned ORDER BY attempts"),
        TO(job), TO(attempts), TO(stamp));
    if (job && delete_parts(store, job, stamp, attempts))
        sql_run(&store->sql, "DELETE FROM pruned WHERE job = ?", INT(job));
    store->has_free_pages |= job != 0;
}

static void delete_empty_groups(struct store *store)
{
    struct stored_group *group, *next;

    HASH_ITER(hh, store->groups, group, next)
        if (group->state.removed && accounts_delete(store, group))
            groups_delete(store, group);
    store->has_empty_groups = false;
}

static void free_some_pages(struct store *store)
{
    int64_t pages = sql_integer(&store->sql, "PRAGMA freelist_count");

    if (pages > 0)
        sql_script(&store->sql, "PRAGMA incremental_vacuum(128)");
    int64_t freed = pages - sql_integer(&store->sql, "PRAGMA freelist_count");

    store->has_free_pages = freed > 0 && freed < pages;
    store->freed_pages += freed;
    slice_count(store, freed);
}

void removal_carry_on(struct store *store)
{
    if (store->has_empty_groups)
        delete_empty_groups(store);
    while (store->has_pruned_jobs && !slice_is_over(store))
        finish_pruned_job(store);
    while (store->has_free_pages && !slice_is_over(store))
        free_some_pages(store);
}

bool removal_is_owed(const struct store *store)
{
    return store->has_pruned_jobs || store->has_free_pages;
}
