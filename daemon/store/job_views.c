#include "store/job_views.h"

#include "scheduler/planner.h"
#include "store/attempts.h"
#include "store/dependencies.h"
#include "store/groups.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "store/outputs.h"

#define PLACES 1024
#define HISTORY_MAX 1000

struct place {
    int64_t id, account, ahead;
    int32_t queue, priority;
    bool more_ahead;
};

struct place *job_views_new_places(void)
{
    return xalloc(PLACES * sizeof(struct place));
}

#define OF_QUEUE "FROM jobs INDEXED BY jobs_ready WHERE account = ?1 AND queue = ?2 AND " SQL_READY
/* Steps from shape to shape, so that the index narrows the search within each. */
#define COUNT_IN_QUEUE(condition)                                                                  \
    "WITH RECURSIVE shapes (found) AS (SELECT min(shape) " OF_QUEUE " UNION ALL SELECT "           \
    "(SELECT min(shape) " OF_QUEUE " AND shape > found) FROM shapes WHERE found IS NOT NULL) "     \
    "SELECT count(*) FROM (SELECT 1 " OF_QUEUE " AND shape IN shapes AND " condition               \
    " AND NOT is_claimed(id) LIMIT ?4)"
/* So few jobs are quicker to read than to search. */
#define NEARBY_IDS 16

static int64_t count_between(struct store *store, const struct place *place, int64_t id,
                             int64_t most)
{
    if (id - place->id > NEARBY_IDS)
        return sql_integer(&store->sql, COUNT_IN_QUEUE("priority = ?3 AND id >= ?5 AND id < ?6"),
                           INT(place->account), INT(place->queue), INT(place->priority), INT(most),
                           INT(place->id), INT(id));
    return sql_integer(
        &store->sql,
        "SELECT count(*) FROM jobs NOT INDEXED WHERE account = ? AND queue = ? "
        "AND priority = ? AND id >= ? AND id < ? AND NOT is_claimed(id) AND " SQL_READY,
        INT(place->account), INT(place->queue), INT(place->priority), INT(place->id), INT(id));
}

/* Counts on from `place`, which is zeroed or that of an earlier job in the same queue. */
static void advance_place(struct store *store, struct place *place, int64_t id)
{
    int64_t count = 0;

    if (place->id == 0)
        count = sql_integer(&store->sql, COUNT_IN_QUEUE("priority > ?3"), INT(place->account),
                            INT(place->queue), INT(place->priority), INT(AHEAD_COUNTED_MAX + 1));
    count += count_between(store, place, id, AHEAD_COUNTED_MAX + 1 - count);
    place->more_ahead |= count > AHEAD_COUNTED_MAX;
    place->ahead += count > AHEAD_COUNTED_MAX ? AHEAD_COUNTED_MAX : count;
    place->id = id;
}

static void find_place(struct store *store, struct job_view *view, struct place *places)
{
    const struct job *job = &view->job;
    const struct account *own = job_rows_account(store, job);
    struct place fresh = {.account = own->id, .queue = job->queue, .priority = job->priority};
    uint64_t hash = (uint64_t)(own->id * 389 + (int64_t)job->priority * 67 + job->queue);
    struct place *place = places ? &places[hash % PLACES] : &fresh;

    if (place->account != fresh.account || place->queue != fresh.queue ||
        place->priority != fresh.priority)
        *place = fresh;
    advance_place(store, place, job->id);
    view->ahead = place->ahead;
    view->more_ahead = place->more_ahead;
    ARRAY_FOREACH(account, own->group->accounts)
        view->other_users += *account != own && (*account)->jobs[PHASE_READY] > 0;
}

static int64_t find_blocker(struct store *store, const struct job *job)
{
    if (job->phase == PHASE_SKIPPED)
        return dependencies_next(store, job->id, VERDICT_BROKEN, 0);
    if (job->unmet > 0 && phase_in(job->phase, PHASES_WAITING))
        return dependencies_next(store, job->id, VERDICT_UNMET, 0);
    return job->phase == PHASE_KEY ? job_rows_first_of_key(store, job, true) : 0;
}

void job_views_fill(struct store *store, struct job_view *view, struct place *places)
{
    const struct job *job = &view->job;
    const struct stored_group *group = groups_find(store, job->group);

    attempts_load(store, job->id, job->attempts, &view->latest, NULL);
    bool never_ran = view->latest.result.failed_step != LAUNCH_OK;
    job_rows_load_details(
        store, job,
        (struct job_details){&view->argv, &view->name, never_ran ? &view->context : NULL,
                             .item = &view->item, .unique = &view->unique, .cwd = &view->cwd});
    if (never_ran)
        view->launcher = bytes_copy(&group->state.settings.launcher);
    bytes_add_text(&view->group_name, group->state.name);
    view->blocker = find_blocker(store, job);
    if (!group->planned || !phase_in(job->phase, PHASES_QUEUED))
        return;
    view->job.worker = job_rows_worker(store, job);
    const struct explanation explanation =
        planner_explain(&store->round->plan, group->planned, job);

    view->hindrance = explanation.text;
    view->has_place = explanation.has_place;
    view->starts_by_ms = explanation.starts_by_ms;
    if (view->has_place)
        find_place(store, view, places);
}

void job_views_add_details(struct store *store, struct job_view *view)
{
    const struct job *job = &view->job;
    int32_t number = job->attempts > HISTORY_MAX ? job->attempts - HISTORY_MAX + 1 : 1;

    context_free(&view->context);
    job_rows_load_details(store, job, (struct job_details){.context = &view->context});
    dependencies_list(store, job, view->after);
    view->submission = job_ids_submission_of(store, job->id);
    view->hook_has_failed = attempts_load_failed_hook(store, job->id, &view->hook);
    for (struct attempt_record attempt; attempts_load(store, job->id, number, &attempt, NULL);
         number++) {
        outputs_measure(store, job, &attempt);
        *ARRAY_ADD(view->history) = attempt;
    }
}
