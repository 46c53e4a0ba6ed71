#include "call.h"
#include "promise_private.h"

#include <errno.h>

static _Thread_local struct eg_executor *current;

struct eg_executor *eg_executor_current(void)
{
    return current;
}

void eg_executor_set_current(struct eg_executor *executor)
{
    current = executor;
}

int eg_executor_execute(struct eg_executor *executor, eg_task *task, void *argument)
{
    if (!task)
        return -EINVAL;
    if (!executor->ops->execute)
        return -ENOTSUP;
    if (__atomic_load_n(&executor->is_shutdown, __ATOMIC_RELAXED))
        return -ESHUTDOWN;
    return executor->ops->execute(executor, task, argument);
}

void eg_submission_run(const struct eg_submission *submission)
{
    void *value = NULL;
    int error = submission->call(submission->argument, &value);
    if (error != EG_CALL_GOES_ON)
        eg_promise_complete(submission->promise, error, value);
    eg_promise_unref(submission->promise);
}

bool eg_executor_is_idle(struct eg_executor *executor)
{
    return executor->ops->is_idle(executor);
}

void eg_executor_shutdown(struct eg_executor *executor)
{
    if (!__atomic_exchange_n(&executor->is_shutdown, true, __ATOMIC_SEQ_CST) &&
        !eg_executor_is_terminated(executor))
        executor->ops->shutdown(executor);
}

bool eg_executor_is_shutdown(const struct eg_executor *executor)
{
    return __atomic_load_n(&executor->is_shutdown, __ATOMIC_SEQ_CST) ||
           eg_executor_is_terminated(executor);
}

bool eg_executor_is_terminated(const struct eg_executor *executor)
{
    return eg_promise_is_done(executor->termination);
}

int eg_executor_await(struct eg_executor *executor, int64_t timeout)
{
    /* The reference keeps a group from restarting the child before this thread has woken. */
    struct eg_promise *termination = eg_promise_ref(executor->termination);
    int error = eg_promise_await_for(termination, timeout);
    eg_promise_unref(termination);
    return error;
}

void eg_executor_free(struct eg_executor *executor)
{
    if (!executor)
        return;
    eg_executor_shutdown(executor);
    eg_promise_await_settled(executor->termination);
    executor->ops->destroy(executor);
}
