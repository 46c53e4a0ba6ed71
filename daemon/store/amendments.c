/* Cancel, retry, hold, release and edit. */
#include <inttypes.h>

#include "store/accounts.h"
#include "store/dependencies.h"
#include "store/edits.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/moves.h"
#include "store/walk.h"

static bool cancel(struct store *store, struct amendment *amendment, struct job *job)
{
    (void)amendment;
    moves_cancel(store, job, 0);
    return true;
}

static bool set_held(struct store *store, struct amendment *amendment, struct job *job)
{
    const struct job before = *job;

    job->flags &= ~(uint32_t)JOB_HELD;
    job->flags |= amendment->request.kind == REQUEST_HOLD ? JOB_HELD : 0;
    if (job->flags == before.flags)
        return false;
    moves_apply(store, &before, job, PHASE_AS_FITS, NULL);
    return true;
}

static bool check_requeueing(struct store *store, struct amendment *amendment,
                             const struct job *job)
{
    const struct stored_group *group = groups_find(store, job->group);
    struct problem *problem = &amendment->request.problem;

    /* Among many, such a job is passed over. */
    if (group->removed)
        return selector_single_id(&amendment->selector) &&
               problem_set(problem, PROBLEM_NO_GROUP,
                           "job %" PRId64
                           " was in group '%s', which has been removed; add it again first",
                           job->id, group->name.data);
    if (ranges_contain(&amendment->closed_groups, group->id))
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "job %" PRId64
                           " is in group '%s', which does not allow you to submit to it",
                           job->id, group->name.data);
    if (group->life >= LIFE_SHUTDOWN)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "job %" PRId64 " is in group '%s', which is shut down; "
                           "'execctl start %s' opens it again",
                           job->id, group->name.data, group->name.data);
    return accounts_check_group_room(group, 1, problem) &&
           accounts_check_user_room(store, job->uid, 1, problem);
}

static bool retry(struct store *store, struct amendment *amendment, struct job *job)
{
    const struct job before = *job;

    if ((job->phase == PHASE_SKIPPED && job->broken > 0) || job_rows_name_is_taken(store, job) ||
        !check_requeueing(store, amendment, job))
        return false;
    job->flags &= ~(uint32_t)(JOB_HELD | JOB_CANCEL_ASKED | JOB_BATCH_STOPPED | JOB_BACKS_OFF);
    job->due_at_ms = 0;
    job->tries = 0;
    if (job->flags & JOB_COUNTS_FAILS)
        sql_run(&store->sql, "UPDATE batches SET fails = 0, stopping = 0 WHERE id = ?",
                INT(job->batch));
    moves_apply(store, &before, job, PHASE_AS_FITS, NULL);
    /* A dependent that is retried next must not find this job still failed. */
    dependencies_ripple(store);
    return true;
}

static const struct rule {
    uint32_t phases;
    bool (*apply)(struct store *store, struct amendment *amendment, struct job *job);
} rules[REQUEST_KIND_COUNT] = {
    [REQUEST_CANCEL] = {PHASES_UNFINISHED, cancel},
    [REQUEST_RETRY] = {PHASES_FINAL & ~PHASE_BIT(PHASE_SUCCEEDED), retry},
    [REQUEST_HOLD] = {PHASES_WAITING, set_held},
    [REQUEST_RELEASE] = {PHASE_BIT(PHASE_HELD), set_held},
    [REQUEST_EDIT] = {PHASES_WAITING, edits_apply},
};

static bool is_ready_to_walk(struct store *store, struct amendment *amendment)
{
    enum request_kind kind = amendment->request.kind;

    if (amendment->walked || (kind == REQUEST_RETRY && store->has_ripples))
        return false;
    return walk_check_selector(store, &amendment->selector, &amendment->request.problem) &&
           (kind != REQUEST_EDIT || amendment->next_id || edits_check(store, amendment));
}

void amendments_apply(struct store *store, struct request *request)
{
    struct amendment *amendment = CONTAINER_OF(request, struct amendment, request);
    const struct rule *rule = &rules[request->kind];
    /* Jobs that are named are all counted; a filter passes only those that the rule is for. */
    bool is_named = amendment->selector.ids.list.count || amendment->selector.unchecked.wants_last;
    AUTO_WALK struct walk walk = {store, &amendment->selector, is_named ? PHASES_ALL : rule->phases,
                                  .at = amendment->cursor};
    AUTO_JOB struct job job = {0};

    if (!is_ready_to_walk(store, amendment))
        return;
    while (!request->problem.kind && walk_next(&walk, &job)) {
        amendment->matched++;
        amendment->changed +=
            phase_in(job.phase, rule->phases) && rule->apply(store, amendment, &job);
    }
    amendment->cursor = walk.at;
    amendment->walked = walk.is_complete;
    if (request->problem.kind && amendment->changed > 0)
        problem_set(&request->problem, request->problem.kind,
                    "%s (%" PRId64 " jobs before it were changed)", request->problem.message,
                    amendment->changed);
}

/* The answer waits until every dependent has been skipped or revived. */
void amendments_confirm(struct store *store, struct request *request)
{
    request->durable = CONTAINER_OF(request, struct amendment, request)->walked;
    request->finished = request->durable && !store->has_ripples;
}
