/* Applies cancel, retry, hold, release, edit and the steering of running jobs to a selection. */
#include <inttypes.h>

#include "store/accounts.h"
#include "store/cycles.h"
#include "store/dependencies.h"
#include "store/dependents.h"
#include "store/edits.h"
#include "store/handlers.h"
#include "store/job_ids.h"
#include "store/job_scan.h"
#include "store/transitions.h"

enum effect {
    CHANGED,
    AS_ASKED, /* already, or there is no need */
    REFUSED,
    FAILED, /* refused, even if no id named it */
};

static enum effect cancel(struct store *store, struct amendment *amendment, struct job *job)
{
    (void)amendment;
    transitions_cancel(store, job, 0);
    return CHANGED;
}

static enum effect set_held(struct store *store, struct amendment *amendment, struct job *job)
{
    if ((amendment->request.kind == REQUEST_HOLD) == ((job->flags & JOB_HELD) != 0))
        return AS_ASKED;
    job->flags ^= JOB_HELD;
    transitions_update(store, job);
    return CHANGED;
}

/* The scheduler corrects the counts by what the job's runner answers. */
static enum effect steer(struct store *store, struct amendment *amendment, struct job *job)
{
    const struct steering steering = amendment_steering(amendment);

    if (ranges_contain(&amendment->unsteerable, job->id)) {
        amendment->refusal = (struct refusal){job->id, STEERING_UNKNOWN_ORDER};
        return FAILED;
    }
    if (steering.kind == STEER_TIME_LIMIT) {
        job->limits.timeout_ms = steering.value;
        job_rows_update_options(store, job);
    }
    *ARRAY_ADD(store->round->orders) =
        (struct job_order){job->group, {job->id, job->attempts, ANY_CHILD}, amendment};
    return CHANGED;
}

static enum effect edit(struct store *store, struct amendment *amendment, struct job *job)
{
    if (job->phase == PHASE_RUNNING)
        return steer(store, amendment, job);
    return edits_apply(store, amendment, job) ? CHANGED : REFUSED;
}

static bool readmit(struct store *store, struct amendment *amendment, const struct job *job)
{
    const struct arrival arrival = {job->group,
                                    job->uid,
                                    1,
                                    1,
                                    .resources = bytes_text(&job->resources),
                                    .closed_groups = &amendment->closed_groups};
    struct problem problem = {0};

    if (accounts_admit(store, &arrival, &problem))
        return true;
    /* Among many, a job of a removed group is passed over. */
    if (problem.kind != PROBLEM_NO_GROUP || selector_single_id(&amendment->selector))
        problem_set(&amendment->request.problem, problem.kind, "job %" PRId64 ": %s", job->id,
                    problem.message);
    return false;
}

/* Whether the job's broken dependencies are named too, so that it may yet come back with them. One
 * that the retry has passed can only do so if it is skipped itself. */
static bool awaits_named_jobs(struct store *store, const struct ranges *ids, const struct job *job)
{
    int64_t parent = dependencies_next(store, job->id, VERDICT_BROKEN, 0);
    AUTO_JOB struct job first = {0};

    if (parent < job->id && (!job_rows_load(store, parent, &first) || first.phase != PHASE_SKIPPED))
        return false;
    for (; parent && ranges_contain(ids, parent); slice_count(store, 1))
        parent = dependencies_next(store, job->id, VERDICT_BROKEN, ranges_seek(ids, parent)->last);
    return parent == 0;
}

/* It keeps its hold and its time, but not the wait before an automatic retry. */
static enum effect retry(struct store *store, struct amendment *amendment, struct job *job)
{
    const struct ranges *ids = &amendment->selector.ids;
    bool stays_skipped = job->broken > 0 && !awaits_named_jobs(store, ids, job);

    if (job->phase == PHASE_SKIPPED && job->broken > 0)
        return stays_skipped ? REFUSED : AS_ASKED;
    if (job_rows_name_is_taken(store, job) || !readmit(store, amendment, job))
        return REFUSED;
    if (job->flags & JOB_BACKS_OFF)
        job->due_at_ms = 0;
    job->flags &= ~(uint32_t)(JOB_CANCEL_ASKED | JOB_BATCH_STOPPED | JOB_BACKS_OFF);
    job->tries = 0;
    if (job->flags & JOB_COUNTS_FAILS)
        sql_run(&store->sql, "UPDATE batches SET fails = 0, stopping = 0 WHERE id = ?",
                INT(job->batch));
    transitions_revive(store, job, &amendment->closed_groups);
    return stays_skipped && ids->list.count > 0 ? REFUSED : CHANGED;
}

static const struct rule {
    enum effect (*apply)(struct store *store, struct amendment *amendment, struct job *job);
    /* The phases in which a job cannot be as asked: of any named job, and of one named alone. */
    uint32_t refused, refused_alone;
} rules[REQUEST_KIND_COUNT] = {
    [REQUEST_CANCEL] = {cancel, 0, 0},
    [REQUEST_SUSPEND] = {steer, PHASES_ALL, 0},
    [REQUEST_CONTINUE] = {steer, 0, PHASES_ALL},
    [REQUEST_SIGNAL] = {steer, PHASES_ALL, 0},
    [REQUEST_REQUEUE] = {steer, PHASES_ALL, 0},
    [REQUEST_RETRY] = {retry, 0, PHASE_BIT(PHASE_RUNNING)},
    [REQUEST_HOLD] = {set_held, PHASES_ALL, 0},
    [REQUEST_RELEASE] = {set_held, 0, PHASES_FINAL},
    [REQUEST_EDIT] = {edit, PHASES_ALL, 0},
};

