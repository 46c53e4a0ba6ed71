#include "store/job_scan.h"

#include <stdlib.h>

#include "store/accounts.h"
#include "store/activity.h"
#include "store/claimed.h"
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
static int64_t nearest_allowed(const struct job_scan *scan)
{
    const struct ranges *ids = &scan->selector->ids;
    int64_t id = !scan->backwards ? scan->at + 1 : scan->at ? scan->at - 1 : INT64_MAX;
    const struct range *range = ranges_seek(ids, id);

    if (ids->list.count == 0 || (range && range->first <= id))
        return id > 0 ? id : NO_MORE;
    if (!scan->backwards)
        return range ? range->first : NO_MORE;
    range = range ? range : ids->list.items + ids->list.count;
    return range > ids->list.items ? range[-1].last : NO_MORE;
}

static int64_t seek_label(struct job_scan *scan, int64_t from)
{
    struct sql *sql = &scan->store->sql;

    if (scan->backwards)
        return sql_integer(sql,
                           "SELECT max(id) FROM jobs INDEXED BY jobs_by_label "
                           "WHERE label = ? AND id <= ?",
                           BLOB(&scan->selector->label), INT(from));
    return sql_integer(sql,
                       "SELECT min(id) FROM jobs INDEXED BY jobs_by_label "
                       "WHERE label = ? AND id >= ?",
                       BLOB(&scan->selector->label), INT(from));
}

static int64_t seek_name(struct job_scan *scan, int64_t from)
{
    struct sql *sql = &scan->store->sql;

    if (scan->backwards)
        return sql_integer(sql,
                           "SELECT id FROM jobs INDEXED BY jobs_by_name WHERE " JOB_NAME
                           " = ? AND id <= ? ORDER BY id DESC",
                           BLOB(&scan->selector->name), INT(from));
    return sql_integer(sql,
                       "SELECT id FROM jobs INDEXED BY jobs_by_name WHERE " JOB_NAME
                       " = ? AND id >= ? ORDER BY id",
                       BLOB(&scan->selector->name), INT(from));
}

static int64_t seek_plain(struct job_scan *scan, const struct cell *cell, int64_t from)
{
    struct sql *sql = &scan->store->sql;

    if (scan->backwards)
        return sql_integer(sql, "SELECT id " SQL_PLAIN_READY " AND id <= ? ORDER BY id DESC",
                           INT(cell->account), INT(from));
    return sql_integer(sql, "SELECT id " SQL_PLAIN_READY " AND id >= ? ORDER BY id",
                       INT(cell->account), INT(from));
}

static int64_t seek_phase(struct job_scan *scan, const struct cell *cell, int64_t from)
{
    struct store *store = scan->store;

    if (cell->is_plain)
        return seek_plain(scan, cell, from);
    if (cell->phase == PHASE_CLAIMED)
        return claimed_seek(store, accounts_find(store, cell->account), from, scan->backwards);
    if (scan->backwards)
        return sql_integer(&store->sql, "SELECT id " SQL_IN_PHASE " AND id <= ? ORDER BY id DESC",
                           INT(cell->account), INT(cell->phase), INT(from));
    return sql_integer(&store->sql, "SELECT id " SQL_IN_PHASE " AND id >= ? ORDER BY id",
                       INT(cell->account), INT(cell->phase), INT(from));
}

static int64_t seek_cell(struct job_scan *scan, const struct cell *cell, int64_t from)
{
    if (scan->backwards)
        return seek_phase(scan, cell, from);
    if (phase_in(cell->phase, PHASES_FINAL) && from < scan->finished_from)
        from = scan->finished_from;
    int64_t id = seek_phase(scan, cell, from);
    bool is_bounded = scan->queued_until && phase_in(cell->phase, PHASES_QUEUED);
    return is_bounded && id > scan->queued_until ? 0 : id;
}

static void add_cells(struct job_scan *scan, int64_t account, enum phase phase)
{
    *ARRAY_ADD(scan->cells) = (struct cell){account, .phase = phase};
    if (phase == PHASE_READY)
        *ARRAY_ADD(scan->cells) = (struct cell){account, phase, .is_plain = true};
}

