#include "store/accounts.h"
#include "store/batches.h"
#include "store/contexts.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/walk.h"

#define BYTES_PER_JOB 128 /* with its index entries, besides its own text */

static struct submission *submission_of(struct request *request)
{
    return CONTAINER_OF(request, struct submission, request);
}

static bool check_space(const struct store *store, struct submission *submission)
{
    int64_t needed = (int64_t)submission->entries.size + submission->plan.text_bytes +
                     submission->plan.jobs * (BYTES_PER_JOB + 2 * (int64_t)submission->unique.size);

    return space_for_submissions(store->space) > needed ||
           problem_set(&submission->request.problem, PROBLEM_UNAVAILABLE,
                       "the disk of the state folder is full (No space left on device); "
                       "free some, as with 'execctl prune'");
}

static void store_part(struct store *store, struct submission *submission)
{
    if (!submission->batch) {
        sql_run(&store->sql, "INSERT INTO batches (uid) VALUES (?)", INT(submission->context.uid));
        submission->batch = sqlite3_last_insert_rowid(store->sql.connection);
    }
    if (submission->entries.size > 0)
        sql_run(&store->sql, "INSERT INTO parts VALUES (NULL, ?, ?)", INT(submission->batch),
                BLOB(&submission->entries));
    bytes_free(&submission->entries);
}

void submissions_stage(struct store *store, struct request *request)
{
    if (check_space(store, submission_of(request)))
        store_part(store, submission_of(request));
    request->finished = true;
}

void submissions_discard(struct store *store, struct request *request)
{
    int64_t batch = submission_of(request)->batch;

    request->finished = true;
    sql_run(&store->sql, "DELETE FROM batches WHERE id = ? AND first_id IS NULL", INT(batch));
    if (sqlite3_changes(store->sql.connection) > 0)
        sql_run(&store->sql, "DELETE FROM parts WHERE batch = ?", INT(batch));
}

void submissions_discard_all(struct store *store)
{
    sql_script(&store->sql,
               "DELETE FROM parts WHERE batch IN (SELECT id FROM batches WHERE first_id IS NULL);"
               "DELETE FROM batches WHERE first_id IS NULL");
}

static bool find_request(struct store *store, struct submission *submission)
{
    if (submission->request_id.size == 0)
        return false;
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT first_id, last_id FROM requests WHERE uid = ? AND name = ?",
                  INT(submission->context.uid), BLOB(&submission->request_id));
    if (!rows_next(&rows))
        return false;
    submission->ids.first = rows_integer(&rows);
    submission->ids.last = rows_integer(&rows);
    return true;
}

static bool find_unique(struct store *store, struct submission *submission)
{
    if (submission->unique.size == 0)
        return false;
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT ifnull(first_id, jobs.id), ifnull(last_id, jobs.id) FROM accounts "
                  "CROSS JOIN jobs INDEXED BY jobs_unique ON account = accounts.id "
                  "LEFT JOIN batches ON batches.id = batch "
                  "WHERE accounts.uid = ? AND jobs.unique_name = ? AND " SQL_UNFINISHED,
                  INT(submission->context.uid), BLOB(&submission->unique));
    if (!rows_next(&rows))
        return false;
    submission->ids.first = rows_integer(&rows);
    submission->ids.last = rows_integer(&rows);
    return true;
}

/* Keys, names and dependencies must see every job that their user submitted before. */
static bool must_wait(struct store *store, const struct submission *submission)
{
    const struct plan *plan = &submission->plan;

    return store->has_unfolding_batches &&
           (plan->has_keys || plan->wants_last || plan->outside.count || submission->unique.size) &&
           sql_integer(&store->sql, "SELECT 1 FROM batches WHERE uid = ? AND next_id IS NOT NULL",
                       INT(submission->context.uid));
}

/* An upper bound: jobs that are accepted but not made yet. */
static int64_t unmade_jobs(struct store *store, uint32_t uid)
{
    return !store->has_unfolding_batches
               ? 0
               : sql_integer(&store->sql,
                             "SELECT sum(last_id - next_id + 1) FROM batches "
                             "WHERE uid = ? AND next_id IS NOT NULL",
                             INT(uid));
}

static bool check_share(struct store *store, const struct share *share, int64_t unmade,
                        struct problem *problem)
{
    const struct stored_group *group = groups_find(store, share->group);

    if (!group)
        return problem_set(problem, PROBLEM_NO_GROUP, "the group has been removed");
    if (!groups_check_slots(group, share->slots, problem)) {
        problem->ordinal = share->slots_ordinal;
        return false;
    }
    return accounts_check_group_room(group, unmade + share->jobs, problem);
}