static void change_job(struct store *store, struct amendment *amendment, struct job *job)
{
    const struct rule *rule = &rules[amendment->request.kind];
    const struct selector *selector = &amendment->selector;
    uint32_t refused = rule->refused | (selector_single_id(selector) ? rule->refused_alone : 0);
    enum effect effect = phase_in(job->phase, refused) ? REFUSED : AS_ASKED;

    if (amendment_applies(amendment, job))
        effect = cycles_cover(amendment, job->id) ? rule->apply(store, amendment, job) : REFUSED;
    else if (selector->ids.list.count == 0)
        return;
    amendment->matched++;
    amendment->changed += effect == CHANGED;
    amendment->refused += effect == FAILED || (effect == REFUSED && selector->ids.list.count > 0);
}

/* A dependent that is retried next must not find its dependency still failed. */
static bool catch_up(struct store *store, const struct amendment *amendment)
{
    if (amendment->request.kind != REQUEST_RETRY || !amendment->changed)
        return true;
    dependents_update(store, amendment->latest_owner);
    return !store->has_pending_dependents ||
           !sql_integer(&store->sql, "SELECT 1 FROM pending_dependents WHERE uid = ?",
                        INT(amendment->latest_owner));
}

/* The first id in the selection whose job is accepted but not made yet, or 0. */
static int64_t first_unmade(struct store *store, const struct amendment *amendment)
{
    const struct selector *selector = &amendment->selector;

    if (!store->has_expanding_batches)
        return 0;
    AUTO_ROWS struct rows rows =
        sql_query(&store->sql,
                  "SELECT next_id, last_id, uid FROM batches INDEXED BY batches_expanding "
                  "WHERE next_id IS NOT NULL AND next_id <= ? ORDER BY next_id",
                  INT(amendment->last_id));
    for (int64_t first, last, uid; rows_read(&rows, TO(first), TO(last), TO(uid));)
        if (selector_reaches(selector, first, last) &&
            selector_covers_user(selector, (uint32_t)uid))
            return first;
    return 0;
}

static bool change_jobs(struct store *store, struct amendment *amendment)
{
    struct problem *problem = &amendment->request.problem;
    /* Jobs that are named are all counted; a filter passes only those that the change is for. */
    uint32_t phases = amendment->selector.ids.list.count ? PHASES_ALL : amendment_phases(amendment);
    int64_t unmade = first_unmade(store, amendment);
    bool may_wait = unmade && space_allows_starts(store->space);
    AUTO_SCAN struct job_scan scan = {store, &amendment->selector, phases, .at = amendment->cursor,
                                      .until = may_wait ? unmade - 1 : amendment->last_id};

    while (scan.until && !problem->kind && catch_up(store, amendment) && job_scan_next(&scan)) {
        amendment->latest_owner = scan.job.uid;
        change_job(store, amendment, &scan.job);
    }
    amendment->cursor = scan.at;
    if (scan.is_complete && unmade && !may_wait)
        problem_set(problem, PROBLEM_UNAVAILABLE,
                    "jobs from %" PRId64 " on cannot be changed until the disk has room", unmade);
    if (problem->kind && amendment->changed > 0)
        problem_set(problem, problem->kind, "%s (%" PRId64 " jobs before it were changed)",
                    problem->message, amendment->changed);
    return (scan.is_complete || !scan.until) && !unmade && !problem->kind;
}

/* Whether no job of the selection, in whatever state, is still being ended by a cancel. */
static bool cancels_are_over(struct store *store, struct amendment *amendment)
{
    struct selector selector = amendment->selector;
    AUTO_SCAN struct job_scan scan = {store, &selector, PHASES_OUT, .at = amendment->cursor,
                                      .until = amendment->last_id};

    selector.phases = PHASES_ALL;
    selector.since_at_ms = amendment->request.kind == REQUEST_RETRY ? 0 : selector.since_at_ms;
    while (!amendment->request.waits && job_scan_next(&scan))
        amendment->request.waits = scan.job.flags & JOB_CANCEL_ASKED;
    amendment->cursor = scan.is_complete ? 0 : scan.at - amendment->request.waits;
    return scan.is_complete;
}

static bool check_selection(struct store *store, struct amendment *amendment)
{
    if (!amendment->last_id)
        amendment->last_id = store->last_id;
    return job_ids_check_selector(store, &amendment->selector, &amendment->request.problem);
}

/* Only its end makes a cancelled job one that can be retried. */
static bool await_cancels(struct store *store, struct amendment *amendment)
{
    return amendment->request.kind != REQUEST_RETRY || cancels_are_over(store, amendment);
}

void amendments_apply(struct store *store, struct request *request)
{
    /* Each works within the slice, and says whether it is done. */
    static bool (*const stages[])(struct store *, struct amendment *) = {
        check_selection, await_cancels, edits_check, cycles_check, edits_reserve_room, change_jobs,
    };
    struct amendment *amendment = amendment_of(request);

    for (; amendment->stage < LENGTH(stages); amendment->stage++) {
        if (!stages[amendment->stage](store, amendment))
            return;
        amendment->cursor = 0;
    }
    amendment->walked = true;
}

/* The answer waits until every dependent has been skipped or revived. */
void amendments_confirm(struct store *store, struct request *request)
{
    struct amendment *amendment = amendment_of(request);
    bool is_settled = !amendment->changed || store->round->is_last || store->round->starved ||
                      dependencies_are_settled(store, amendment->latest_owner);

    request->durable = amendment->walked;
    request->finished = request->durable && is_settled &&
                        (!amendment->awaits_ends || cancels_are_over(store, amendment));
}
