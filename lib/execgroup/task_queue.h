/* An unbounded queue of tasks from any threads to one consumer.
 *
 * Tasks sit in a chain of aligned blocks. `tail` is the address of the next free slot, with
 * "closed", "the consumer sleeps" and "unattended" in its low bits. So one compare-and-swap claims
 * a slot, settles the races with closing and with a consumer that leaves, and tells the producer
 * whether to wake anybody. The consumer waits for a claimed slot to be filled, to keep the order.
 */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

#include <execgroup/executor.h>

#include "wait.h"

#define EG_CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

struct eg_task_queue;

/* Takes over a push that finds the queue unattended: finds a consumer, then pushes. */
typedef int eg_unattended_push(struct eg_task_queue *queue, eg_task *task, void *argument);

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
    atomic_size_t popped;
    atomic_bool is_interrupted;

    /* Used blocks. The lock is only ever tried; whoever misses it turns to the allocator. */
    alignas(EG_CACHE_LINE) pthread_mutex_t spares_lock;
    struct eg_block *spares;
    size_t spare_count;
    /* How many blocks were added to the chain. The first runs ahead while one is being added. */
    atomic_size_t links_begun;
    atomic_size_t links_done;
    eg_unattended_push *push_unattended;
};

/* It starts unattended. */
int eg_task_queue_init(struct eg_task_queue *queue, eg_unattended_push *push_unattended);
/* The queue must be empty. */
void eg_task_queue_destroy(struct eg_task_queue *queue);

/* For any thread. Neither touches the queue once the consumer can see its effect. */
int eg_task_queue_push(struct eg_task_queue *queue, eg_task *task, void *argument);
void eg_task_queue_close(struct eg_task_queue *queue);

/* For any thread. */
bool eg_task_queue_is_closed(const struct eg_task_queue *queue);
size_t eg_task_queue_length(const struct eg_task_queue *queue);
/* Ends the consumer's present or next sleep. Returns the word to pass to eg_futex_wake(), or NULL.
 */
const void *eg_task_queue_interrupt(struct eg_task_queue *queue);
/* Whether the consumer is idle and nothing has been pushed since. */
bool eg_task_queue_is_idle(const struct eg_task_queue *queue);

/* For the queue's owner, under one lock. */
void eg_task_queue_set_attended(struct eg_task_queue *queue);
void eg_task_queue_set_unattended(struct eg_task_queue *queue);
/* Makes a queue that is closed and empty as good as new. */
void eg_task_queue_reopen(struct eg_task_queue *queue);
/* Pushes although the queue is unattended, and leaves it so. */
int eg_task_queue_push_unattended(struct eg_task_queue *queue, eg_task *task, void *argument);

/* For the consumer. */
/* Whether it is empty, in which case it is unattended from now on. */
bool eg_task_queue_leave_if_empty(struct eg_task_queue *queue);
/* Gives a producer that has claimed the next slot, if there is one, a moment to fill it. */
void eg_task_queue_make_way(const struct eg_task_queue *queue);
bool eg_task_queue_is_ready(const struct eg_task_queue *queue);
bool eg_task_queue_pop(struct eg_task_queue *queue, struct eg_queued_task *next);
void eg_task_queue_set_idle(struct eg_task_queue *queue, bool is_idle);
/* Waits for a push, a close, an interruption or the deadline; may return early. False if closed and
 * empty. */
bool eg_task_queue_sleep(struct eg_task_queue *queue, int64_t deadline);
