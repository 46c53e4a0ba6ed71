#include "store/dependency_changes.h"

#include <sys/param.h>

#include "common/limits.h"
#include "store/job_ids.h"
#include "store/transitions.h"

#define BYTES_PER_DEPENDENCY 40
#define IDS_PER_STEP 256
#define IDS_PER_CHECK 4096
#define RANGES_PER_ROW 256

/* Dependencies of one kind to add to a job or, with `drops`, to take from it. */
struct dependency_change {
    uint32_t uid;
    enum dependency_kind kind;
    bool drops;
    struct range *parents, *end; /* those that are left */
};

static bool check_count(const struct store *store, struct outline *outline, struct range ids,
                        int64_t jobs, struct problem *problem)
{
    int64_t span = ids.last - ids.first + 1;

    outline->check.of_one_job += span;
    outline->check.in_all += span * jobs;
    if (outline->check.of_one_job > LIMIT_JOB_DEPENDENCIES)
        return problem_set(problem, PROBLEM_INVALID,
                           "a job can wait for at most %d others; let several jobs wait for a part "
                           "each, and it for those",
                           LIMIT_JOB_DEPENDENCIES);
    if (outline->check.in_all > 2 * (int64_t)LIMIT_SUBMISSION_DEPENDENCIES)
        return problem_set(problem, PROBLEM_INVALID,
                           "too many dependencies; let one job wait for the first lot, and "
                           "the second lot for that job");
    return space_for_submissions(store->space) > outline->check.in_all * BYTES_PER_DEPENDENCY ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "the disk of the state folder has no room for the dependencies");
}

static bool check_range(struct store *store, struct outline *outline, uint32_t uid, int64_t jobs,
                        struct problem *problem)
{
    struct outside_dependency *outside = &outline->outside.items[outline->check.next];

    if (!job_ids_check_range(store, outside->ids, uid ? uid : EVERY_USER, problem)) {
        problem->ordinal = outside->ordinal;
        return false;
    }
    outside->ids.last = MIN(outside->ids.last, store->last_id);
    if (outline->check.next > 0 && outside[-1].ordinal != outside->ordinal)
        outline->check.of_one_job = 0;
    outline->check.at = outside->ids.first;
    outline->needed.first =
        MIN(outline->needed.first ? outline->needed.first : NEVER, outside->ids.first);
    outline->needed.last = MAX(outline->needed.last, outside->ids.last);
    return check_count(store, outline, outside->ids, outside->ordinal ? 1 : jobs, problem);
}

/* Whether any of the ids is given out but has no job yet. On a full disk none will be made. */
static bool names_unmade_jobs(struct store *store, const struct outline *outline, uint32_t uid)
{
    if (!store->has_expanding_batches || !outline->outside.count ||
        !space_allows_starts(store->space))
        return false;
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT next_id, last_id FROM batches INDEXED BY batches_expanding "
                  "WHERE next_id IS NOT NULL AND ? IN (0, uid)",
                  INT(uid));

    for (struct range unmade; rows_read(&rows, TO(unmade.first), TO(unmade.last));)
        ARRAY_FOREACH(outside, outline->outside)
            if (outside->ids.first <= unmade.last && outside->ids.last >= unmade.first)
                return true;
    return false;
}

bool dependency_changes_check(struct store *store, struct outline *outline,
                              const struct request *request, int64_t jobs, struct problem *problem)
{
    if (outline->wants_last) {
        outline->last = job_ids_last_submission(store, request->uid, outline->terminal);
        outline->wants_last = false;
        *ARRAY_ADD(outline->outside) = (struct outside_dependency){outline->last, 0};
    }
    if (names_unmade_jobs(store, outline, request->uid))
        return false;
    while (outline->check.next < outline->outside.count) {
        if (slice_is_over(store) ||
            (!outline->check.at && !check_range(store, outline, request->uid, jobs, problem)))
            return false;
        int64_t last = outline->outside.items[outline->check.next].ids.last;
        struct range part = {outline->check.at, MIN(last, outline->check.at + IDS_PER_CHECK)};

        if (!job_ids_check_unpruned(store, part, problem))
            return false;
        slice_count(store, (part.last - part.first) / 128);
        outline->check.at = part.last < last ? part.last : 0;
        outline->check.next += part.last == last;
    }
    return true;
}

