/* Chooses the finished jobs that a prune request or a retention rule deletes. */
#include "output/files.h"
#include "store/batch_progress.h"
#include "store/contexts.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_scan.h"
#include "store/outputs.h"
#include "store/removal.h"
#include "store/scheduled_jobs.h"

/* A client may still be retrying the request of a job that has come and gone. */
#define REQUEST_MEMORY_MS (INT64_C(24) * 3600 * 1000)

/* Whether a request under way has found the job there, and is going to depend on it. */
static bool is_new_dependency(const struct store *store, const struct job *job)
{
    struct request *request;

    TAILQ_FOREACH(request, &store->round->requests, link) {
        const struct outline *outline =
            request->kind == REQUEST_SUBMIT ? &submission_of(request)->outline
            : request->kind == REQUEST_EDIT ? &amendment_of(request)->outline
                                            : NULL;

        if (outline && (request->uid == 0 || request->uid == job->uid) &&
            job->id >= outline->needed.first && job->id <= outline->needed.last)
            return true;
    }
    return false;
}

static bool is_needed(struct store *store, const struct job *job)
{
    slice_count(store, store->has_dependency_changes ? 32 : 0);
    return is_new_dependency(store, job) ||
           sql_integer(&store->sql,
                       "SELECT 1 FROM pending_dependents WHERE parent = ?1"
                       " UNION ALL SELECT 1 FROM hooks WHERE job = ?1"
                       " UNION ALL SELECT 1 FROM dependency_changes WHERE (uid = 0 OR uid = ?2) "
                       "AND parents IS NOT NULL AND ?1 BETWEEN first_id AND last_id"
                       " UNION ALL SELECT 1 FROM batches INDEXED BY batches_expanding "
                       "WHERE next_id IS NOT NULL AND ?1 BETWEEN first_needed AND last_id",
                       INT(job->id), INT(job->uid));
}

/* Leaves `prune->dependent` set if the slice ran out before it could tell. */
static bool has_unfinished_dependent(struct store *store, struct amendment *prune, int64_t job)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT child, " SQL_UNFINISHED " FROM dependencies LEFT JOIN jobs ON id = child "
                  "WHERE parent = ? AND child >= ? ORDER BY child",
                  INT(job), INT(prune->dependent));

    prune->dependent = 0;
    for (int64_t child, is_unfinished; rows_read(&rows, TO(child), TO(is_unfinished));) {
        if (is_unfinished)
            return true;
        if (slice_is_over(store)) {
            prune->dependent = child;
            return true;
        }
    }
    return false;
}

static void delete_batch_if_empty(struct store *store, int64_t batch)
{
    int64_t first_id = sql_integer(&store->sql,
                                   "SELECT first_id FROM batches WHERE id = ? AND NOT EXISTS ("
                                   "SELECT 1 FROM jobs WHERE id BETWEEN first_id AND last_id)",
                                   INT(batch));

    if (!first_id)
        return;
    batch_progress_delete(store, batch);
    sql_run(&store->sql, "DELETE FROM batches WHERE id = ?", INT(batch));
    sql_run(&store->sql, "UPDATE requests SET pruned_at = ? WHERE first_id = ?",
            INT(store->round->now_ms), INT(first_id));
}

/* The last job that was deleted. Its batch and its output folder may now be empty. */
struct last_deleted {
    int64_t job, batch;
};

static void delete_emptied(struct store *store, struct last_deleted *last, const struct job *next)
{
    if (last->batch && last->batch != next->batch)
        delete_batch_if_empty(store, last->batch);
    if (last->job &&
        (!next->id || last->job / OUTPUT_JOBS_PER_FOLDER != next->id / OUTPUT_JOBS_PER_FOLDER))
        outputs_delete_folder(store, last->job);
    *last = (struct last_deleted){next->id, next->batch};
}

static void note_deletions(struct store *store)
{
    contexts_save_uses(store);
    sql_run(&store->sql, "UPDATE meta SET last_id = ?", INT(store->last_id));
    sql_run(&store->sql,
            "DELETE FROM requests WHERE first_id IN (SELECT first_id FROM requests "
            "WHERE pruned_at < ? LIMIT 1000)",
            INT(store->round->now_ms - REQUEST_MEMORY_MS));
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
    AUTO_SCAN struct job_scan scan = {store, &prune->selector, .phases = PHASES_FINAL};

    for (int64_t passed = 0; passed <= prune->most_matches && job_scan_next(&scan);)
        passed++;
    slice_begin(store, SLICE_MS);
    return scan.is_complete ? NEVER - 1 : scan.job.finished_at_ms;
}

