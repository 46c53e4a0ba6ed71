#include "core/admission.h"

#include "core/dispatch.h"
#include "core/retention.h"

bool admission_check_group(const struct group *group, struct problem *problem)
{
    if (!group || group->removed)
        return problem_set(problem, PROBLEM_NO_GROUP, "the group has been removed");
    if (group->scheduler->drain.record.life >= LIFE_SHUTDOWN)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "the daemon is shutting down and takes no more jobs");
    if (group->drain.record.life >= LIFE_SHUTDOWN)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "group '%s' %s; 'execctl start %s' opens it again", group->name,
                           group->drain.record.life == LIFE_TERMINATED
                               ? "has terminated"
                               : "is shutting down and takes no more jobs",
                           group->name);
    return true;
}

/* The refusal waits for the store, which may find that the submission was accepted before. */
static void prepare_submission(struct scheduler *scheduler, struct submission *submission)
{
    submission->refusal.kind = PROBLEM_NONE;
    ARRAY_FOREACH(share, submission->plan.shares) {
        struct group *group = group_by_id(scheduler, share->group);

        if (!admission_check_group(group, &submission->refusal))
            return;
        group->admits = true;
    }
}

/* The store must not change a job that could start behind its back. */
static void prepare_amendment(struct scheduler *scheduler, struct amendment *amendment)
{
    struct problem *problem = &amendment->request.problem;

    if (amendment->target_group &&
        !admission_check_group(group_by_id(scheduler, amendment->target_group), problem))
        return;
    if (amendment->request.kind == REQUEST_RETRY && scheduler->drain.record.life >= LIFE_SHUTDOWN) {
        problem_set(problem, PROBLEM_UNAVAILABLE,
                    "the daemon is shutting down and retries no jobs");
        return;
    }
    GROUPS_FOREACH(group, scheduler) {
        dispatch_recall(group);
        group->admits |=
            amendment->request.kind == REQUEST_RETRY || group->id == amendment->target_group;
    }
}

void admission_prepare(struct scheduler *scheduler, struct request *request)
{
    if (request->kind == REQUEST_SUBMIT && !request->durable)
        prepare_submission(scheduler, CONTAINER_OF(request, struct submission, request));
    else if (request->kind == REQUEST_PRUNE)
        retention_collect_pins(scheduler, CONTAINER_OF(request, struct amendment, request));
    else if (request->kind >= REQUEST_CANCEL && request->kind <= REQUEST_EDIT)
        prepare_amendment(scheduler, CONTAINER_OF(request, struct amendment, request));
}
