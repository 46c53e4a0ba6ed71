#include "task_queue.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CLOSED = 1,
    SLEEPING = 2,
    UNATTENDED = 4,
    FLAGS = CLOSED | SLEEPING | UNATTENDED,

    BLOCK_ALIGNMENT = 8192,
    /* Leaves room for the link and the allocator's header, so that blocks pack without gaps. */
    SLOT_COUNT = BLOCK_ALIGNMENT / sizeof(struct eg_queued_task) - 2,
    MAXIMUM_SPARES = 128,
    FIRST_BACK_OFF_NANOSECONDS = 16000,
    LONGEST_BACK_OFF_NANOSECONDS = 128000,
    COLLISION_MEMORY_NANOSECONDS = 1000000,
    STRAGGLER_NANOSECONDS = 50000,
};

struct eg_slot {
    /* NULL until the slot is filled. */
    _Atomic(eg_task *) task;
    void *argument;
};

struct eg_block {
    struct eg_slot slots[SLOT_COUNT];
    _Atomic(struct eg_block *) next;
};

static uintptr_t flags_of(const char *tail)
{
    return (uintptr_t)tail & FLAGS;
}

static struct eg_slot *slot_of(char *tail)
{
    return (struct eg_slot *)(tail - flags_of(tail));
}

static struct eg_block *block_of(struct eg_slot *slot)
{
    return (struct eg_block *)((char *)slot - (uintptr_t)slot % BLOCK_ALIGNMENT);
}

static bool is_past_end(const struct eg_slot *slot)
{
    return (uintptr_t)slot % BLOCK_ALIGNMENT == SLOT_COUNT * sizeof *slot;
}

/* The half of `tail` that holds the flags. */
static const void *futex_word(const struct eg_task_queue *queue)
{
    bool is_first = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return (const char *)&queue->tail + (is_first ? 0 : sizeof queue->tail - sizeof(uint32_t));
}

static struct eg_block *take_spare(struct eg_task_queue *queue)
{
    if (pthread_mutex_trylock(&queue->spares_lock) != 0)
        return NULL;
    struct eg_block *block = queue->spares;
    if (block) {
        queue->spares = atomic_load_explicit(&block->next, memory_order_relaxed);
        queue->spare_count--;
    }
    pthread_mutex_unlock(&queue->spares_lock);
    return block;
}

static struct eg_block *obtain_block(struct eg_task_queue *queue)
{
    void *block = take_spare(queue);
    if (!block && posix_memalign(&block, BLOCK_ALIGNMENT, sizeof(struct eg_block)) != 0)
        return NULL;
    return memset(block, 0, sizeof(struct eg_block));
}

static void recycle_block(struct eg_task_queue *queue, struct eg_block *block)
{
    if (pthread_mutex_trylock(&queue->spares_lock) == 0) {
        if (queue->spare_count < MAXIMUM_SPARES) {
            atomic_store_explicit(&block->next, queue->spares, memory_order_relaxed);
            queue->spares = block;
            queue->spare_count++;
            block = NULL;
        }
        pthread_mutex_unlock(&queue->spares_lock);
    }
    free(block);
}

int eg_task_queue_init(struct eg_task_queue *queue, eg_unattended_push *push_unattended)
{
    *queue = (struct eg_task_queue){.spares_lock = PTHREAD_MUTEX_INITIALIZER,
                                    .push_unattended = push_unattended};
    struct eg_block *block = obtain_block(queue);
    if (!block)
        return -ENOMEM;
    queue->head = block->slots;
    atomic_init(&queue->idle_at, block->slots);
    atomic_init(&queue->tail, (char *)block->slots + UNATTENDED);
    return 0;
}

void eg_task_queue_destroy(struct eg_task_queue *queue)
{
    free(block_of(queue->head));
    for (struct eg_block *block; (block = take_spare(queue));)
        free(block);
    pthread_mutex_destroy(&queue->spares_lock);
}

/* Nothing is read through `tail` before the swap succeeds, so it does not matter if its block was
 * recycled meanwhile: an equal address is the next free slot all the same. */
static bool claim(struct eg_task_queue *queue, char *tail, struct eg_slot *slot)
{
    char *next = (char *)(slot + 1) + (flags_of(tail) & UNATTENDED);
    return atomic_compare_exchange_strong(&queue->tail, &tail, next);
}

