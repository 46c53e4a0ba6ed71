#include "store/dependencies.h"

#include "common/limits.h"
#include "store/groups.h"
#include "store/moves.h"

#define BYTES_PER_DEPENDENCY 40

static void judge(sqlite3_context *context, int count, sqlite3_value **values)
{
    int phase = sqlite3_value_int(values[0]);

    (void)count;
    sqlite3_result_int(
        context, (int)dependency_verdict(phase >= 0 && phase < PHASE_COUNT ? phase : PHASE_HELD,
                                         sqlite3_value_int(values[1])));
}

void dependencies_register(struct sql *sql)
{
    if (sqlite3_create_function(sql->connection, "judge", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                NULL, judge, NULL, NULL) != SQLITE_OK)
        sql_fail(sql);
}

bool dependencies_check_count(const struct store *store, struct range ids, int64_t jobs,
                              struct dependency_count *count, struct problem *problem)
{
    int64_t span = (ids.last < store->last_id ? ids.last : store->last_id) - ids.first + 1;

    count->of_one_job += span;
    count->in_all += span * jobs;
    if (count->of_one_job > LIMIT_JOB_DEPENDENCIES)
        return problem_set(problem, PROBLEM_INVALID,
                           "a job can wait for at most %d others; let several jobs wait for a part "
                           "each, and it for those",
                           LIMIT_JOB_DEPENDENCIES);
    if (count->in_all > 2 * (int64_t)LIMIT_SUBMISSION_DEPENDENCIES)
        return problem_set(problem, PROBLEM_INVALID,
                           "too many dependencies; let one job wait for the first lot, and "
                           "the second lot for that job");
    return space_for_submissions(store->space) > count->in_all * BYTES_PER_DEPENDENCY ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "the disk of the state folder has no room for the dependencies");
}

static void add_stored(struct store *store, const struct job *job, struct range parents,
                       enum dependency_kind kind, uint32_t uid)
{
    sql_run(&store->sql,
            "INSERT OR IGNORE INTO dependencies SELECT jobs.id, ?1, ?2, judge(phase, ?2) "
            "FROM jobs NOT INDEXED CROSS JOIN accounts ON accounts.id = account "
            "WHERE jobs.id BETWEEN ?3 AND ?4 AND ?5 IN (0, uid)",
            INT(job->id), INT(kind), INT(parents.first), INT(parents.last), INT(uid));
    slice_count(store, sqlite3_changes(store->sql.connection));
}

static void add_ids(struct store *store, const struct job *job, const char *text,
                    enum dependency_kind kind, const struct dependency_scope *scope)
{
    AUTO_RANGES struct ranges ids = {0};
    struct problem unused;

    ranges_parse(&ids, text, &unused);
    if (ids.wants_last)
        ranges_add(&ids, scope->last, scope->last);
    ranges_merge(&ids);
    ARRAY_FOREACH(range, ids.list) {
        range->last = range->last < scope->first_id ? range->last : scope->first_id - 1;
        add_stored(store, job, *range, kind, scope->uid);
    }
}

static void add_ordinals(struct store *store, const struct job *job, const char *text,
                         enum dependency_kind kind, const struct dependency_scope *scope)
{
    AUTO_RANGES struct ranges ordinals = {0};
    struct problem unused;

    ranges_parse(&ordinals, text, &unused);
    ranges_merge(&ordinals);
    ARRAY_FOREACH(range, ordinals.list) {
        struct range ids = {scope->first_id + range->first - 1, scope->first_id + range->last - 1};

        add_stored(store, job, ids, kind, scope->uid);
        for (int64_t unmade = ids.first > job->id ? ids.first : job->id + 1; unmade <= ids.last;
             unmade++)
            sql_run(&store->sql, "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?, ?)",
                    INT(unmade), INT(job->id), INT(kind), INT(VERDICT_UNMET));
    }
}

