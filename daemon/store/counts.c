/* Counts the jobs that a client waits for: from the accounts or the index where that is enough. */
#include "store/accounts.h"
#include "store/claimed.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "store/job_scan.h"
#include "store/job_views.h"

#define IDS_PER_COUNT 4096

static void add(struct job_count *count, const struct stored_group *group, enum phase phase,
                int64_t jobs)
{
    count->found[phase_state(phase)] += jobs;
    if (jobs > 0 && group->state.drain.life == LIFE_TERMINATED &&
        phase_in(phase, PHASES_UNFINISHED))
        count->stranded_in = group->state.id;
}

static int64_t count_cell(struct store *store, const struct account *account, enum phase phase,
                          const struct range *ids)
{
    if (!ids || account->jobs[phase] == 0)
        return account->jobs[phase];
    if (phase == PHASE_CLAIMED)
        return claimed_count(store, account, *ids);
    int64_t rows =
        sql_integer(&store->sql, "SELECT count(*) " SQL_IN_PHASE " AND id BETWEEN ? AND ?",
                    INT(account->id), INT(phase), INT(ids->first), INT(ids->last));

    if (phase != PHASE_READY)
        return rows;
    return rows - claimed_count(store, account, *ids) +
           sql_integer(&store->sql, "SELECT count(*) " SQL_PLAIN_READY " AND id BETWEEN ? AND ?",
                       INT(account->id), INT(ids->first), INT(ids->last));
}

/* Without `ids`, every job. */
static void count_cells(struct store *store, struct job_count *count, const struct range *ids)
{
    ARRAY_FOREACH(account, store->accounts) {
        if (!accounts_selected(*account, &count->selector))
            continue;
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
            if (phase_in(phase, count->selector.phases))
                add(count, (*account)->group, phase, count_cell(store, *account, phase, ids));
    }
}

static bool count_ranges(struct store *store, struct job_count *count)
{
    for (const struct range *range;
         count->cursor < store->last_id &&
         (range = ranges_seek(&count->selector.ids, count->cursor + 1));) {
        struct range ids = {range->first > count->cursor ? range->first : count->cursor + 1,
                            range->last};

        if (slice_is_over(store))
            return false;
        if (ids.last - ids.first > IDS_PER_COUNT)
            ids.last = ids.first + IDS_PER_COUNT;
        if (count->selector.phases == PHASES_ALL &&
            !job_ids_check_unpruned(store, ids, &count->request.problem))
            return false;
        count_cells(store, count, &ids);
        slice_count(store, (ids.last - ids.first) / 128);
        count->cursor = ids.last;
    }
    return true;
}

static bool count_one_by_one(struct store *store, struct job_count *count)
{
    AUTO_SCAN struct job_scan scan = {store, &count->selector, PHASES_ALL, .at = count->cursor};

    while (job_scan_next(&scan))
        add(count, groups_find(store, scan.job.group), scan.job.phase, 1);
    count->cursor = scan.at;
    return scan.is_complete;
}

void counts_take(struct store *store, struct request *request)
{
    struct job_count *count = CONTAINER_OF(request, struct job_count, request);
    struct selector *selector = &count->selector;

    if (!job_ids_check_selector(store, selector, &request->problem))
        return;
    int64_t single = selector_single_id(selector);
    if (single || selector->label.size || selector->name.size || selector->since_at_ms ||
        selector->late_phases) {
        request->finished = count_one_by_one(store, count);
    } else if (selector->ids.list.count > 0) {
        request->finished = count_ranges(store, count);
    } else {
        count_cells(store, count, NULL);
        request->finished = true;
    }
    if (single && request->finished && job_rows_load(store, single, &count->view.job))
        job_views_fill(store, &count->view, NULL);
}
