#include "worker.h"

#include <errno.h>

static int request_thread(struct eg_worker *worker)
{
    const struct eg_thread_request *request = &worker->request;
    if (worker->factory)
        return worker->factory(request);
    return eg_thread_start(&worker->thread, request->name, request->run, request->run_argument);
}

int eg_worker_start(struct eg_worker *worker)
{
    if (eg_task_queue_is_closed(&worker->queue))
        return -ESHUTDOWN;
    if (worker->has_thread)
        return 0;
    worker->has_thread = true;
    int error = request_thread(worker);
    if (error)
        worker->has_thread = false;
    else
        eg_task_queue_set_attended(&worker->queue);
    return error;
}

bool eg_worker_stop(struct eg_worker *worker)
{
    if (eg_task_queue_is_closed(&worker->queue) || !eg_task_queue_leave_if_empty(&worker->queue))
        return false;
    worker->has_thread = false;
    return true;
}

static int start_and_push(struct eg_task_queue *queue, eg_task *task, void *argument)
{
    struct eg_worker *worker = EG_CONTAINER_OF(queue, struct eg_worker, queue);
    pthread_mutex_lock(&worker->lock);
    int error = eg_worker_start(worker) ?: eg_task_queue_push(queue, task, argument);
    pthread_mutex_unlock(&worker->lock);
    return error;
}

int eg_worker_init(struct eg_worker *worker, eg_thread_factory *factory,
                   const struct eg_thread_request *request)
{
    *worker = (struct eg_worker){
        .lock = PTHREAD_MUTEX_INITIALIZER, .factory = factory, .request = *request};
    return eg_task_queue_init(&worker->queue, start_and_push);
}

void eg_worker_destroy(struct eg_worker *worker)
{
    eg_thread_join(&worker->thread);
    eg_task_queue_destroy(&worker->queue);
    pthread_mutex_destroy(&worker->lock);
}

bool eg_worker_close(struct eg_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    bool has_thread = worker->has_thread;
    eg_task_queue_close(&worker->queue);
    pthread_mutex_unlock(&worker->lock);
    return has_thread;
}

void eg_worker_reopen(struct eg_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    worker->has_thread = false;
    eg_task_queue_reopen(&worker->queue);
    pthread_mutex_unlock(&worker->lock);
}

void eg_worker_set_spare(struct eg_worker *worker, bool is_spare)
{
    if (atomic_exchange(&worker->is_spare, is_spare) != is_spare && is_spare)
        eg_worker_wake(worker);
}

void eg_worker_wake(struct eg_worker *worker)
{
    const void *word = eg_task_queue_interrupt(&worker->queue);
    if (word)
        eg_futex_wake(word);
}
