/* Checks and accepts submissions, and stages the parts of big ones. */
#include "store/accounts.h"
#include "store/batch_progress.h"
#include "store/batches.h"
#include "store/contexts.h"
#include "store/groups.h"
#include "store/handlers.h"

#define BYTES_PER_JOB 128 /* with its index entries, besides its own text */
#define TERMINALS_PER_USER 256

static bool check_space(const struct store *store, struct submission *submission)
{
    int64_t needed =
        (int64_t)submission->entries.size + submission->outline.text_bytes +
        submission->outline.jobs * (BYTES_PER_JOB + 2 * (int64_t)submission->unique.size);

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

    while (
        sql_integer(&store->sql,
                    "DELETE FROM parts WHERE id = (SELECT parts.id FROM batches JOIN parts "
                    "ON batch = batches.id WHERE batches.id = ? AND first_id IS NULL) RETURNING 1",
                    INT(batch))) {
        slice_count(store, 1000);
        if (slice_is_over(store))
            return;
    }
    sql_run(&store->sql, "DELETE FROM batches WHERE id = ? AND first_id IS NULL", INT(batch));
    request->finished = true;
}

void submissions_discard_all(struct store *store)
{
    sql_script(&store->sql,
               "DELETE FROM parts WHERE batch IN (SELECT id FROM batches WHERE first_id IS NULL);"
               "DELETE FROM batches WHERE first_id IS NULL");
}

bool submissions_find_request(struct store *store, struct submission *submission)
{
    return submission->request_id.size > 0 &&
           rows_first(sql_query(&store->sql,
                                "SELECT first_id, last_id FROM requests WHERE uid = ? AND name = ?",
                                INT(submission->context.uid), BLOB(&submission->request_id)),
                      TO(submission->ids.first), TO(submission->ids.last));
}

static bool find_unique(struct store *store, struct submission *submission)
{
    return submission->unique.size > 0 &&
           rows_first(
               sql_query(&store->sql,
                         "SELECT ifnull(first_id, jobs.id), ifnull(last_id, jobs.id) FROM accounts "
                         "CROSS JOIN jobs INDEXED BY jobs_unique ON account = accounts.id "
                         "LEFT JOIN batches ON batches.id = batch AND batches.unique_name = ?2 "
                         "WHERE accounts.uid = ?1 AND jobs.unique_name = ?2 AND " SQL_UNFINISHED,
                         INT(submission->context.uid), BLOB(&submission->unique)),
               TO(submission->ids.first), TO(submission->ids.last));
}

/* Keys, names and dependencies must see every job that their user submitted before. */
static bool must_wait(struct store *store, const struct submission *submission)
{
    const struct outline *outline = &submission->outline;

    return store->has_expanding_batches &&
           (outline->has_keys || outline->wants_last || outline->outside.count ||
            submission->unique.size) &&
           sql_integer(&store->sql, "SELECT 1 FROM batches WHERE uid = ? AND next_id IS NOT NULL",
                       INT(submission->context.uid));
}

static bool admit(struct store *store, struct submission *submission)
{
    struct problem *problem = &submission->request.problem;

    ARRAY_FOREACH(share, submission->outline.shares) {
        const struct arrival arrival = {share->group, submission->context.uid,
                                        share->jobs,  submission->outline.jobs,
                                        share->slots, .closed_groups = &submission->closed_groups};

        if (accounts_admit(store, &arrival, problem))
            continue;
        if (problem->kind == PROBLEM_INVALID)
            problem->ordinal = share->slots_ordinal;
        else if (problem->kind == PROBLEM_FORBIDDEN && submission->form == FORM_JOBS)
            problem->ordinal = share->ordinal;
        return false;
    }
    return true;
}

/* True once all of them are known to be good. */
static bool check_dependencies(struct store *store, struct submission *submission)
{
    struct request *request = &submission->request;
    struct outline *outline = &submission->outline;

    if (!dependency_changes_check(store, outline, request, outline->jobs, &request->problem))
        return false;
    while (outline_check_step(outline, &request->problem))
        if (slice_is_over(store))
            return false;
    return !request->problem.kind;
}