static void count(struct store *store, struct job *job, struct range parents, int64_t sign)
{
    int64_t unmet = 0, broken = 0;

    rows_first(sql_query(&store->sql,
                         "SELECT sum(verdict = ?1), sum(verdict = ?2) FROM dependencies "
                         "INDEXED BY dependencies_by_child "
                         "WHERE child = ?3 AND verdict IN (?1, ?2) AND parent BETWEEN ?4 AND ?5",
                         INT(VERDICT_UNMET), INT(VERDICT_BROKEN), INT(job->id), INT(parents.first),
                         INT(parents.last)),
               TO(unmet), TO(broken));
    job->unmet += sign * unmet;
    job->broken += sign * broken;
}

static void insert(struct store *store, const struct job *job,
                   const struct dependency_change *change, struct range parents)
{
    store->last_parent = MAX(store->last_parent, MIN(parents.last, store->last_id));
    sql_run(&store->sql,
            "INSERT OR IGNORE INTO dependencies SELECT jobs.id, ?1, ?2, judge(phase, ?2) "
            "FROM jobs NOT INDEXED CROSS JOIN accounts ON accounts.id = account "
            "WHERE jobs.id BETWEEN ?3 AND ?4 AND ?5 IN (0, uid)",
            INT(job->id), INT(change->kind), INT(parents.first), INT(parents.last),
            INT(change->uid));
    if (parents.last <= job->id || !job->batch)
        return;
    /* Later jobs of its own batch may not be made yet. */
    int64_t last =
        sql_integer(&store->sql, "SELECT last_id FROM batches WHERE id = ?", INT(job->batch));
    for (int64_t id = MAX(parents.first, job->id + 1); id <= MIN(parents.last, last); id++)
        sql_run(&store->sql, "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?, ?)", INT(id),
                INT(job->id), INT(change->kind), INT(VERDICT_UNMET));
}

#define OF_CHILD "dependencies INDEXED BY dependencies_by_child WHERE child = ?1 AND verdict "

/* The job's first dependency from this id on, or 0. */
static int64_t next_parent(struct store *store, const struct job *job, int64_t from)
{
    return sql_integer(&store->sql,
                       "SELECT min((SELECT min(parent) FROM " OF_CHILD "= column1 "
                       "AND parent >= ?2)) FROM (VALUES (0), (1), (2))",
                       INT(job->id), INT(from));
}

/* Works through a bounded number of ids. True if none is left. */
static bool write_some(struct store *store, struct job *job, struct dependency_change *change)
{
    for (int64_t left = IDS_PER_STEP; change->parents < change->end; slice_count(store, 1)) {
        struct range *next = change->parents;

        if (change->drops && !(next->first = next_parent(store, job, next->first)))
            break;
        if (left <= 0)
            return false;
        struct range part = {next->first, MIN(next->last, next->first + left - 1)};

        count(store, job, part, -1);
        if (change->drops)
            sql_run(&store->sql,
                    "DELETE FROM " OF_CHILD "IN (0, 1, 2) AND parent BETWEEN ?2 AND ?3 "
                    "AND must_succeed = ?4",
                    INT(job->id), INT(part.first), INT(part.last), INT(change->kind));
        else
            insert(store, job, change, part);
        count(store, job, part, 1);
        left -= part.last - part.first + 1;
        slice_count(store, part.last - part.first);
        next->first = part.last + 1;
        change->parents += next->first > next->last;
    }
    return true;
}

