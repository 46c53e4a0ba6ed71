#include "call.h"
#include "group_private.h"
#include "promise_private.h"
#include "wait.h"

#include <errno.h>

/* In the room of its promise. */
struct call {
    /* What executors get: it runs the request's call unless that was cancelled. */
    struct eg_submission submission;
    struct eg_call_request request;
    struct eg_executor *executor;
    /* Of the present run. */
    int64_t due;
};

int eg_call_schedule(struct eg_executor *executor, int64_t delay,
                     const struct eg_submission *submission)
{
    if (!executor->ops->schedule)
        return -ENOTSUP;
    if (eg_executor_is_shutdown(executor))
        return -ESHUTDOWN;
    return executor->ops->schedule(executor, delay > 0 ? delay : 1, submission);
}

static int64_t delay_of_next_run(struct call *self)
{
    if (self->request.repetition == EG_FIXED_DELAY)
        return self->request.period;
    if (__builtin_add_overflow(self->due, self->request.period, &self->due))
        return EG_FOREVER;
    return self->due - eg_now();
}

/* Repetitions would keep a group from ever being quiet, so they end when its shutdown begins. */
static bool may_repeat(const struct call *self)
{
    const struct eg_group *group = __atomic_load_n(&self->executor->group, __ATOMIC_RELAXED);
    return !eg_promise_is_done(self->submission.promise) &&
           (!group || group->state == EG_GROUP_RUNNING);
}

static int repeat(struct call *self)
{
    if (!may_repeat(self) || !eg_promise_pause_call(self->submission.promise))
        return -ECANCELED;
    int error = eg_call_schedule(self->executor, delay_of_next_run(self), &self->submission);
    return error == -ESHUTDOWN ? -ECANCELED : error ?: EG_CALL_GOES_ON;
}

static int run(void *argument, void **value)
{
    struct call *self = argument;
    bool repeats = self->request.repetition != EG_ONCE;
    if (!eg_promise_begin_call(self->submission.promise, repeats))
        return -ECANCELED;
    int error = self->request.call(self->request.argument, value);
    if (error == EG_CALL_GOES_ON)
        return -EINVAL;
    return error || !repeats ? error : repeat(self);
}

bool eg_call_move(const struct eg_submission *submission, int64_t delay)
{
    const struct call *self = submission->argument;
    return submission->call == run && self->request.outlives_child &&
           eg_call_schedule(self->executor, delay, submission) == 0;
}

static void run_as_task(void *submission)
{
    eg_submission_run(submission);
}

static int hand_over(struct call *self)
{
    if (self->request.delay > 0 || self->request.repetition != EG_ONCE) {
        self->due = eg_deadline_after(self->request.delay);
        return eg_call_schedule(self->executor, self->request.delay, &self->submission);
    }
    struct eg_promise *promise = eg_promise_ref(self->submission.promise);
    int error = eg_executor_execute(self->executor, run_as_task, &self->submission);
    if (error)
        eg_promise_unref(promise);
    return error;
}

static bool is_valid(const struct eg_call_request *request)
{
    return request->call && request->delay >= 0 &&
           (request->repetition == EG_ONCE || request->period > 0);
}

int eg_call_start(struct eg_executor *executor, const struct eg_call_request *request,
                  struct eg_promise **promise)
{
    *promise = NULL;
    if (!is_valid(request))
        return -EINVAL;
    void *room;
    struct eg_promise *result =
        eg_promise_new_with_room(request->owner, sizeof(struct call), &room);
    if (!result)
        return -ENOMEM;
    *(struct call *)room =
        (struct call){.submission = {run, room, result}, .request = *request, .executor = executor};
    /* Set first, so that the call can cancel itself through it. */
    *promise = result;
    int error = hand_over(room);
    if (error) {
        *promise = NULL;
        eg_promise_unref(result);
    }
    return error;
}

int eg_executor_submit(struct eg_executor *executor, eg_call *call, void *argument,
                       struct eg_promise **promise)
{
    return eg_executor_schedule(executor, 0, call, argument, promise);
}

int eg_executor_schedule(struct eg_executor *executor, int64_t delay, eg_call *call, void *argument,
                         struct eg_promise **promise)
{
    struct eg_call_request request = {
        .call = call, .argument = argument, .delay = delay, .owner = executor};
    return eg_call_start(executor, &request, promise);
}

int eg_executor_schedule_at_fixed_rate(struct eg_executor *executor, int64_t delay, int64_t period,
                                       eg_call *call, void *argument, struct eg_promise **promise)
{
    struct eg_call_request request = {.call = call,
                                      .argument = argument,
                                      .delay = delay,
                                      .repetition = EG_FIXED_RATE,
                                      .period = period,
                                      .owner = executor};
    return eg_call_start(executor, &request, promise);
}

int eg_executor_schedule_with_fixed_delay(struct eg_executor *executor, int64_t delay,
                                          int64_t period, eg_call *call, void *argument,
                                          struct eg_promise **promise)
{
    struct eg_call_request request = {.call = call,
                                      .argument = argument,
                                      .delay = delay,
                                      .repetition = EG_FIXED_DELAY,
                                      .period = period,
                                      .owner = executor};
    return eg_call_start(executor, &request, promise);
}
