/* Counts the jobs that a client waits for: from the tallies or the index where that is enough. */
#include "store/accounts.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/job_rows.h"
#include "store/views.h"
#include "store/walk.h"

#define IDS_PER_COUNT 4096

static void add(struct job_count *counting, const struct stored_group *group, enum phase phase,
                int64_t count)
{
    counting->found[phase_state(phase)] += count;
    if (count > 0 && group->state.drain.life == LIFE_TERMINATED &&
        phase_in(phase, PHASES_UNFINISHED))
        counting->stranded_in = group->state.id;
}

static int64_t count_cell(struct store *store, const struct account *account, enum phase phase,
                          const struct range *ids)
{
    if (!ids || account->jobs[phase] == 0)
        return account->jobs[phase];
    return sql_integer(&store->sql,
                       "SELECT count(*) FROM jobs INDEXED BY jobs_by_phase "
                       "WHERE account = ? AND phase = ? AND id BETWEEN ? AND ?",
                       INT(account->id), INT(phase), INT(ids->first), INT(ids->last));
}

/* Without `ids`, every job. */
static void count_cells(struct store *store, struct job_count *counting, const struct range *ids)
{
    ARRAY_FOREACH(account, store->accounts) {
        if (!accounts_selected(*account, &counting->selector))
            continue;
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
            if (phase_in(phase, counting->selector.phases))
                add(counting, (*account)->group, phase, count_cell(store, *account, phase, ids));
    }
}

static bool count_ranges(struct store *store, struct job_count *counting)
{
    for (const struct range *range;
         counting->cursor < store->last_id &&
         (range = ranges_seek(&counting->selector.ids, counting->cursor + 1));) {
        struct range ids = {range->first > counting->cursor ? range->first : counting->cursor + 1,
                            range->last};

        if (slice_is_over(store))
            return false;
        if (ids.last - ids.first > IDS_PER_COUNT)
            ids.last = ids.first + IDS_PER_COUNT;
        if (counting->selector.phases == PHASES_ALL &&
            !walk_check_unpruned(store, ids, &counting->request.problem))
            return false;
        count_cells(store, counting, &ids);
        slice_count(store, (ids.last - ids.first) / 128);
        counting->cursor = ids.last;
    }
    return true;
}

static bool count_one_by_one(struct store *store, struct job_count *counting)
{
    AUTO_WALK struct walk walk = {store, &counting->selector, PHASES_ALL, .at = counting->cursor};

    while (walk_next(&walk))
        add(counting, groups_find(store, walk.job.group), walk.job.phase, 1);
    counting->cursor = walk.at;
    return walk.is_complete;
}

void counts_take(struct store *store, struct request *request)
{
    struct job_count *counting = CONTAINER_OF(request, struct job_count, request);
    struct selector *selector = &counting->selector;

    if (!walk_check_selector(store, selector, &request->problem))
        return;
    int64_t single = selector_single_id(selector);
    if (single || selector->label.size || selector->since_at_ms || selector->late_phases) {
        request->finished = count_one_by_one(store, counting);
    } else if (selector->ids.list.count > 0) {
        request->finished = count_ranges(store, counting);
    } else {
        count_cells(store, counting, NULL);
        request->finished = true;
    }
    if (single && request->finished && job_rows_load(store, single, &counting->view.job))
        views_fill(store, &counting->view, NULL);
}