/* With id 0 it is new. */
static void save(struct store *store, const struct job *job, const struct dependency_change *change,
                 int64_t id)
{
    const struct ranges parents = {
        .list = {change->parents, .count = (size_t)(change->end - change->parents)}};
    AUTO_BYTES struct bytes text = {0};

    if (!change->drops)
        ranges_format(&parents, &text);
    sql_run(&store->sql, "REPLACE INTO dependency_changes VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?)",
            INT(id), INT(change->uid), INT(job->id), INT(change->kind), INT(change->parents->first),
            INT(change->end[-1].last), BLOB(&text));
    store->has_dependency_changes = true;
}

static void defer(struct store *store, struct job *job, struct dependency_change change)
{
    for (struct range *end = change.end; change.parents < end; change.parents = change.end) {
        change.end = change.parents + MIN(end - change.parents, RANGES_PER_ROW);
        save(store, job, &change, 0);
        job->unmet++;
    }
}

static struct ranges parents_of(const struct options *options, enum dependency_kind kind,
                                const struct dependency_scope *scope)
{
    AUTO_RANGES struct ranges ordinals = {0};
    struct ranges ids = {0};

    ranges_add_text(&ids, options->after[kind]);
    if (ids.wants_last)
        ranges_add(&ids, scope->last.first, scope->last.last);
    ARRAY_FOREACH(range, ids.list)
        range->last = MIN(range->last, scope->first_id - 1);
    ranges_add_text(&ordinals, options->after_ordinals[kind]);
    ARRAY_FOREACH(range, ordinals.list)
        ranges_add(&ids, scope->first_id + range->first - 1, scope->first_id + range->last - 1);
    ranges_merge(&ids);
    return ids;
}

void dependency_changes_apply(struct store *store, struct job *job, const struct options *options,
                              const struct dependency_scope *scope)
{
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++) {
        AUTO_RANGES struct ranges ids = parents_of(options, kind, scope);
        struct range all = {1, JOB_ID_MAX};
        struct dependency_change drop = {scope->uid, kind, true, &all, &all + 1};
        bool is_behind = scope->replaces && options->after[kind] && !write_some(store, job, &drop);

        if (is_behind)
            defer(store, job, drop);
        if (ids.list.count == 0)
            continue;
        struct dependency_change add = {scope->uid, kind, false, ids.list.items,
                                        ids.list.items + ids.list.count};
        if (is_behind || !write_some(store, job, &add))
            defer(store, job, add);
    }
}

/* The id of the user's first change, or 0. The change points into `parents`. */
static int64_t load_first(struct store *store, struct dependency_change *change, int64_t *child,
                          struct ranges *parents)
{
    int64_t id, first;

    if (!rows_first(
            sql_query(
                &store->sql,
                "SELECT id, child, must_succeed != 0, first_id, parents FROM dependency_changes "
                "WHERE uid = ? ORDER BY id",
                INT(change->uid)),
            TO(id), TO(*child), TO(change->kind), TO(first), TO(*parents)))
        return 0;
    change->drops = parents->list.count == 0;
    if (change->drops)
        ranges_add(parents, first, JOB_ID_MAX);
    change->parents = parents->list.items;
    change->end = change->parents + parents->list.count;
    return id;
}

void dependency_changes_resume(struct store *store, uint32_t uid)
{
    AUTO_RANGES struct ranges parents = {0};
    AUTO_JOB struct job job = {0};
    struct dependency_change change = {.uid = uid};

    for (int64_t id, child;
         !slice_is_over(store) && (id = load_first(store, &change, &child, &parents));) {
        bool exists = job_rows_load(store, child, &job);

        if (exists && !write_some(store, &job, &change)) {
            save(store, &job, &change, id);
        } else {
            sql_run(&store->sql, "DELETE FROM dependency_changes WHERE id = ?", INT(id));
            job.unmet--;
        }
        store->side_effects += exists;
        if (exists)
            transitions_update(store, &job);
    }
}
