#include "store/job_ids.h"

#include <inttypes.h>

#include "store/accounts.h"
#include "store/job_scan.h"
#include "store/scheduled_jobs.h"

static struct range read_range(struct rows query)
{
    struct range ids = {0};

    rows_first(query, TO(ids.first), TO(ids.last));
    return ids;
}

struct range job_ids_submission_of(struct store *store, int64_t job)
{
    return read_range(
        sql_query(&store->sql,
                  "SELECT ifnull(first_id, jobs.id), ifnull(last_id, jobs.id) FROM jobs "
                  "LEFT JOIN batches ON batches.id = batch WHERE jobs.id = ?",
                  INT(job)));
}

struct range job_ids_last_submission(struct store *store, uint32_t uid, int64_t terminal)
{
    struct range ids = read_range(sql_query(
        &store->sql, "SELECT first_id, last_id FROM terminals WHERE uid = ? AND terminal = ?",
        INT(uid), INT(terminal)));

    return ids.first ? ids
                     : job_ids_submission_of(store, scheduled_jobs_last_submitted(store, uid));
}

struct range job_ids_unmade(struct store *store)
{
    if (!store->has_expanding_batches)
        return (struct range){0};
    return read_range(sql_query(&store->sql,
                                "SELECT min(next_id), max(last_id) FROM batches "
                                "INDEXED BY batches_expanding WHERE next_id IS NOT NULL"));
}

bool job_ids_check_range(struct store *store, struct range ids, uint32_t uid,
                         struct problem *problem)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT account FROM jobs NOT INDEXED WHERE id BETWEEN ? AND ?",
                  INT(ids.first), INT(ids.last));
    const struct account *account =
        rows_next(&rows) ? accounts_find(store, rows_integer(&rows)) : NULL;
    AUTO_BYTES struct bytes name = {0};

    if (account && (uid == EVERY_USER || uid == account->uid ||
                    job_scan_latest(store, uid, ids.last) >= ids.first))
        return true;
    if (ids.first == 0)
        return problem_set(problem, PROBLEM_NO_JOB, "there is no last job: you have none stored");
    ranges_format(&(struct ranges){.list = {&ids, 1, 1}}, &name);
    if (account)
        return problem_set(problem, PROBLEM_FORBIDDEN, "job %s belongs to another user", name.data);
    return problem_set(problem, PROBLEM_NO_JOB, "there is no job %s%s", name.data,
                       ids.last <= store->last_id ? "; it has been pruned" : "");
}

bool job_ids_check_selector(struct store *store, struct selector *selector, struct problem *problem)
{
    struct ranges *unchecked = &selector->unchecked;

    if (unchecked->wants_last) {
        struct range last = job_ids_last_submission(store, selector->owner_of_last, 0);

        unchecked->wants_last = false;
        ranges_add(unchecked, last.first, last.last);
        ranges_add(&selector->ids, last.first, last.last);
        ranges_merge(&selector->ids);
    }
    for (; unchecked->list.count > 0; unchecked->list.count--)
        if (slice_is_over(store) ||
            !job_ids_check_range(store, unchecked->list.items[unchecked->list.count - 1],
                                 selector->uid, problem))
            return false;
    return true;
}

bool job_ids_check_unpruned(struct store *store, struct range ids, struct problem *problem)
{
    ids.last = ids.last < store->last_id ? ids.last : store->last_id;
    if (ids.first >= ids.last ||
        sql_integer(
            &store->sql,
            "SELECT count(*) + (SELECT ifnull(sum(min(last_id, ?2) - max(next_id, ?1) + 1), 0) "
            "FROM batches INDEXED BY batches_expanding WHERE next_id IS NOT NULL AND next_id <= ?2 "
            "AND last_id >= ?1) "
            "FROM jobs NOT INDEXED WHERE id BETWEEN ?1 AND ?2",
            INT(ids.first), INT(ids.last)) > ids.last - ids.first)
        return true;
    return problem_set(problem, PROBLEM_NO_JOB,
                       "some of jobs %" PRId64 "-%" PRId64
                       " have been pruned, so how they ended is not known",
                       ids.first, ids.last);
}
