/* The delayed calls that one worker keeps, for its own executor or for others that have no thread.
 * They are under the worker's lock, so that any thread can cancel one and free it at once. */
#pragma once

#include <sys/queue.h>

#include "bound.h"
#include "timer_heap.h"
#include "worker.h"

struct eg_timers {
    struct eg_worker *worker;
    struct eg_timer_heap heap;
    atomic_bool has_any;
    _Atomic int64_t next_deadline;
};

/* One executor's delayed calls. Each has a place under `bound`. */
struct eg_timer_list {
    struct eg_timers *timers;
    struct eg_bound *bound;
    /* Queues a call that is due, whose place goes with it. It runs under the worker's lock.
     * NULL: the worker's own thread makes the call. */
    int (*deliver)(struct eg_timer_list *list, eg_task *task, void *argument);

    LIST_HEAD(, eg_delayed_call) calls;
    atomic_size_t count;
    bool is_closed;
};

/* As the `schedule` operation. */
int eg_timer_list_add(struct eg_timer_list *list, int64_t delay,
                      const struct eg_submission *submission);
/* Cancels its calls and refuses more. Nothing is being delivered once this returns. */
void eg_timer_list_close(struct eg_timer_list *list);

static inline bool eg_timers_are_due(const struct eg_timers *timers)
{
    return timers->has_any && timers->next_deadline <= eg_now();
}

/* For the worker's thread. */
void eg_timers_fire_first(struct eg_timers *timers);
void eg_timers_cancel_all(struct eg_timers *timers);
