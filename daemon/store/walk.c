#include "store/walk.h"

#include <inttypes.h>
#include <stdlib.h>

#include "store/accounts.h"
#include "store/activity.h"
#include "store/job_rows.h"

#define NO_MORE (-1)
/* Up to this many ids are quicker to read one by one than to find through the index. */
#define FEW_IDS 16
/* With more accounts than this, the next rows are read before the index is asked about each. */
#define FEW_ACCOUNTS 32

static bool names_few(const struct ranges *ids)
{
    int64_t count = 0;

    for (size_t i = 0; i < ids->list.count && count <= FEW_IDS; i++)
        count += ids->list.items[i].last - ids->list.items[i].first + 1;
    return count > 0 && count <= FEW_IDS;
}

/* The nearest id past `at` that the selector's ranges allow. */
static int64_t nearest_allowed(const struct walk *walk)
{
    const struct ranges *ids = &walk->selector->ids;
    int64_t id = !walk->backwards ? walk->at + 1 : walk->at ? walk->at - 1 : INT64_MAX;
    const struct range *range = ranges_seek(ids, id);

    if (ids->list.count == 0 || (range && range->first <= id))
        return id > 0 ? id : NO_MORE;
    if (!walk->backwards)
        return range ? range->first : NO_MORE;
    range = range ? range : ids->list.items + ids->list.count;
    return range > ids->list.items ? range[-1].last : NO_MORE;
}

static int64_t seek_label(struct walk *walk, int64_t from)
{
    struct sql *sql = &walk->store->sql;

    if (walk->backwards)
        return sql_integer(sql,
                           "SELECT max(id) FROM jobs INDEXED BY jobs_by_label "
                           "WHERE label = ? AND id <= ?",
                           BLOB(&walk->selector->label), INT(from));
    return sql_integer(sql,
                       "SELECT min(id) FROM jobs INDEXED BY jobs_by_label "
                       "WHERE label = ? AND id >= ?",
                       BLOB(&walk->selector->label), INT(from));
}

static int64_t seek_cell(struct walk *walk, const struct cell *cell, int64_t from)
{
    struct sql *sql = &walk->store->sql;

    if (walk->backwards)
        return sql_integer(sql,
                           "SELECT max(id) FROM jobs INDEXED BY jobs_by_phase "
                           "WHERE account = ? AND phase = ? AND id <= ?",
                           INT(cell->account), INT(cell->phase), INT(from));
    if (phase_in(cell->phase, PHASES_FINAL) && from < walk->finished_from)
        from = walk->finished_from;
    int64_t id = sql_integer(sql,
                             "SELECT min(id) FROM jobs INDEXED BY jobs_by_phase "
                             "WHERE account = ? AND phase = ? AND id >= ?",
                             INT(cell->account), INT(cell->phase), INT(from));
    bool is_bounded = walk->queued_until && phase_in(cell->phase, PHASES_QUEUED);
    return is_bounded && id > walk->queued_until ? 0 : id;
}

static void find_cells(struct walk *walk)
{
    walk->has_cells = true;
    walk->side_effects = walk->store->side_effects;
    walk->cells.count = 0;
    ARRAY_FOREACH(account, walk->store->accounts) {
        if (!accounts_selected(*account, walk->selector))
            continue;
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
            if (phase_in(phase, walk->phases & walk->selector->phases) && (*account)->jobs[phase])
                *ARRAY_ADD(walk->cells) = (struct cell){(*account)->id, phase, 0};
    }
}

static bool comes_before(const struct walk *walk, int64_t first, int64_t second)
{
    return walk->backwards ? first > second : first < second;
}

static int64_t seek_cells(struct walk *walk, int64_t from)
{
    int64_t best = 0;

    if (!walk->has_cells || walk->side_effects != walk->store->side_effects)
        find_cells(walk);
    ARRAY_FOREACH(cell, walk->cells) {
        if (cell->next == 0 || (cell->next != NO_MORE && comes_before(walk, cell->next, from))) {
            cell->next = seek_cell(walk, cell, from);
            cell->next = cell->next ? cell->next : NO_MORE;
        }
        if (cell->next != NO_MORE && (!best || comes_before(walk, cell->next, best)))
            best = cell->next;
    }
    return best;
}

static bool is_in_bounds(const struct walk *walk, int64_t id, enum phase phase)
{
    return phase_in(phase, walk->phases & walk->selector->phases) &&
           (!phase_in(phase, PHASES_FINAL) || id >= walk->finished_from) &&
           (!phase_in(phase, PHASES_QUEUED) || !walk->queued_until || id <= walk->queued_until);
}

/* Reads as many rows as there are accounts, so that it costs no more than seek_cells would. */
static int64_t seek_rows(struct walk *walk, int64_t from)
{
    struct store *store = walk->store;
    AUTO_ROWS struct rows rows =
        walk->backwards
            ? sql_query(&store->sql,
                        "SELECT id, account, phase FROM jobs WHERE id <= ? ORDER BY id DESC",
                        INT(from))
            : sql_query(&store->sql,
                        "SELECT id, account, phase FROM jobs WHERE id >= ? ORDER BY id", INT(from));

    for (size_t count = 0; count < store->accounts.count; count++) {
        int64_t id, account_id, phase;

        if (!rows_read(&rows, TO(id), TO(account_id), TO(phase)))
            return 0;
        const struct account *account = accounts_find(store, account_id);

        if (!account || (accounts_selected(account, walk->selector) &&
                         is_in_bounds(walk, id, (uint64_t)phase % PHASE_COUNT)))
            return id;
        slice_count(store, count % 16 == 15);
    }
    return seek_cells(walk, from);
}

