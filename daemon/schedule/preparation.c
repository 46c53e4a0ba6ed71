#include "schedule/preparation.h"

#include "schedule/dispatch.h"
#include "schedule/retention.h"

static void mark_group(struct scheduler *scheduler, int64_t id)
{
    struct group *group = group_by_id(scheduler, id);

    if (group)
        group->admits = true;
}

void preparation_run(struct scheduler *scheduler, struct round *round)
{
    bool changes_jobs = false, retries = false;
    struct request *request;

    TAILQ_FOREACH(request, &round->requests, link) {
        changes_jobs |= request_changes_jobs(request) && !request->durable;
        retries |= request->kind == REQUEST_RETRY;
        if (request->kind == REQUEST_SUBMIT)
            ARRAY_FOREACH(share, submission_of(request)->outline.shares)
                mark_group(scheduler, share->group);
        if (request->kind == REQUEST_EDIT)
            mark_group(scheduler, amendment_of(request)->target_group);
        if (request->kind == REQUEST_PRUNE)
            retention_collect_pins(scheduler, amendment_of(request));
    }
    GROUPS_FOREACH(group, scheduler) {
        group->admits |= retries;
        if (changes_jobs)
            dispatch_withdraw(group);
    }
}
