#include "shared_queue.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

enum {
    BACK_OFF_NANOSECONDS = 4000,
    /* After this many, the consumer may need this core and have a lower priority. */
    TRIES_BEFORE_SLEEP = 16,
};

/* Makes sure that a resting member has a thread, which it cannot give up while it is chosen. */
static int choose(struct eg_member *member)
{
    member->state = EG_MEMBER_CHOSEN;
    pthread_mutex_lock(&member->worker->lock);
    int error = eg_worker_start(member->worker);
    pthread_mutex_unlock(&member->worker->lock);
    if (error)
        member->state = EG_MEMBER_RESTING;
    return error;
}

static void unlist(struct eg_member *member)
{
    struct eg_shared_queue *shared = member->shared;
    TAILQ_REMOVE(&shared->resting, member, resting_link);
    if (TAILQ_EMPTY(&shared->resting))
        eg_task_queue_set_attended(&shared->queue);
}

/* Returns the word to wake, or NULL. */
static const void *summon(struct eg_member *member)
{
    unlist(member);
    member->state = EG_MEMBER_SUMMONED;
    return eg_task_queue_interrupt(&member->worker->queue);
}

static int push_and_summon(struct eg_task_queue *queue, eg_task *task, void *argument)
{
    struct eg_shared_queue *shared = EG_CONTAINER_OF(queue, struct eg_shared_queue, queue);
    const void *word = NULL;
    pthread_mutex_lock(&shared->lock);
    struct eg_member *member = TAILQ_FIRST(&shared->resting);
    int error = eg_task_queue_is_closed(queue) ? -ESHUTDOWN : member ? choose(member) : 0;
    if (!error) {
        error = eg_task_queue_push_unattended(queue, task, argument);
        word = member ? summon(member) : NULL;
    }
    pthread_mutex_unlock(&shared->lock);
    if (word)
        eg_futex_wake(word);
    return error;
}

static int push_in_place(struct eg_shared_queue *shared, eg_task *task, void *argument)
{
    int error = eg_task_queue_push(&shared->queue, task, argument);
    if (error)
        eg_bound_release(&shared->bound);
    return error;
}

int eg_shared_queue_push(struct eg_shared_queue *shared, eg_task *task, void *argument)
{
    return eg_bound_take(&shared->bound) ? push_in_place(shared, task, argument) : -ENOBUFS;
}

int eg_shared_queue_push_accepted(struct eg_shared_queue *shared, eg_task *task, void *argument)
{
    eg_bound_force(&shared->bound);
    return push_in_place(shared, task, argument);
}

static int deliver(struct eg_timer_list *list, eg_task *task, void *argument)
{
    struct eg_shared_queue *shared = EG_CONTAINER_OF(list, struct eg_shared_queue, delayed);
    return eg_task_queue_push(&shared->queue, task, argument);
}

struct eg_shared_queue *eg_shared_queue_new(size_t bound, struct eg_executor *timekeeper,
                                            struct eg_timers *timers)
{
    struct eg_shared_queue *shared = aligned_alloc(alignof(struct eg_shared_queue), sizeof *shared);
    if (!shared)
        return NULL;
    *shared = (struct eg_shared_queue){
        .bound.limit = bound,
        .references = 1,
        .timekeeper = timekeeper,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .members = STAILQ_HEAD_INITIALIZER(shared->members),
        .resting = TAILQ_HEAD_INITIALIZER(shared->resting),
        .limit = SIZE_MAX,
        .delayed = {.timers = timers, .bound = &shared->bound, .deliver = deliver},
    };
    if (eg_task_queue_init(&shared->queue, push_and_summon) == 0)
        return shared;
    free(shared);
    return NULL;
}