static void find_cells(struct job_scan *scan)
{
    scan->has_cells = true;
    scan->side_effects = scan->store->side_effects;
    scan->cells.count = 0;
    ARRAY_FOREACH(account, scan->store->accounts) {
        if (!accounts_selected(*account, scan->selector))
            continue;
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
            if (phase_in(phase, scan->phases & scan->selector->phases) && (*account)->jobs[phase])
                add_cells(scan, (*account)->id, phase);
    }
}

static bool comes_before(const struct job_scan *scan, int64_t first, int64_t second)
{
    return scan->backwards ? first > second : first < second;
}

static int64_t seek_cells(struct job_scan *scan, int64_t from)
{
    int64_t best = 0;

    if (!scan->has_cells || scan->side_effects != scan->store->side_effects)
        find_cells(scan);
    ARRAY_FOREACH(cell, scan->cells) {
        if (cell->next == 0 || (cell->next != NO_MORE && comes_before(scan, cell->next, from))) {
            cell->next = seek_cell(scan, cell, from);
            cell->next = cell->next ? cell->next : NO_MORE;
        }
        if (cell->next != NO_MORE && (!best || comes_before(scan, cell->next, best)))
            best = cell->next;
    }
    return best;
}

static bool is_in_bounds(const struct job_scan *scan, int64_t id, enum phase phase)
{
    return phase_in(phase, scan->phases & scan->selector->phases) &&
           (!phase_in(phase, PHASES_FINAL) || id >= scan->finished_from) &&
           (!phase_in(phase, PHASES_QUEUED) || !scan->queued_until || id <= scan->queued_until);
}

/* Reads as many rows as there are accounts, so that it costs no more than seek_cells would. */
static int64_t seek_rows(struct job_scan *scan, int64_t from)
{
    struct store *store = scan->store;
    AUTO_ROWS struct rows rows =
        scan->backwards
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

        if (!account ||
            (accounts_selected(account, scan->selector) &&
             is_in_bounds(scan, id, claimed_phase(store, id, (uint64_t)phase % PHASE_COUNT))))
            return id;
        slice_count(store, count % 16 == 15);
    }
    return seek_cells(scan, from);
}

/* The next id that may match, or no more than 0. */
static int64_t seek(struct job_scan *scan)
{
    int64_t id = nearest_allowed(scan);

    if (id == NO_MORE || names_few(&scan->selector->ids))
        return id;
    if (scan->selector->name.size)
        return seek_name(scan, id);
    if (scan->selector->label.size)
        return seek_label(scan, id);
    return scan->store->accounts.count > FEW_ACCOUNTS && !scan->has_cells ? seek_rows(scan, id)
                                                                          : seek_cells(scan, id);
}

/* Moves the scan past the jobs from `id` on that are too old for it. False if that one is not. */
static bool skip_old(struct job_scan *scan, int64_t id)
{
    int64_t since_at_ms = scan->selector->since_at_ms;

    if (!since_at_ms || (id >= scan->active.first && id <= scan->active.last))
        return false;
    scan->active = activity_seek(scan->store, id, since_at_ms, scan->backwards);
    if (id >= scan->active.first && id <= scan->active.last)
        return false;
    scan->at = scan->backwards ? scan->active.last + 1 : scan->active.first - 1;
    return true;
}

bool job_scan_next(struct job_scan *scan)
{
    while (!slice_is_over(scan->store)) {
        int64_t id = seek(scan);

        if (id <= 0 || (scan->until && id > scan->until)) {
            scan->is_complete = true;
            return false;
        }
        if (skip_old(scan, id))
            continue;
        scan->at = id;
        if (!job_rows_load(scan->store, id, &scan->job) || !phase_in(scan->job.phase, scan->phases))
            continue;
        const struct job_facts facts = job_facts(&scan->job);
        if (selector_matches(scan->selector, &facts))
            return true;
    }
    return false;
}

void job_scan_free(struct job_scan *scan)
{
    job_free(&scan->job);
    free(scan->cells.items);
}

int64_t job_scan_latest(struct store *store, uint32_t uid, int64_t id)
{
    const struct selector selector = selector_of_user(uid);
    AUTO_SCAN struct job_scan scan = {store, &selector, PHASES_ALL, .backwards = true};

    return seek_cells(&scan, id);
}