/* Whether it has come to the end of its selection, or has found as many as it is to prune. */
static bool prune_selected(struct store *store, struct amendment *prune)
{
    AUTO_SCAN struct job_scan scan = {store, &prune->selector, PHASES_FINAL, .at = prune->cursor};
    struct last_deleted last = {0};
    bool is_done = false;

    while (!is_done && job_scan_next(&scan)) {
        const struct job_facts facts = job_facts(&scan.job);
        bool is_young = scan.job.finished_at_ms > prune->ended_before_ms;
        bool stays = is_young || pins_hold(&prune->pins, &facts) || is_needed(store, &scan.job);

        prune->dependent = stays || scan.job.id != prune->cursor + 1 ? 0 : prune->dependent;
        stays = stays || has_unfinished_dependent(store, prune, scan.job.id) || store->sql.error;
        if (prune->dependent) {
            scan.at = scan.job.id - 1;
            break;
        }
        is_done =
            is_young ? !note_young(prune, &scan.job) : ++prune->matched >= prune->most_matches;
        prune->passed_over += stays;
        prune->changed += !stays;
        if (stays || prune->is_dry_run)
            continue;
        delete_emptied(store, &last, &scan.job);
        removal_delete_job(store, &scan.job);
    }
    delete_emptied(store, &last, &(struct job){0});
    prune->cursor = scan.at;
    return is_done || scan.is_complete;
}

/* Selects the excess of the next user who has more finished jobs than are kept. */
static bool select_next_user(struct store *store, struct amendment *prune)
{
    const struct stored_group *group = groups_find(store, prune->selector.group);

    for (size_t i = 0; group && i < group->accounts.count; i++) {
        const struct account *account = group->accounts.items[i];
        int64_t excess = phases_sum(account->jobs, PHASES_FINAL) - prune->keeps;

        if (account->uid < prune->next_uid || excess <= 0)
            continue;
        prune->selector.uid = account->uid;
        prune->next_uid = (int64_t)account->uid + 1;
        prune->cursor = prune->matched = 0;
        prune->most_matches = excess;
        prune->ended_before_ms = end_of_first_to_stay(store, prune);
        return true;
    }
    return false;
}

static bool prune_excess(struct store *store, struct amendment *prune)
{
    if (prune->most_matches == NEVER && !select_next_user(store, prune))
        return true;
    return prune_selected(store, prune) && !select_next_user(store, prune);
}

/* A schedule is selected again for as long as that gets any of its jobs pruned. */
static bool prune_scheduled(struct store *store, struct amendment *prune)
{
    for (bool has_selection = prune->cursor != 0; !slice_is_over(store); has_selection = false) {
        int64_t changed = prune->changed;

        if (!has_selection)
            prune->schedule =
                scheduled_jobs_select_excess(store, prune->schedule, &prune->selector);
        if (!prune->schedule)
            return true;
        if (!prune_selected(store, prune))
            return false;
        prune->cursor = 0;
        prune->schedule += prune->changed == changed && !has_selection;
        slice_count(store, 8);
    }
    return false;
}

void prune_apply(struct store *store, struct request *request)
{
    struct amendment *prune = amendment_of(request);
    int64_t changed_before = prune->changed;

    if (prune->walked || !job_ids_check_selector(store, &prune->selector, &request->problem))
        return;
    prune->walked = prune->schedule         ? prune_scheduled(store, prune)
                    : prune->keeps == NEVER ? prune_selected(store, prune)
                                            : prune_excess(store, prune);
    if (prune->changed > changed_before && !prune->is_dry_run)
        note_deletions(store);
    /* Not for keep_finished, which prunes too often to pay for that. */
    store->log_has_secrets |=
        prune->walked && prune->changed && !prune->is_dry_run && !request->is_optional;
}

/* The answer waits until the space is back. */
void prune_confirm(struct store *store, struct request *request)
{
    struct amendment *prune = amendment_of(request);

    prune->refused =
        selector_single_id(&prune->selector) && prune->changed == 0 && prune->next_end_ms == NEVER;
    request->durable = prune->walked;
    request->finished =
        prune->walked && (!prune->changed || !removal_is_owed(store) || store->round->is_last);
}