void eg_shared_queue_unref(struct eg_shared_queue *shared)
{
    if (!shared || --shared->references > 0)
        return;
    eg_executor_free(shared->timekeeper);
    eg_task_queue_destroy(&shared->queue);
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

void eg_shared_queue_join(struct eg_shared_queue *shared, struct eg_member *member)
{
    pthread_mutex_lock(&shared->lock);
    member->shared = shared;
    member->state = EG_MEMBER_RESTING;
    STAILQ_INSERT_TAIL(&shared->members, member, link);
    pthread_mutex_unlock(&shared->lock);
}

/* Returns whether it put a resting member to use. */
static bool set_in_use(struct eg_member *member, bool is_in_use)
{
    if (atomic_exchange(&member->is_in_use, is_in_use) == is_in_use ||
        member->state != EG_MEMBER_RESTING)
        return false;
    if (is_in_use) {
        TAILQ_INSERT_TAIL(&member->shared->resting, member, resting_link);
        eg_task_queue_set_unattended(&member->shared->queue);
    } else {
        unlist(member);
    }
    return is_in_use;
}

/* If a thread cannot start, the tasks stay with the members that were to run them before. */
static void summon_for_backlog(struct eg_shared_queue *shared)
{
    struct eg_member *member;
    for (size_t left = eg_task_queue_length(&shared->queue);
         left > 0 && (member = TAILQ_FIRST(&shared->resting)) && choose(member) == 0; left--) {
        const void *word = summon(member);
        if (word)
            eg_futex_wake(word);
    }
}

size_t eg_shared_queue_in_use(const struct eg_shared_queue *shared)
{
    size_t size = shared->size, limit = shared->limit;
    return size < limit ? size : limit;
}

static void assign_members(struct eg_shared_queue *shared)
{
    size_t index = 0, count = eg_shared_queue_in_use(shared);
    bool has_grown = false;
    for (struct eg_member *member = STAILQ_FIRST(&shared->members); member;
         member = STAILQ_NEXT(member, link), index++) {
        has_grown |= set_in_use(member, index < count || index == 0);
        eg_worker_set_spare(member->worker, index >= count);
    }
    if (has_grown)
        summon_for_backlog(shared);
}

static void change(struct eg_shared_queue *shared, atomic_size_t *setting, size_t value)
{
    pthread_mutex_lock(&shared->lock);
    if (!eg_task_queue_is_closed(&shared->queue)) {
        *setting = value;
        assign_members(shared);
    }
    pthread_mutex_unlock(&shared->lock);
}

void eg_shared_queue_resize(struct eg_shared_queue *shared, size_t size)
{
    change(shared, &shared->size, size);
}

void eg_shared_queue_set_limit(struct eg_shared_queue *shared, size_t limit)
{
    change(shared, &shared->limit, limit);
}

void eg_shared_queue_close(struct eg_shared_queue *shared)
{
    pthread_mutex_lock(&shared->lock);
    if (!eg_task_queue_is_closed(&shared->queue)) {
        shared->limit = SIZE_MAX;
        assign_members(shared);
        eg_task_queue_close(&shared->queue);
    }
    pthread_mutex_unlock(&shared->lock);
    eg_executor_shutdown(shared->timekeeper);
}

int64_t eg_shared_queue_busy_time(struct eg_shared_queue *shared, bool *is_busy)
{
    int64_t total = 0;
    *is_busy = false;
    pthread_mutex_lock(&shared->lock);
    for (struct eg_member *member = STAILQ_FIRST(&shared->members); member;
         member = STAILQ_NEXT(member, link)) {
        *is_busy |= eg_busy_clock_is_running(&member->worker->busy);
        total += eg_busy_clock_read(&member->worker->busy);
    }
    pthread_mutex_unlock(&shared->lock);
    return total;
}

bool eg_member_has_work(const struct eg_member *member)
{
    return member->owes_a_look ||
           (member->is_in_use && !eg_task_queue_is_idle(&member->shared->queue));
}

/* Members collide when tasks are so short that one of them alone gets through more. */
static void become_consumer(struct eg_shared_queue *shared)
{
    for (unsigned tries = 1; atomic_exchange(&shared->has_consumer, true); tries++) {
        if (tries > TRIES_BEFORE_SLEEP)
            nanosleep(&(struct timespec){.tv_nsec = BACK_OFF_NANOSECONDS}, NULL);
        sched_yield();
        eg_pause(BACK_OFF_NANOSECONDS);
    }
}

static void stop_consuming(struct eg_shared_queue *shared)
{
    atomic_store_explicit(&shared->has_consumer, false, memory_order_release);
}

bool eg_member_take(struct eg_member *member, struct eg_queued_task *next)
{
    struct eg_shared_queue *shared = member->shared;
    if (!member->is_in_use && !member->owes_a_look)
        return false;
    member->owes_a_look = false;
    become_consumer(shared);
    bool has_task = eg_task_queue_pop(&shared->queue, next);
    if (has_task)
        eg_task_queue_set_idle(&shared->queue, true);
    else
        eg_task_queue_make_way(&shared->queue);
    stop_consuming(shared);
    if (has_task)
        eg_bound_release(&shared->bound);
    return has_task;
}

static bool leave_if_empty(struct eg_shared_queue *shared)
{
    become_consumer(shared);
    bool is_empty = eg_task_queue_leave_if_empty(&shared->queue);
    stop_consuming(shared);
    return is_empty;
}

bool eg_member_rest(struct eg_member *member)
{
    struct eg_shared_queue *shared = member->shared;
    pthread_mutex_lock(&shared->lock);
    bool may_rest = !member->is_in_use || leave_if_empty(shared);
    if (may_rest)
        member->state = EG_MEMBER_RESTING;
    if (may_rest && member->is_in_use)
        TAILQ_INSERT_HEAD(&shared->resting, member, resting_link);
    pthread_mutex_unlock(&shared->lock);
    return may_rest;
}

void eg_member_resume(struct eg_member *member)
{
    bool needs_lock = member->state != EG_MEMBER_SUMMONED;
    if (needs_lock)
        pthread_mutex_lock(&member->shared->lock);
    member->owes_a_look = atomic_exchange(&member->state, EG_MEMBER_WORKING) == EG_MEMBER_SUMMONED;
    if (!member->owes_a_look && member->is_in_use)
        unlist(member);
    if (needs_lock)
        pthread_mutex_unlock(&member->shared->lock);
}
