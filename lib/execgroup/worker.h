/* A task queue and the thread that serves it. The thread starts when it is needed, and a spare
 * worker gives it up again when idle. */
#pragma once

#include "busy_clock.h"
#include "task_queue.h"
#include "thread.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the writers apart. */
struct eg_worker {
    struct eg_task_queue queue;

    /* Decides between starting, stopping and closing, and guards the worker's timers. */
    pthread_mutex_t lock;
    atomic_bool has_thread;
    atomic_bool is_spare;
    /* NULL: a thread of the library's own. */
    eg_thread_factory *factory;
    struct eg_thread_request request;
    struct eg_thread thread;

    alignas(EG_CACHE_LINE) struct eg_busy_clock busy;
};

/* A push to the queue starts a thread if there is none. */
int eg_worker_init(struct eg_worker *worker, eg_thread_factory *factory,
                   const struct eg_thread_request *request);
void eg_worker_destroy(struct eg_worker *worker);

/* These two need the lock. */
/* 0 if there is a thread, which then stays at least until the lock is released. */
int eg_worker_start(struct eg_worker *worker);
/* For the worker's thread, which must end if this returns true: the queue was empty and open. */
bool eg_worker_stop(struct eg_worker *worker);

/* Returns whether there is a thread to notice it. */
bool eg_worker_close(struct eg_worker *worker);
/* Undoes that, once the thread has nothing left to do but end. */
void eg_worker_reopen(struct eg_worker *worker);
void eg_worker_set_spare(struct eg_worker *worker, bool is_spare);
/* Has the thread, if there is one, look at its state again. */
void eg_worker_wake(struct eg_worker *worker);
