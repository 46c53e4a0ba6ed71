#include "core/admission.h"

#include <stdlib.h>

#include "core/dispatch.h"
#include "core/retention.h"

/* A user's share of a round, counted in single submissions. Any other request may take a slice. */
#define SHARE 1024
#define COST_OF_SLICE 32

struct spending {
    uint32_t uid;
    int64_t cost;
};

static bool check_group(const struct group *group, struct problem *problem)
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

        if (!check_group(group, &submission->refusal))
            return;
        group->admits = true;
    }
}

/* The store must not change a job that could start behind its back. */
static void prepare_amendment(struct scheduler *scheduler, struct amendment *amendment)
{
    struct problem *problem = &amendment->request.problem;

    if (amendment->target_group &&
        !check_group(group_by_id(scheduler, amendment->target_group), problem))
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

static void prepare(struct scheduler *scheduler, struct request *request)
{
    if (request->kind == REQUEST_SUBMIT && !request->durable)
        prepare_submission(scheduler, CONTAINER_OF(request, struct submission, request));
    else if (request->kind == REQUEST_PRUNE)
        retention_collect_pins(scheduler, CONTAINER_OF(request, struct amendment, request));
    else if (request->kind >= REQUEST_CANCEL && request->kind <= REQUEST_EDIT)
        prepare_amendment(scheduler, CONTAINER_OF(request, struct amendment, request));
}

static int64_t cost_of(struct request *request)
{
    bool is_single = request->kind == REQUEST_SUBMIT &&
                     CONTAINER_OF(request, struct submission, request)->form == FORM_SINGLE;

    return is_single ? 1 : COST_OF_SLICE;
}

void admission_prepare(struct scheduler *scheduler, struct round *round,
                       struct request_queue *later)
{
    ARRAY(struct spending) users = {0};

    for (struct request *request = TAILQ_FIRST(&round->requests), *next; request; request = next) {
        struct spending *own = NULL;

        next = TAILQ_NEXT(request, link);
        ARRAY_FOREACH(user, users)
            own = user->uid == request->uid ? user : own;
        if (!own)
            *(own = ARRAY_ADD(users)) = (struct spending){.uid = request->uid};
        if (own->cost < SHARE) {
            own->cost += cost_of(request);
            prepare(scheduler, request);
        } else {
            TAILQ_REMOVE(&round->requests, request, link);
            TAILQ_INSERT_TAIL(later, request, link);
        }
    }
    free(users.items);
}
