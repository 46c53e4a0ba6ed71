/* The one queue from which all the children of a sharing group take tasks, one at a time.
 *
 * A member rests only while the queue is empty, and marks it unattended. A push then goes through
 * the lock and summons one resting member, whose next act is to take a task. So no task waits while
 * a member in use rests, and a push to a busy group takes no lock.
 *
 * Locks are taken in this order: a promise's, the timekeeper's, an ordered executor's, this one's,
 * a member's. */
#pragma once

#include "timers.h"

enum eg_member_state {
    EG_MEMBER_WORKING,
    /* Asleep, or without a thread. */
    EG_MEMBER_RESTING,
    /* Its task is about to be pushed. */
    EG_MEMBER_CHOSEN,
    EG_MEMBER_SUMMONED,
};

struct eg_member {
    /* NULL unless it has joined one. */
    struct eg_shared_queue *shared;
    struct eg_worker *worker;
    _Atomic enum eg_member_state state;
    atomic_bool is_in_use;
    /* For its own thread: it was summoned and has not yet looked for the task. */
    bool owes_a_look;
    STAILQ_ENTRY(eg_member) link;
    TAILQ_ENTRY(eg_member) resting_link;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the writers apart. */
struct eg_shared_queue {
    struct eg_task_queue queue;
    /* Whoever sets it is the queue's consumer. Cheaper than a mutex, by one atomic operation. */
    alignas(EG_CACHE_LINE) atomic_bool has_consumer;
    alignas(EG_CACHE_LINE) struct eg_bound bound;

    /* Called by a member that begins to run tasks, unless it is NULL. */
    eg_task *on_busy;
    void *on_busy_argument;
    /* The group has one, and so has each ordered executor. */
    atomic_size_t references;
    /* Waits for delayed calls in the members' stead, since any of them may be busy by then. */
    struct eg_executor *timekeeper;

    alignas(EG_CACHE_LINE) pthread_mutex_t lock;
    STAILQ_HEAD(, eg_member) members;
    /* Those in use, the last to have worked first. */
    TAILQ_HEAD(, eg_member) resting;
    /* The members before the lesser of these are in use, and the rest are spare. The first is
     * always in use, even as a spare, so that no task can be left without one. */
    atomic_size_t size;
    atomic_size_t limit;
    struct eg_timer_list delayed;
};

/* Takes over the timekeeper, unless it returns NULL for lack of memory. */
struct eg_shared_queue *eg_shared_queue_new(size_t bound, struct eg_executor *timekeeper,
                                            struct eg_timers *timers);
void eg_shared_queue_unref(struct eg_shared_queue *shared);

/* The member's worker has never had a thread. It is not in use before the next resize. */
void eg_shared_queue_join(struct eg_shared_queue *shared, struct eg_member *member);
void eg_shared_queue_resize(struct eg_shared_queue *shared, size_t size);
void eg_shared_queue_set_limit(struct eg_shared_queue *shared, size_t limit);
/* The lesser of the size and the limit. */
size_t eg_shared_queue_in_use(const struct eg_shared_queue *shared);
/* The members' total. `*is_busy` says whether any is running tasks. */
int64_t eg_shared_queue_busy_time(struct eg_shared_queue *shared, bool *is_busy);
/* Rejects further tasks, lifts the limit for those that wait and cancels the delayed ones. */
void eg_shared_queue_close(struct eg_shared_queue *shared);

int eg_shared_queue_push(struct eg_shared_queue *shared, eg_task *task, void *argument);
/* The same for work that was accepted earlier, to which the bound does not apply. */
int eg_shared_queue_push_accepted(struct eg_shared_queue *shared, eg_task *task, void *argument);

/* For the thread of a member that has joined. */
bool eg_member_has_work(const struct eg_member *member);
bool eg_member_take(struct eg_member *member, struct eg_queued_task *next);
/* False if a task waits. Otherwise the thread may sleep or end, and resumes before anything else.
 */
bool eg_member_rest(struct eg_member *member);
void eg_member_resume(struct eg_member *member);