/* These two return -EAGAIN if `tail` was out of date. */
static int claim_in_new_block(struct eg_task_queue *queue, char *tail, struct eg_slot **slot)
{
    struct eg_block *block = obtain_block(queue);
    if (!block)
        return -ENOMEM;
    queue->links_begun++;
    if (!claim(queue, tail, block->slots)) {
        queue->links_begun--;
        recycle_block(queue, block);
        return -EAGAIN;
    }
    queue->links_done++;
    atomic_store_explicit(&block_of(slot_of(tail))->next, block, memory_order_release);
    *slot = block->slots;
    return 0;
}

static int claim_next(struct eg_task_queue *queue, char *tail, struct eg_slot **slot)
{
    if (flags_of(tail) & CLOSED)
        return -ESHUTDOWN;
    *slot = slot_of(tail);
    if (is_past_end(*slot))
        return claim_in_new_block(queue, tail, slot);
    return claim(queue, tail, *slot) ? 0 : -EAGAIN;
}

/* Producers that take turns are twice as fast as ones that fight over the cache line. A collision
 * by chance costs little; turns grow only for a thread that keeps colliding. */
static void back_off(void)
{
    static _Thread_local int64_t pause, resumed_at;
    bool keeps_colliding = pause && eg_now() - resumed_at < COLLISION_MEMORY_NANOSECONDS;

    if (!keeps_colliding)
        pause = FIRST_BACK_OFF_NANOSECONDS;
    else if (pause < LONGEST_BACK_OFF_NANOSECONDS)
        pause *= 2;
    eg_pause(pause);
    resumed_at = eg_now();
}

static void fill(struct eg_slot *slot, eg_task *task, void *argument)
{
    slot->argument = argument;
    atomic_store_explicit(&slot->task, task, memory_order_release);
}

/* Goes on from a first try with `tail`. Kept apart, so that the usual push saves no registers. */
static __attribute__((noinline)) int push_slowly(struct eg_task_queue *queue, eg_task *task,
                                                 void *argument, char *tail)
{
    struct eg_slot *slot;
    int error;

    do {
        char *current = atomic_load_explicit(&queue->tail, memory_order_relaxed);
        if (slot_of(current) != slot_of(tail)) {
            back_off();
            current = atomic_load_explicit(&queue->tail, memory_order_relaxed);
        }
        if (flags_of(current) & UNATTENDED)
            return queue->push_unattended(queue, task, argument);
        error = claim_next(queue, tail = current, &slot);
    } while (error == -EAGAIN);
    if (error)
        return error;
    fill(slot, task, argument);
    if (flags_of(tail) & SLEEPING)
        eg_futex_wake(futex_word(queue));
    return 0;
}

int eg_task_queue_push(struct eg_task_queue *queue, eg_task *task, void *argument)
{
    char *tail = atomic_load_explicit(&queue->tail, memory_order_relaxed);
    struct eg_slot *slot = slot_of(tail);

    if (flags_of(tail) || is_past_end(slot) || !claim(queue, tail, slot))
        return push_slowly(queue, task, argument, tail);
    fill(slot, task, argument);
    return 0;
}

int eg_task_queue_push_unattended(struct eg_task_queue *queue, eg_task *task, void *argument)
{
    struct eg_slot *slot;
    int error;

    while ((error = claim_next(queue, atomic_load(&queue->tail), &slot)) == -EAGAIN)
        continue;
    if (!error)
        fill(slot, task, argument);
    return error;
}

/* Returns the flags as they were. Those of a closed queue stay. */
static uintptr_t change_flags(struct eg_task_queue *queue, uintptr_t cleared, uintptr_t set)
{
    char *tail = atomic_load(&queue->tail);
    for (;;) {
        uintptr_t old = flags_of(tail), new = (old & ~cleared) | set;
        if (old & CLOSED || new == old ||
            atomic_compare_exchange_weak(&queue->tail, &tail, (char *)slot_of(tail) + new))
            return old;
    }
}

void eg_task_queue_close(struct eg_task_queue *queue)
{
    if (change_flags(queue, FLAGS, CLOSED) & SLEEPING)
        eg_futex_wake(futex_word(queue));
}

void eg_task_queue_reopen(struct eg_task_queue *queue)
{
    queue->tail = (char *)slot_of(queue->tail) + UNATTENDED;
}

