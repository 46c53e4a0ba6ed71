/* An unbounded queue of tasks from any threads to one consumer.
 *
 * Tasks sit in a chain of aligned blocks. `tail` is the address of the next free slot, with
 * "closed" and "the consumer sleeps" in its low bits. So one compare-and-swap claims a slot,
 * settles the race with closing and tells the producer whether to wake anybody. No producer ever
 * waits for another thread; the consumer waits for a claimed slot to be filled, to keep the order.
 */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include <execgroup/executor.h>

#include "wait.h"

struct eg_queued_task {
    eg_task *task;
    void *argument;
};

struct eg_task_queue {
    alignas(EG_CACHE_LINE) _Atomic(char *) tail;

    /* The consumer's. */
    alignas(EG_CACHE_LINE) struct eg_slot *head;
    /* Where the head was when the consumer said it was idle; NULL while it is busy. */
    _Atomic(struct eg_slot *) idle_at;

    /* Used blocks. The lock is only ever tried; whoever misses it turns to the allocator. */
    alignas(EG_CACHE_LINE) pthread_mutex_t spares_lock;
    struct eg_block *spares;
    size_t spare_count;
};

int eg_task_queue_init(struct eg_task_queue *queue);
/* The queue must be empty. */
void eg_task_queue_destroy(struct eg_task_queue *queue);

/* For any thread. Neither touches the queue once the consumer can see its effect. */
int eg_task_queue_push(struct eg_task_queue *queue, eg_task *task, void *argument);
void eg_task_queue_close(struct eg_task_queue *queue);
/* Whether the consumer is idle and nothing has been pushed since. */
bool eg_task_queue_is_idle(const struct eg_task_queue *queue);

/* For the consumer. */
bool eg_task_queue_is_ready(const struct eg_task_queue *queue);
bool eg_task_queue_pop(struct eg_task_queue *queue, struct eg_queued_task *next);
void eg_task_queue_set_idle(struct eg_task_queue *queue, bool is_idle);
/* Waits for a push, a close or the deadline; may return early. False if closed and empty. */
bool eg_task_queue_sleep(struct eg_task_queue *queue, int64_t deadline);
