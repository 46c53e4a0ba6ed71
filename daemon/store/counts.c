/* Counts the jobs that a client waits for: from the tallies or the index where that is enough. */
#include "store/accounts.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/job_rows.h"
#include "store/views.h"
#include "store/walk.h"

#define IDS_PER_COUNT 4096

static void add(struct job_count *count_request, const struct stored_group *group, enum phase phase,
                int64_t count)
{
    count_request->found[phase_state(phase)] += count;
    if (count > 0 && group->life == LIFE_TERMINATED && phase_in(phase, PHASES_UNFINISHED))
        count_request->stranded_in = group->id;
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
static void count_cells(struct store *store, struct job_count *count_request,
                        const struct range *ids)
{
    ARRAY_FOREACH(account, store->accounts) {
        if (!accounts_selected(*account, &count_request->selector))
            continue;
        for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
            if (phase_in(phase, count_request->selector.phases))
                add(count_request, (*account)->group, phase,
                    count_cell(store, *account, phase, ids));
    }
}

static bool count_ranges(struct store *store, struct job_count *count_request)
{
    for (const struct range *range;
         count_request->cursor < store->last_id &&
         (range = ranges_seek(&count_request->selector.ids, count_request->cursor + 1));) {
        struct range ids = {range->first > count_request->cursor ? range->first
                                                                 : count_request->cursor + 1,
                            range->last};

        if (slice_is_over(store))
            return false;
        if (ids.last - ids.first > IDS_PER_COUNT)
            ids.last = ids.first + IDS_PER_COUNT;
        if (count_request->selector.phases == PHASES_ALL &&
            !walk_check_unpruned(store, ids, &count_request->request.problem))
            return false;
        count_cells(store, count_request, &ids);
        slice_count(store, (ids.last - ids.first) / 128);
        count_request->cursor = ids.last;
    }
    return true;
}

static bool count_one_by_one(struct store *store, struct job_count *count_request)
{
    AUTO_WALK struct walk walk = {store, &count_request->selector, PHASES_ALL,
                                  .at = count_request->cursor};
    AUTO_JOB struct job job = {0};

    while (walk_next(&walk, &job))
        add(count_request, groups_find(store, job.group), job.phase, 1);
    count_request->cursor = walk.at;
    return walk.is_complete;
}

void counts_take(struct store *store, struct request *request)
{
    struct job_count *count_request = CONTAINER_OF(request, struct job_count, request);
    struct selector *selector = &count_request->selector;

    if (!walk_check_selector(store, selector, &request->problem))
        return;
    int64_t single = selector_single_id(selector);
    if (single || selector->label.size || selector->since_at_ms || selector->late_phases) {
        request->finished = count_one_by_one(store, count_request);
    } else if (selector->ids.list.count > 0) {
        request->finished = count_ranges(store, count_request);
    } else {
        count_cells(store, count_request, NULL);
        request->finished = true;
    }
    if (single && request->finished && job_rows_load(store, single, &count_request->view.job))
        views_fill(store, &count_request->view, NULL);
}