/* The next id that may match, or no more than 0. */
static int64_t seek(struct walk *walk)
{
    int64_t id = nearest_allowed(walk);

    if (id == NO_MORE || names_few(&walk->selector->ids))
        return id;
    if (walk->selector->label.size)
        return seek_label(walk, id);
    return walk->store->accounts.count > FEW_ACCOUNTS && !walk->has_cells ? seek_rows(walk, id)
                                                                          : seek_cells(walk, id);
}

/* Moves the walk past the jobs from `id` on that are too old for it. False if that one is not. */
static bool skip_old(struct walk *walk, int64_t id)
{
    int64_t since_at_ms = walk->selector->since_at_ms;

    if (!since_at_ms || (id >= walk->active.first && id <= walk->active.last))
        return false;
    walk->active = activity_seek(walk->store, id, since_at_ms, walk->backwards);
    if (id >= walk->active.first && id <= walk->active.last)
        return false;
    walk->at = walk->backwards ? walk->active.last + 1 : walk->active.first - 1;
    return true;
}

bool walk_next(struct walk *walk)
{
    while (!slice_is_over(walk->store)) {
        int64_t id = seek(walk);

        if (id <= 0 || (walk->until && id > walk->until)) {
            walk->is_complete = true;
            return false;
        }
        if (skip_old(walk, id))
            continue;
        walk->at = id;
        if (!job_rows_load(walk->store, id, &walk->job) || !phase_in(walk->job.phase, walk->phases))
            continue;
        const struct job_facts facts = job_facts(&walk->job);
        if (selector_matches(walk->selector, &facts))
            return true;
    }
    return false;
}

void walk_free(struct walk *walk)
{
    job_free(&walk->job);
    free(walk->cells.items);
}

int64_t walk_latest(struct store *store, uint32_t uid, int64_t id)
{
    const struct selector selector = selector_of_user(uid);
    AUTO_WALK struct walk walk = {store, &selector, PHASES_ALL, .backwards = true};

    return seek_cells(&walk, id);
}

static struct range read_range(struct rows query)
{
    struct range ids = {0};

    rows_first(query, TO(ids.first), TO(ids.last));
    return ids;
}

struct range walk_submission_of(struct store *store, int64_t job)
{
    return read_range(
        sql_query(&store->sql,
                  "SELECT ifnull(first_id, jobs.id), ifnull(last_id, jobs.id) FROM jobs "
                  "LEFT JOIN batches ON batches.id = batch WHERE jobs.id = ?",
                  INT(job)));
}

struct range walk_last_submission(struct store *store, uint32_t uid, int64_t terminal)
{
    struct range ids = read_range(sql_query(
        &store->sql, "SELECT first_id, last_id FROM terminals WHERE uid = ? AND terminal = ?",
        INT(uid), INT(terminal)));

    return ids.first ? ids : walk_submission_of(store, walk_latest(store, uid, INT64_MAX));
}

struct range walk_unmade(struct store *store)
{
    if (!store->has_expanding_batches)
        return (struct range){0};
    return read_range(sql_query(&store->sql,
                                "SELECT min(next_id), max(last_id) FROM batches "
                                "INDEXED BY batches_expanding WHERE next_id IS NOT NULL"));
}

bool walk_check_range(struct store *store, struct range ids, uint32_t uid, struct problem *problem)
{
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql, "SELECT account FROM jobs NOT INDEXED WHERE id BETWEEN ? AND ?",
                  INT(ids.first), INT(ids.last));
    const struct account *account =
        rows_next(&rows) ? accounts_find(store, rows_integer(&rows)) : NULL;
    AUTO_BYTES struct bytes name = {0};

    if (account && (uid == EVERY_USER || uid == account->uid ||
                    walk_latest(store, uid, ids.last) >= ids.first))
        return true;
    if (ids.first == 0)
        return problem_set(problem, PROBLEM_NO_JOB, "there is no last job: you have none stored");
    ranges_format(&(struct ranges){.list = {&ids, 1, 1}}, &name);
    if (account)
        return problem_set(problem, PROBLEM_FORBIDDEN, "job %s belongs to another user", name.data);
    return problem_set(problem, PROBLEM_NO_JOB, "there is no job %s%s", name.data,
                       ids.last <= store->last_id ? "; it has been pruned" : "");
}

bool walk_check_selector(struct store *store, struct selector *selector, struct problem *problem)
{
    struct ranges *unchecked = &selector->unchecked;

    if (unchecked->wants_last) {
        struct range last = walk_last_submission(store, selector->owner_of_last, 0);

        unchecked->wants_last = false;
        ranges_add(unchecked, last.first, last.last);
        ranges_add(&selector->ids, last.first, last.last);
        ranges_merge(&selector->ids);
    }
    for (; unchecked->list.count > 0; unchecked->list.count--)
        if (slice_is_over(store) ||
            !walk_check_range(store, unchecked->list.items[unchecked->list.count - 1],
                              selector->uid, problem))
            return false;
    return true;
}

bool walk_check_unpruned(struct store *store, struct range ids, struct problem *problem)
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