void eg_task_queue_set_attended(struct eg_task_queue *queue)
{
    change_flags(queue, UNATTENDED, 0);
}

void eg_task_queue_set_unattended(struct eg_task_queue *queue)
{
    change_flags(queue, 0, UNATTENDED);
}

const void *eg_task_queue_interrupt(struct eg_task_queue *queue)
{
    queue->is_interrupted = true;
    return change_flags(queue, SLEEPING, 0) & SLEEPING ? futex_word(queue) : NULL;
}

bool eg_task_queue_is_closed(const struct eg_task_queue *queue)
{
    return flags_of(atomic_load(&queue->tail)) & CLOSED;
}

/* Worked out from the tail's place in its block, so that a push has nothing to count. */
static size_t count_pushed(const struct eg_task_queue *queue)
{
    for (;; sched_yield()) {
        size_t links = queue->links_done;
        uintptr_t offset = (uintptr_t)slot_of(queue->tail) % BLOCK_ALIGNMENT;
        if (links == queue->links_begun)
            return links * SLOT_COUNT + offset / sizeof(struct eg_slot);
    }
}

size_t eg_task_queue_length(const struct eg_task_queue *queue)
{
    size_t pushed = count_pushed(queue);
    ptrdiff_t length = (ptrdiff_t)(pushed - queue->popped);
    return length > 0 ? (size_t)length : 0;
}

bool eg_task_queue_is_idle(const struct eg_task_queue *queue)
{
    struct eg_slot *tail = slot_of(atomic_load(&queue->tail));
    return tail == atomic_load(&queue->idle_at);
}

void eg_task_queue_set_idle(struct eg_task_queue *queue, bool is_idle)
{
    atomic_store_explicit(&queue->idle_at, is_idle ? queue->head : NULL, memory_order_release);
}

/* The next task's slot, or NULL if it is not filled yet. */
static struct eg_slot *peek(const struct eg_task_queue *queue)
{
    struct eg_slot *slot = queue->head;
    if (is_past_end(slot)) {
        struct eg_block *next = atomic_load_explicit(&block_of(slot)->next, memory_order_acquire);
        if (!next)
            return NULL;
        slot = next->slots;
    }
    return atomic_load_explicit(&slot->task, memory_order_acquire) ? slot : NULL;
}

bool eg_task_queue_is_ready(const struct eg_task_queue *queue)
{
    return peek(queue) != NULL;
}

bool eg_task_queue_pop(struct eg_task_queue *queue, struct eg_queued_task *next)
{
    struct eg_slot *slot = peek(queue);
    if (!slot)
        return false;
    if (slot != queue->head)
        recycle_block(queue, block_of(queue->head));
    next->task = atomic_load_explicit(&slot->task, memory_order_relaxed);
    next->argument = slot->argument;
    queue->head = slot + 1;
    atomic_store_explicit(&queue->popped, queue->popped + 1, memory_order_relaxed);
    return true;
}

bool eg_task_queue_leave_if_empty(struct eg_task_queue *queue)
{
    char *tail = atomic_load(&queue->tail);
    if (slot_of(tail) != queue->head)
        return false;
    return flags_of(tail) & CLOSED ||
           atomic_compare_exchange_strong(&queue->tail, &tail, (char *)queue->head + UNATTENDED);
}

/* A producer is between claiming a slot and filling it, and will not wake us. That takes two
 * instructions unless it was preempted, so it needs the core more than we do. */
void eg_task_queue_make_way(const struct eg_task_queue *queue)
{
    if (slot_of(atomic_load(&queue->tail)) == queue->head)
        return;
    if (!peek(queue))
        sched_yield();
    if (!peek(queue))
        nanosleep(&(struct timespec){.tv_nsec = STRAGGLER_NANOSECONDS}, NULL);
}

bool eg_task_queue_sleep(struct eg_task_queue *queue, int64_t deadline)
{
    char *tail = atomic_load(&queue->tail);
    if (slot_of(tail) != queue->head) {
        eg_task_queue_make_way(queue);
        return true;
    }
    if (flags_of(tail) & CLOSED)
        return false;
    char *asleep = (char *)queue->head + SLEEPING;
    if (atomic_compare_exchange_strong(&queue->tail, &tail, asleep) &&
        !atomic_exchange(&queue->is_interrupted, false))
        eg_futex_wait(futex_word(queue), (uint32_t)(uintptr_t)asleep, deadline);
    return true;
}