static void note_terminal(struct store *store, const struct submission *submission)
{
    struct sql *sql = &store->sql;
    uint32_t uid = submission->context.uid;

    sql_run(sql, "UPDATE terminals SET first_id = ?, last_id = ? WHERE uid = ? AND terminal = ?",
            INT(submission->ids.first), INT(submission->ids.last), INT(uid),
            INT(submission->outline.terminal));
    if (sqlite3_changes(sql->connection) > 0)
        return;
    sql_run(sql, "INSERT INTO terminals VALUES (?, ?, ?, ?)", INT(uid),
            INT(submission->outline.terminal), INT(submission->ids.first),
            INT(submission->ids.last));
    sql_run(sql,
            "DELETE FROM terminals WHERE uid = ?1 AND last_id = "
            "(SELECT iif(count(*) > ?2, min(last_id), 0) FROM terminals WHERE uid = ?1)",
            INT(uid), INT(TERMINALS_PER_USER));
}

static void publish(struct store *store, struct submission *submission, const struct origin *origin)
{
    const struct outline *outline = &submission->outline;

    ARRAY_FOREACH(share, outline->shares)
        accounts_count_unmade(
            accounts_of(store, groups_find(store, share->group), origin->scope.uid), share->jobs);
    store_part(store, submission);
    sql_run(&store->sql,
            "UPDATE batches SET first_id = ?1, next_id = ?1, last_id = ?2, part_offset = 0, "
            "first_needed = ?3, last_before = ?4, form = ?5, context = ?6, submitted_at = ?7, "
            "max_fails = ?8, fails = 0, stopping = 0, unique_name = ?9, options = ?10, "
            "first_before = ?12 "
            "WHERE id = ?11",
            INT(submission->ids.first), INT(submission->ids.last),
            INT(outline->needed.first ? outline->needed.first : submission->ids.first),
            INT(outline->last.last), INT(submission->form), INT(origin->context),
            INT(origin->submitted_at_ms), INT(submission->max_fails), BLOB(&submission->unique),
            BLOB(&submission->options), INT(submission->batch), INT(outline->last.first));
    sql_run(&store->sql, "UPDATE meta SET last_id = ?", INT(submission->ids.last));
    batch_progress_begin(store, submission);
    store->has_expanding_batches = true;
}

static void accept(struct store *store, struct submission *submission)
{
    uint32_t uid = submission->context.uid;
    struct origin origin = {
        .scope = {uid, submission->outline.last, .first_id = store->last_id + 1},
        .submitted_at_ms = store->round->now_ms,
        .flags = (submission->input ? JOB_TAKES_INPUT : 0) |
                 (submission->is_scheduled ? JOB_SCHEDULED : 0) |
                 (submission->takes_terminal ? JOB_TAKES_TERMINAL : 0),
        .unique = bytes_text(&submission->unique),
    };
    store->last_id += submission->outline.jobs;
    submission->ids = (struct range){origin.scope.first_id, store->last_id};
    origin.context = contexts_intern(store, &submission->context);
    contexts_count_uses(store, origin.context, submission->outline.jobs);
    if (submission->request_id.size > 0)
        sql_run(&store->sql, "INSERT OR FAIL INTO requests VALUES (?, ?, ?, ?, NULL)",
                INT(submission->ids.first), INT(submission->ids.last), INT(uid),
                BLOB(&submission->request_id));
    if (submission->outline.terminal)
        note_terminal(store, submission);
    if (submission->form != FORM_SINGLE) {
        publish(store, submission, &origin);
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
    submission->existing =
        submissions_find_request(store, submission) || find_unique(store, submission);
    if (!submission->existing && admit(store, submission) && check_space(store, submission) &&
        !must_wait(store, submission) && check_dependencies(store, submission))
        accept(store, submission);
}

static bool is_being_made(struct store *store, const struct submission *submission)
{
    return (store->has_expanding_batches || store->has_dependency_changes) &&
           sql_integer(
               &store->sql,
               "SELECT 1 FROM batches WHERE uid = ?1 AND next_id IS NOT NULL AND first_id = ?2 "
               "UNION ALL SELECT 1 FROM dependency_changes "
               "WHERE uid = ?1 AND child BETWEEN ?2 AND ?3",
               INT(submission->context.uid), INT(submission->ids.first), INT(submission->ids.last));
}

/* The answer waits until every job can be seen, unless that waits for disk space. */
void submissions_confirm(struct store *store, struct request *request)
{
    const struct submission *submission = submission_of(request);

    request->durable = submission->ids.first != 0;
    request->finished = request->durable && (store->round->starved || store->round->is_last ||
                                             !is_being_made(store, submission));
}
