/* Child executors behind one chooser, with one shutdown and one termination promise.
 *
 * Any thread may call these functions at any time, tasks included, except for eg_group_free().
 *
 * A sharing group is one with the shared-queue or the auto-scaling chooser. Its tasks wait in one
 * queue, from which each child in use takes the oldest when it is free, so none waits while such a
 * child is idle. Delayed calls join that queue when they are due; a thread named "GROUP-timer"
 * exists while there are any, or a load to measure. Shutting one child down closes the queue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <execgroup/chooser.h>
#include <execgroup/load.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EG_DEFAULT_QUIET_PERIOD (2 * EG_SECOND)
#define EG_DEFAULT_SHUTDOWN_TIMEOUT (15 * EG_SECOND)

struct eg_group;

/* Valid during the factory's call. */
struct eg_child_request {
    size_t index;
    /* The `child_argument` of the options. */
    void *argument;
    /* The group's `thread` options, named "GROUP-INDEX", ready for eg_thread_executor_new(). */
    const struct eg_thread_executor_options *thread;
};

/* On success the group owns `*child`. */
typedef int eg_child_factory(const struct eg_child_request *request, struct eg_executor **child);

struct eg_group_options {
    /* Copied. Default "group". */
    const char *name;
    size_t size;
    /* Default: thread executors. */
    eg_child_factory *child_factory;
    void *child_argument;
    /* Default: round-robin. */
    eg_chooser_factory *chooser_factory;
    void *chooser_argument;
    /* Each child's bound, thread factory and so on. Its `name` is ignored. A shared queue and each
     * ordered executor have the same bound as a child. */
    struct eg_thread_executor_options thread;
};

/* Size 0 is -EINVAL. If a child cannot be made, the earlier ones are shut down, awaited and
 * destroyed before the factory's error is returned. */
int eg_group_new(const struct eg_group_options *options, struct eg_group **group);

const char *eg_group_name(const struct eg_group *group);
size_t eg_group_size(const struct eg_group *group);
/* Borrowed: the library's own children last as long as the group, and those of a `child_factory`
 * until a resize retires them. NULL past the end, which makes it the iterator too. */
struct eg_executor *eg_group_child(const struct eg_group *group, size_t index);
/* Borrowed in the same way. NULL if the chooser finds none free. `hint` may be NULL. If a resize
 * retires the child meanwhile, it rejects tasks with -ESHUTDOWN: ask again. */
struct eg_executor *eg_group_next(struct eg_group *group, const struct eg_hint *hint);

/* The eg_executor_ functions on the shared queue, or else on the next child, with no hint; -EBUSY
 * if none is free. A child's rejection is final, unless a resize has just retired it. */
int eg_group_execute(struct eg_group *group, eg_task *task, void *argument);
int eg_group_submit(struct eg_group *group, eg_call *call, void *argument,
                    struct eg_promise **promise);
int eg_group_schedule(struct eg_group *group, int64_t delay, eg_call *call, void *argument,
                      struct eg_promise **promise);

/* Each run may be on another child. A resize does not end the call, unless it retires a child of
 * another kind than the library's while that holds the next run. */
int eg_group_schedule_at_fixed_rate(struct eg_group *group, int64_t delay, int64_t period,
                                    eg_call *call, void *argument, struct eg_promise **promise);
int eg_group_schedule_with_fixed_delay(struct eg_group *group, int64_t delay, int64_t period,
                                       eg_call *call, void *argument, struct eg_promise **promise);

/* An executor that runs its tasks one at a time and in the order accepted, on whichever child of a
 * sharing group is free; -ENOTSUP for another group. It rejects tasks once the group is shut down,
 * and the group terminates only when those it accepted have run; it terminates itself only after
 * eg_executor_shutdown(). Free it with eg_executor_free(), before or after the group, but not from
 * one of the group's tasks while it has work. */
int eg_ordered_executor_new(struct eg_group *group, struct eg_executor **executor);

/* Adds children or retires the last ones, then reaps. Other threads may go on submitting, and the
 * group rejects no task because of it. An error changes nothing: -EINVAL for size 0 or below the
 * auto-scaling minimum, -ESHUTDOWN once a shutdown has begun, -EDEADLK from a factory or listener
 * that a resize has called, -ENOMEM or the factory's own.
 *
 * Retired children are shut down, and still count for the termination promise. Once one of the
 * library's own has terminated, a later resize may start it afresh, unless you hold a reference to
 * its `termination`. A sharing group instead keeps them as spares without a thread, and loses no
 * delayed call. */
int eg_group_resize(struct eg_group *group, size_t size);
/* Returns how many retired children are left: those that have not terminated or whose listeners are
 * still running, and spares that still have a thread. Destroys those of a `child_factory`, each of
 * which is also left while another call into the group can still be using it. */
size_t eg_group_reap(struct eg_group *group);

/* No quiet period: shuts every child down from the calling thread. Starts no thread. Cuts a
 * graceful shutdown short. */
void eg_group_shutdown(struct eg_group *group);
/* Returns at once. The group goes on accepting tasks until all its children have been idle together
 * for `quiet_period`, or until `timeout` has passed however busy they are, and then shuts down.
 * Accepted tasks still run, so termination can come later than `timeout`.
 *
 * Unless `quiet_period` is 0, a thread of the library's own keeps the time and calls the children's
 * operations. A second call changes nothing. -EINVAL unless 0 <= quiet_period <= timeout; if the
 * thread cannot start, the group is shut down at once and the error returned. */
int eg_group_shutdown_gracefully(struct eg_group *group, int64_t quiet_period, int64_t timeout);

/* Each of these implies the one before it. Shut down means that tasks are rejected. */
bool eg_group_is_shutting_down(const struct eg_group *group);
bool eg_group_is_shutdown(const struct eg_group *group);
bool eg_group_is_terminated(const struct eg_group *group);

/* Borrowed; take a reference to keep it beyond the group. Completes when the last child has
 * terminated, and fails with the first error of any child, retired ones included.
 *
 * Its listeners run on the thread that completed the last child's promise or, if that happened
 * while the children were still being told to shut down, on the thread that was telling them. */
struct eg_promise *eg_group_termination(struct eg_group *group);
/* Waits for termination, like eg_promise_await_for(); -EDEADLK on a child's thread. */
int eg_group_await(struct eg_group *group, int64_t timeout);

/* Shuts down, awaits termination and its listeners, and destroys the children. Accepts NULL.
 * Neither a task of the group nor a listener on its own or a child's termination may call this,
 * which would wait for itself: have them tell another thread or the event loop. */
void eg_group_free(struct eg_group *group);

#ifdef __cplusplus
}
#endif