void dependencies_add(struct store *store, const struct job *job, const struct options *options,
                      const struct dependency_scope *scope)
{
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++) {
        if (options->after[kind])
            add_ids(store, job, options->after[kind], kind, scope);
        if (options->after_ordinals[kind])
            add_ordinals(store, job, options->after_ordinals[kind], kind, scope);
    }
}

void dependencies_drop(struct store *store, const struct job *job, enum dependency_kind kind)
{
    sql_run(&store->sql, "DELETE FROM dependencies WHERE child = ? AND must_succeed = ?",
            INT(job->id), INT(kind));
}

static int64_t count_verdict(struct store *store, const struct job *job, enum verdict verdict)
{
    return sql_integer(&store->sql,
                       "SELECT count(*) FROM dependencies WHERE child = ? AND verdict = ?",
                       INT(job->id), INT(verdict));
}

void dependencies_count(struct store *store, struct job *job)
{
    job->unmet = count_verdict(store, job, VERDICT_UNMET);
    job->broken = count_verdict(store, job, VERDICT_BROKEN);
}

int64_t dependencies_first(struct store *store, const struct job *job, enum verdict verdict)
{
    return sql_integer(&store->sql,
                       "SELECT min(parent) FROM dependencies WHERE child = ? AND verdict = ?",
                       INT(job->id), INT(verdict));
}

void dependencies_list(struct store *store, const struct job *job,
                       struct ranges after[DEPENDENCY_KINDS])
{
    AUTO_ROWS struct rows rows = sql_query(
        &store->sql, "SELECT parent, must_succeed FROM dependencies WHERE child = ?", INT(job->id));

    while (rows_next(&rows)) {
        int64_t parent = rows_integer(&rows);

        ranges_add(&after[rows_integer(&rows) != 0], parent, parent);
    }
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        ranges_merge(&after[kind]);
}

struct edge {
    int64_t parent, child;
    bool must_succeed;
    enum verdict old, new;
};

/* Finds the parent's next dependent, from edge->child on, whose verdict is out of date. */
static bool next_stale_edge(struct store *store, struct edge *edge)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT child, must_succeed, verdict, judge(phase, must_succeed) "
                  "FROM jobs CROSS JOIN dependencies ON parent = id WHERE id = ? AND child >= ? "
                  "AND verdict != judge(phase, must_succeed) ORDER BY child LIMIT 1",
                  INT(edge->parent), INT(edge->child));

    if (!rows_next(&rows))
        return false;
    edge->child = rows_integer(&rows);
    edge->must_succeed = rows_integer(&rows);
    edge->old = (enum verdict)rows_integer(&rows);
    edge->new = (enum verdict)rows_integer(&rows);
    return true;
}

static void update_edge(struct store *store, const struct edge *edge)
{
    AUTO_JOB struct job job = {0};

    sql_run(&store->sql,
            "UPDATE OR FAIL dependencies SET verdict = ? "
            "WHERE parent = ? AND child = ? AND must_succeed = ?",
            INT(edge->new), INT(edge->parent), INT(edge->child), INT(edge->must_succeed));
    if (!job_rows_load(store, edge->child, &job))
        return;
    const struct job before = job;
    job.unmet += (edge->new == VERDICT_UNMET) - (edge->old == VERDICT_UNMET);
    job.broken += (edge->new == VERDICT_BROKEN) - (edge->old == VERDICT_BROKEN);
    bool may_revive = job.phase == PHASE_SKIPPED && job.broken == 0 &&
                      !groups_find(store, job.group)->removed &&
                      !job_rows_name_is_taken(store, &job);
    store->side_effects++;
    moves_apply(store, &before, &job,
                may_revive || phase_in(job.phase, PHASES_WAITING) ? PHASE_AS_FITS : job.phase,
                NULL);
}

static bool next_ripple(struct store *store, struct edge *edge)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT parent, child FROM ripples ORDER BY parent LIMIT 1");

    store->has_ripples = rows_next(&rows);
    if (store->has_ripples) {
        edge->parent = rows_integer(&rows);
        edge->child = rows_integer(&rows);
    }
    return store->has_ripples;
}

