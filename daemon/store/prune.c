#include <fcntl.h>
#include <unistd.h>

#include "core/output_path.h"
#include "store/accounts.h"
#include "store/attempts.h"
#include "store/contexts.h"
#include "store/handlers.h"
#include "store/job_rows.h"
#include "store/walk.h"

/* A client may still be retrying the request of a job that has come and gone. */
#define REQUEST_MEMORY_MS (INT64_C(24) * 3600 * 1000)

static bool is_needed(struct store *store, const struct job *job)
{
    return sql_integer(&store->sql,
                       "SELECT 1 FROM dependencies CROSS JOIN jobs ON id = child "
                       "WHERE parent = ?1 AND " SQL_UNFINISHED
                       " UNION ALL SELECT 1 FROM ripples WHERE parent = ?1"
                       " UNION ALL SELECT 1 FROM hooks WHERE job = ?1"
                       " UNION ALL SELECT 1 FROM batches INDEXED BY batches_unfolding "
                       "WHERE next_id IS NOT NULL AND ?1 BETWEEN first_needed AND last_id",
                       INT(job->id));
}

/* Files go first, as that is what makes room on a full disk. */
static void delete_output(struct store *store, const struct job *job)
{
    struct attempt_record attempt;

    for (int32_t number = 1; attempts_load(store, job->id, number, &attempt, NULL); number++) {
        const struct result *result = &attempt.result;
        bool sizes_are_known = !result->output_error && result->stop < STOP_RUNNER_LOST;

        for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
            if (result->output_bytes[stream] > 0 || !sizes_are_known)
                unlinkat(store->folder, output_path(job->id, number, stream).text, 0);
    }
}

static void delete_job(struct store *store, const struct job *job)
{
    struct sql *sql = &store->sql;

    delete_output(store, job);
    sql_run(sql, "DELETE FROM jobs WHERE id = ?", INT(job->id));
    sql_run(sql, "DELETE FROM attempts WHERE job = ?", INT(job->id));
    sql_run(sql, "DELETE FROM dependencies WHERE child = ?", INT(job->id));
    slice_count(store, sqlite3_changes(sql->connection) + job->attempts);
    if (!job->batch)
        sql_run(sql, "UPDATE requests SET pruned_at = ? WHERE first_id = ?",
                INT(store->round->now_ms), INT(job->id));
    accounts_count(job_rows_account(store, job), job->phase, -1);
    contexts_count_uses(store, job->context, -1);
}

static void delete_batch_if_empty(struct store *store, int64_t batch)
{
    int64_t first_id = sql_integer(&store->sql,
                                   "SELECT first_id FROM batches WHERE id = ? AND NOT EXISTS ("
                                   "SELECT 1 FROM jobs WHERE id BETWEEN first_id AND last_id)",
                                   INT(batch));

    if (!first_id)
        return;
    sql_run(&store->sql, "DELETE FROM batches WHERE id = ?", INT(batch));
    sql_run(&store->sql, "UPDATE requests SET pruned_at = ? WHERE first_id = ?",
            INT(store->round->now_ms), INT(first_id));
}

/* Only when no job can come to need it, as a runner may be about to create a file there. */
static void delete_folder_if_unused(struct store *store, int64_t job)
{
    int64_t first = job - job % OUTPUT_JOBS_PER_FOLDER, last = first + OUTPUT_JOBS_PER_FOLDER - 1;

    if (!sql_integer(&store->sql, "SELECT 1 FROM jobs WHERE id BETWEEN ? AND ?", INT(first),
                     INT(last)) &&
        !store->sql.error)
        unlinkat(store->folder, output_folder(job).text, AT_REMOVEDIR);
}

/* What may have become empty with the last job that was deleted. */
struct leftovers {
    int64_t job, batch;
};

static void tidy(struct store *store, struct leftovers *left, const struct job *next)
{
    if (left->batch && left->batch != next->batch)
        delete_batch_if_empty(store, left->batch);
    if (left->job &&
        (!next->id || left->job / OUTPUT_JOBS_PER_FOLDER != next->id / OUTPUT_JOBS_PER_FOLDER))
        delete_folder_if_unused(store, left->job);
    *left = (struct leftovers){next->id, next->batch};
}

static void give_back_space(struct store *store)
{
    contexts_save_uses(store);
    sql_run(&store->sql, "UPDATE meta SET last_id = ?", INT(store->last_id));
    sql_run(&store->sql,
            "DELETE FROM requests WHERE first_id IN (SELECT first_id FROM requests "
            "WHERE pruned_at < ? LIMIT 1000)",
            INT(store->round->now_ms - REQUEST_MEMORY_MS));
    sql_script(&store->sql, "PRAGMA incremental_vacuum(256)");
    store->has_shrunk = true;
}

/* Returns false once the jobs that follow are all too young, as ids rise with time. */
static bool note_young(struct amendment *prune, const struct job *job)
{
    bool rest_are_young = job->submitted_at_ms > prune->ended_before_ms;
    int64_t end = rest_are_young ? job->submitted_at_ms : job->finished_at_ms;

    prune->next_end_ms = end < prune->next_end_ms ? end : prune->next_end_ms;
    return !rest_are_young;
}

/* Ids are nearly in the order of ends. Taking the end of the first job to stay as the limit spares
 * a long job, with an early id, that has only just ended. */
static int64_t end_of_first_to_stay(struct store *store, const struct amendment *prune)
{
    AUTO_WALK struct walk walk = {store, &prune->selector, .phases = PHASES_FINAL};
    AUTO_JOB struct job job = {0};

    for (int64_t passed = 0; passed <= prune->most_matches && walk_next(&walk, &job);)
        passed++;
    slice_begin(store);
    return walk.is_complete ? NEVER - 1 : job.finished_at_ms;
}

void prune_apply(struct store *store, struct request *request)
{
    struct amendment *prune = CONTAINER_OF(request, struct amendment, request);
    AUTO_WALK struct walk walk = {store, &prune->selector, PHASES_FINAL, .at = prune->cursor};
    AUTO_JOB struct job job = {0};
    struct leftovers left = {0};
    int64_t changed_before = prune->changed;

    if (!walk_check_selector(store, &prune->selector, &request->problem))
        return;
    if (prune->most_matches != NEVER && prune->ended_before_ms == NEVER)
        prune->ended_before_ms = end_of_first_to_stay(store, prune);
    while (!request->finished && walk_next(&walk, &job)) {
        const struct job_facts facts = job_facts(&job);

        prune->passed_over++;
        if (job.finished_at_ms > prune->ended_before_ms) {
            request->finished = !note_young(prune, &job);
            continue;
        }
        request->finished = ++prune->matched >= prune->most_matches;
        if (pins_hold(&prune->pins, &facts) || is_needed(store, &job) || store->sql.error)
            continue;
        tidy(store, &left, &job);
        delete_job(store, &job);
        prune->changed++;
        prune->passed_over--;
    }
    tidy(store, &left, &(struct job){0});
    if (prune->changed > changed_before)
        give_back_space(store);
    prune->cursor = walk.at;
    request->finished |= walk.is_complete;
}
