#include "scheduler/inputs.h"

#include "scheduler/next_round.h"

#define RECONNECTION_MS 5000

struct input *inputs_find(const struct scheduler *scheduler, int64_t job)
{
    struct input *input;

    HASH_FIND(hh, scheduler->inputs, &job, sizeof(job), input);
    return input;
}

void inputs_add(struct scheduler *scheduler, int64_t job, struct input *input)
{
    if (inputs_find(scheduler, job)) {
        input->release(input);
        return;
    }
    input->job = job;
    HASH_ADD(hh, scheduler->inputs, job, sizeof(job), input);
    GROUPS_FOREACH(group, scheduler)
        if (group->awaited_input == job) {
            group->awaited_input = 0;
            next_round_want(scheduler);
        }
}

static void release(struct scheduler *scheduler, int64_t job)
{
    struct input *input = inputs_find(scheduler, job);

    if (!input)
        return;
    HASH_DEL(scheduler->inputs, input);
    input->release(input);
}

static void add_submitted(struct scheduler *scheduler, struct submission *submission)
{
    if (!submission->input || !submission->ids.first || submission->existing ||
        submission->request.problem.kind)
        return;
    inputs_add(scheduler, submission->ids.first, submission->input);
    submission->input = NULL;
}

void inputs_follow_round(struct scheduler *scheduler, struct round *round)
{
    struct request *request;

    TAILQ_FOREACH(request, &round->requests, link)
        if (request->kind == REQUEST_SUBMIT)
            add_submitted(scheduler, CONTAINER_OF(request, struct submission, request));
    ARRAY_FOREACH(change, round->changes)
        if (scheduler->inputs && phase_in(change->after.phase, PHASES_FINAL))
            release(scheduler, change->after.id);
}

void inputs_release_all(struct scheduler *scheduler)
{
    struct input *input = scheduler->inputs;

    HASH_CLEAR(hh, scheduler->inputs);
    for (struct input *next; input; input = next) {
        next = input->hh.next;
        input->release(input);
    }
}

void inputs_expect(struct scheduler *scheduler)
{
    scheduler->inputs_lost_at_ms = scheduler->ports.wall_ms();
    scheduler->inputs_due_ms = scheduler_now(scheduler) + RECONNECTION_MS;
}

/* Nobody comes back for a job that was retried by hand, and so has fewer tries than attempts. */
bool inputs_are_expected(const struct scheduler *scheduler, const struct claim *claim)
{
    return claim->flags & JOB_TAKES_INPUT && !inputs_find(scheduler, claim->job) &&
           claim->submitted_at_ms <= scheduler->inputs_lost_at_ms &&
           claim->tries == claim->ticket.attempt &&
           scheduler_now(scheduler) < scheduler->inputs_due_ms;
}
