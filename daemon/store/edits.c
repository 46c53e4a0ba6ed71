#include "store/edits.h"

#include "store/accounts.h"
#include "store/dependency_changes.h"
#include "store/job_scan.h"
#include "store/transitions.h"

static bool count_selected(struct store *store, struct amendment *amendment)
{
    AUTO_SCAN struct job_scan scan = {store, &amendment->selector, PHASES_WAITING,
                                      .at = amendment->selected.cursor,
                                      .until = amendment->last_id};

    while (!amendment->selected.is_complete && job_scan_next(&scan))
        amendment->selected.jobs++;
    amendment->selected.cursor = scan.at;
    return amendment->selected.is_complete |= scan.is_complete;
}

bool edits_check(struct store *store, struct amendment *amendment)
{
    struct outline *outline = &amendment->outline;

    return (outline->outside.count == 0 && !outline->wants_last) ||
           (count_selected(store, amendment) &&
            dependency_changes_check(store, outline, &amendment->request, amendment->selected.jobs,
                                     &amendment->request.problem));
}

/* Whether so many jobs, each like `job` unless that is NULL, may enter the edit's group. */
static bool admit(struct store *store, struct amendment *amendment, int64_t jobs,
                  const struct job *job)
{
    const struct arrival arrival = {amendment->target_group,
                                    amendment->request.uid,
                                    .jobs = jobs,
                                    .slots = job ? job->slots : 0,
                                    .closed_groups = &amendment->closed_groups,
                                    .resources = job ? job->resources.data : NULL};

    return accounts_admit(store, &arrival, &amendment->request.problem);
}

bool edits_reserve_room(struct store *store, struct amendment *amendment)
{
    AUTO_SCAN struct job_scan scan = {store, &amendment->selector, PHASES_WAITING,
                                      .at = amendment->moving.cursor, .until = amendment->last_id};
    AUTO_OPTIONS struct options options = {0};

    if (!amendment->target_group)
        return true;
    options_read(&options, amendment->options.data);
    while (job_scan_next(&scan)) {
        if (scan.job.group == amendment->target_group)
            continue;
        options_apply(&options, &scan.job, store->round->now_ms);
        if (!admit(store, amendment, ++amendment->moving.jobs, &scan.job))
            return false;
    }
    amendment->moving.cursor = scan.at;
    return amendment->moving.is_complete =
               scan.is_complete && admit(store, amendment, amendment->moving.jobs, NULL);
}

bool edits_apply(struct store *store, struct amendment *amendment, struct job *job)
{
    const struct dependency_scope scope = {amendment->request.uid, amendment->outline.last,
                                           amendment->outline.needed.last + 1, .replaces = true};
    struct problem *problem = &amendment->request.problem;
    AUTO_OPTIONS struct options options;
    AUTO_JOB struct job before = {0};

    options_read(&options, amendment->options.data);
    if (options.label && space_for_submissions(store->space) <= 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "the disk of the state folder is full");
    if (!job_rows_load(store, job->id, &before))
        return false;
    options_apply(&options, job, store->round->now_ms);

    bool moves = amendment->target_group && amendment->target_group != job->group;
    if (moves) {
        job->group = amendment->target_group;
        job->queue = QUEUE_SHARED;
        job->holds_key = false;
        amendment->moving.jobs -= amendment->moving.jobs > 0;
    }
    const struct arrival arrival = {job->group,
                                    job->uid,
                                    .jobs = moves,
                                    .slots = job->slots,
                                    .closed_groups = &amendment->closed_groups,
                                    .resources = job->resources.data};
    bool asks_anew = job->slots != before.slots || !bytes_equal(&job->resources, &before.resources);

    if ((moves || asks_anew) && !accounts_admit(store, &arrival, problem))
        return false;
    job_rows_update_options(store, job);
    dependency_changes_apply(store, job, &options, &scope);
    slice_count(store, (int64_t)amendment->options.size / 64);
    transitions_apply(store, &before, job, PHASE_AS_FITS, NULL);
    return true;
}