static bool check_limits(struct store *store, struct submission *submission)
{
    uint32_t uid = submission->context.uid;
    struct problem *problem = &submission->request.problem;
    int64_t unmade = unmade_jobs(store, uid);

    ARRAY_FOREACH(share, submission->plan.shares)
        if (!check_share(store, share, unmade, problem))
            return false;
    return accounts_check_user_room(store, uid, unmade + submission->plan.jobs, problem);
}

/* Also finds the lowest id that the submission depends on. */
static bool check_dependencies(struct store *store, struct submission *submission,
                               const struct dependency_scope *scope, int64_t *first_needed)
{
    struct problem *problem = &submission->request.problem;
    struct plan *plan = &submission->plan;
    struct dependency_count count = {0};

    if (plan->wants_last)
        *ARRAY_ADD(plan->outside) = (struct outside_dependency){{scope->last, scope->last}, 0};
    ARRAY_FOREACH(outside, plan->outside) {
        struct range ids = outside->ids;

        if (!walk_check_range(store, ids, scope->uid ? scope->uid : EVERY_USER, problem)) {
            problem->ordinal = outside->ordinal;
            return false;
        }
        if (outside > plan->outside.items && outside[-1].ordinal != outside->ordinal)
            count.of_one_job = 0;
        *first_needed = ids.first < *first_needed ? ids.first : *first_needed;
        if (!dependencies_check_count(store, ids, outside->ordinal ? 1 : plan->jobs, &count,
                                      problem) ||
            !walk_check_unpruned(store, ids, problem))
            return false;
    }
    return plan_check(plan, problem);
}

static void publish(struct store *store, struct submission *submission, const struct origin *origin,
                    int64_t first_needed)
{
    store_part(store, submission);
    sql_run(&store->sql,
            "UPDATE batches SET first_id = ?1, next_id = ?1, last_id = ?2, part_offset = 0, "
            "first_needed = ?3, last_before = ?4, form = ?5, context = ?6, submitted_at = ?7, "
            "max_fails = ?8, fails = 0, stopping = 0, unique_name = ?9, options = ?10 "
            "WHERE id = ?11",
            INT(submission->ids.first), INT(submission->ids.last), INT(first_needed),
            INT(origin->scope.last), INT(submission->form), INT(origin->context),
            INT(origin->submitted_at_ms), INT(submission->max_fails), BLOB(&submission->unique),
            BLOB(&submission->options), INT(submission->batch));
    sql_run(&store->sql, "UPDATE meta SET last_id = ?", INT(submission->ids.last));
    store->has_unfolding_batches = true;
}

static void accept(struct store *store, struct submission *submission)
{
    uint32_t uid = submission->context.uid;
    struct origin origin = {
        .scope = {.uid = uid,
                  .last = submission->plan.wants_last ? walk_last_of(store, uid) : 0,
                  .first_id = store->last_id + 1},
        .submitted_at_ms = store->round->now_ms,
        .unique = bytes_text(&submission->unique),
    };
    int64_t first_needed = origin.scope.first_id;

    if (!check_limits(store, submission) ||
        !check_dependencies(store, submission, &origin.scope, &first_needed))
        return;
    store->last_id += submission->plan.jobs;
    submission->ids = (struct range){origin.scope.first_id, store->last_id};
    origin.context = contexts_intern(store, &submission->context);
    contexts_count_uses(store, origin.context, submission->plan.jobs);
    if (submission->request_id.size > 0)
        sql_run(&store->sql, "INSERT OR FAIL INTO requests VALUES (?, ?, ?, ?, NULL)",
                INT(submission->ids.first), INT(submission->ids.last), INT(uid),
                BLOB(&submission->request_id));
    if (submission->form != FORM_SINGLE) {
        publish(store, submission, &origin, first_needed);
        return;
    }
    AUTO_OPTIONS struct options options;
    options_read(&options, submission->options.data);
    origin.shared = &options;
    batches_make_job(store, &origin, submission->ids.first, NULL, NULL, false);
    origin.shared = NULL;
}

void submissions_submit(struct store *store, struct request *request)
{
    struct submission *submission = submission_of(request);

    if (request->durable)
        return;
    submission->existing = find_request(store, submission) || find_unique(store, submission);
    if (submission->existing)
        return;
    if (submission->refusal.kind)
        request->problem = submission->refusal;
    else if (check_space(store, submission) && !must_wait(store, submission))
        accept(store, submission);
}

/* The answer waits until every job can be seen, unless that waits for disk space. */
void submissions_confirm(struct store *store, struct request *request)
{
    const struct submission *submission = submission_of(request);

    request->durable = submission->ids.first != 0;
    request->finished =
        request->durable &&
        (!store->has_unfolding_batches || store->round->starved ||
         !sql_integer(
             &store->sql,
             "SELECT 1 FROM batches WHERE uid = ? AND next_id IS NOT NULL AND first_id = ?",
             INT(submission->context.uid), INT(submission->ids.first)));
}