void dependencies_ripple(struct store *store)
{
    struct edge edge;

    while (store->has_ripples && next_ripple(store, &edge)) {
        while (next_stale_edge(store, &edge)) {
            if (slice_is_over(store)) {
                sql_run(&store->sql, "UPDATE ripples SET child = ? WHERE parent = ?",
                        INT(edge.child), INT(edge.parent));
                return;
            }
            update_edge(store, &edge);
        }
        sql_run(&store->sql, "DELETE FROM ripples WHERE parent = ?", INT(edge.parent));
    }
}

/* Steps of a recursive table `up(id)`: to some of a job's dependencies, and to the job before it
 * that has its key. */
#define UP_STEPS(which)                                                                            \
    "UNION SELECT parent FROM up CROSS JOIN dependencies ON child = up.id AND " which " "          \
    "UNION SELECT (SELECT max(id) FROM jobs INDEXED BY jobs_by_key WHERE account = own.account "   \
    "              AND key = own.key AND turn = turns.column1 AND id < own.id "                    \
    "              AND " SQL_UNFINISHED ") "                                                       \
    "  FROM up CROSS JOIN jobs own ON own.id = up.id AND own.key IS NOT NULL "                     \
    "  CROSS JOIN (VALUES (0), (1)) turns"

#define MAY_RUN_AGAIN "(SELECT phase != 8 FROM jobs WHERE id = parent)"

void dependencies_ancestors(struct store *store, struct range start, struct ranges *found)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "WITH RECURSIVE up(id) AS (SELECT id FROM jobs NOT INDEXED "
                  "WHERE id BETWEEN ? AND ? AND phase != 8 " UP_STEPS(
                      MAY_RUN_AGAIN) ") "
                                     "SELECT id FROM up WHERE id IS NOT NULL",
                  INT(start.first), INT(start.last));

    while (rows_next(&rows)) {
        int64_t id = rows_integer(&rows);

        ranges_add(found, id, id);
    }
}

bool dependencies_have_prospects(struct store *store, int64_t group)
{
    return sql_integer(
        &store->sql,
        "WITH RECURSIVE waiting(id) AS (SELECT jobs.id FROM accounts CROSS JOIN jobs "
        "  INDEXED BY jobs_by_phase ON account = accounts.id AND phase = ?2 WHERE grp = ?1), "
        "up(id) AS (SELECT id FROM waiting " UP_STEPS(
            "verdict = 0") "), "
                           "stuck(id) AS ("
                           "  SELECT up.id FROM up CROSS JOIN jobs USING (id) "
                           "  CROSS JOIN accounts ON accounts.id = account "
                           "  CROSS JOIN groups ON groups.id = accounts.grp "
                           "  LEFT JOIN shutdowns ON shutdowns.grp = groups.id "
                           "  WHERE phase IN (?3, ?4) OR (phase < ?5 AND (paused OR keep_queued OR "
                           "life = ?6)) "
                           "  UNION SELECT child FROM stuck CROSS JOIN dependencies ON parent = id "
                           "AND verdict = 0 "
                           "  UNION SELECT (SELECT min(id) FROM jobs INDEXED BY jobs_by_key "
                           "                WHERE account = own.account AND key = own.key AND turn "
                           "= 0 "
                           "                AND id > own.id AND " SQL_UNFINISHED ") "
                           "  FROM stuck CROSS JOIN jobs own ON own.id = stuck.id AND own.key IS "
                           "NOT NULL) "
                           "SELECT 1 FROM waiting WHERE id NOT IN (SELECT id FROM stuck WHERE id "
                           "IS NOT NULL)",
        INT(group), INT(PHASE_DEPENDENCY), INT(PHASE_HELD), INT(PHASE_LATER), INT(PHASE_RUNNING),
        INT(LIFE_TERMINATED));
}
