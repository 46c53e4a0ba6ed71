#include "timers.h"
#include "call.h"
#include "promise_private.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

/* Whoever takes it out of the heap owns it, with its reference to the promise. */
struct eg_delayed_call {
    struct eg_timer timer;
    struct eg_holder holder;
    struct eg_submission submission;
    struct eg_timers *timers;
    /* NULL once it is out of the heap. */
    struct eg_timer_list *list;
    LIST_ENTRY(eg_delayed_call) link;
};

static struct eg_delayed_call *first_call(const struct eg_timers *timers)
{
    return (struct eg_delayed_call *)timers->heap.first;
}

static void publish_deadline(struct eg_timers *timers)
{
    timers->next_deadline = timers->heap.first ? timers->heap.first->deadline : EG_FOREVER;
    timers->has_any = timers->heap.first != NULL;
}

static void insert(struct eg_delayed_call *call)
{
    struct eg_timers *timers = call->timers;
    eg_timer_heap_add(&timers->heap, &call->timer);
    LIST_INSERT_HEAD(&call->list->calls, call, link);
    call->list->count++;
    publish_deadline(timers);
    if (call == first_call(timers))
        eg_worker_wake(timers->worker);
}

static void take_out(struct eg_delayed_call *call)
{
    eg_timer_heap_remove(&call->timers->heap, &call->timer);
    LIST_REMOVE(call, link);
    call->list->count--;
    call->list = NULL;
    publish_deadline(call->timers);
}

/* A spare worker's thread may be staying for this call alone. */
static void withdraw(struct eg_delayed_call *call)
{
    struct eg_timers *timers = call->timers;
    eg_bound_release(call->list->bound);
    take_out(call);
    if (!timers->has_any && timers->worker->is_spare)
        eg_worker_wake(timers->worker);
}

static int take_place(struct eg_delayed_call *call)
{
    if (!eg_promise_is_paused(call->submission.promise))
        return eg_bound_take(call->list->bound) ? 0 : -ENOBUFS;
    eg_bound_force(call->list->bound);
    return 0;
}

static int hold(struct eg_holder *holder)
{
    struct eg_delayed_call *call = EG_CONTAINER_OF(holder, struct eg_delayed_call, holder);
    struct eg_worker *worker = call->timers->worker;
    pthread_mutex_lock(&worker->lock);
    int error = call->list->is_closed ? -ESHUTDOWN : eg_worker_start(worker) ?: take_place(call);
    if (!error) {
        eg_promise_ref(call->submission.promise);
        insert(call);
    }
    pthread_mutex_unlock(&worker->lock);
    return error;
}

static void drop(struct eg_holder *holder)
{
    struct eg_delayed_call *call = EG_CONTAINER_OF(holder, struct eg_delayed_call, holder);
    pthread_mutex_lock(&call->timers->worker->lock);
    bool is_ours = call->list != NULL;
    if (is_ours)
        withdraw(call);
    pthread_mutex_unlock(&call->timers->worker->lock);
    if (is_ours) {
        eg_promise_unref(call->submission.promise);
        free(call);
    }
}

int eg_timer_list_add(struct eg_timer_list *list, int64_t delay,
                      const struct eg_submission *submission)
{
    struct eg_delayed_call *call = malloc(sizeof *call);
    if (!call)
        return -ENOMEM;
    *call = (struct eg_delayed_call){
        .timer.deadline = eg_deadline_after(delay),
        .holder = {hold, drop},
        .submission = *submission,
        .timers = list->timers,
        .list = list,
    };
    int error = eg_promise_attach_holder(submission->promise, &call->holder);
    if (error)
        free(call);
    return error;
}

static struct eg_submission unwrap(struct eg_delayed_call *call)
{
    struct eg_submission submission = call->submission;
    eg_promise_detach_holder(submission.promise);
    free(call);
    return submission;
}

static void run(void *call)
{
    struct eg_submission submission = unwrap(call);
    eg_submission_run(&submission);
}

static void reject(struct eg_delayed_call *call, int error)
{
    int64_t delay = call->timer.deadline - eg_now();
    struct eg_submission submission = unwrap(call);
    if (!eg_call_move(&submission, delay))
        eg_promise_fail(submission.promise, error == -ESHUTDOWN ? -ECANCELED : error);
    eg_promise_unref(submission.promise);
}

void eg_timers_fire_first(struct eg_timers *timers)
{
    pthread_mutex_lock(&timers->worker->lock);
    struct eg_delayed_call *call = eg_timers_are_due(timers) ? first_call(timers) : NULL;
    bool is_ours = call && !call->list->deliver;
    int error = 0;
    if (call) {
        struct eg_timer_list *list = call->list;
        take_out(call);
        if (is_ours || (error = list->deliver(list, run, call)))
            eg_bound_release(list->bound);
    }
    pthread_mutex_unlock(&timers->worker->lock);
    if (is_ours)
        run(call);
    else if (error)
        reject(call, error);
}

/* Of the list, or of any if that is NULL. */
static struct eg_delayed_call *any_call(struct eg_timers *timers, struct eg_timer_list *list)
{
    return list ? LIST_FIRST(&list->calls) : first_call(timers);
}

/* False if there is none. */
static bool cancel_one(struct eg_timers *timers, struct eg_timer_list *list)
{
    pthread_mutex_lock(&timers->worker->lock);
    if (list)
        list->is_closed = true;
    struct eg_delayed_call *call = any_call(timers, list);
    if (call)
        withdraw(call);
    assert(!call || call != any_call(timers, list));
    pthread_mutex_unlock(&timers->worker->lock);
    if (call)
        reject(call, -ECANCELED);
    return call != NULL;
}

void eg_timer_list_close(struct eg_timer_list *list)
{
    while (cancel_one(list->timers, list))
        continue;
}

void eg_timers_cancel_all(struct eg_timers *timers)
{
    while (cancel_one(timers, NULL))
        continue;
}
