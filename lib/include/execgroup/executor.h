/* Something that runs tasks, and the library's own kind: one thread with a queue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <execgroup/promise.h>

#ifdef __cplusplus
extern "C" {
#endif

struct eg_group;

typedef void eg_task(void *argument);
/* Returns 0 to succeed with `*value`, which starts as NULL, or a negative errno to fail. */
typedef int eg_call(void *argument, void **value);

/* A call, and the promise that gets its outcome. */
struct eg_submission {
    eg_call *call;
    void *argument;
    struct eg_promise *promise;
};

/* A kind of child. The first three operations are required. */
struct eg_executor_ops {
    /* Whether it could begin a task at once. */
    bool (*is_idle)(struct eg_executor *executor);
    /* Refuse new work, finish the rest, then complete `termination`, possibly before returning.
     * Called at most once, and not if `termination` has completed. */
    void (*shutdown)(struct eg_executor *executor);
    /* Called once, after `termination` has completed and its listeners have returned. Releases the
     * executor and its reference to `termination`. */
    void (*destroy)(struct eg_executor *executor);

    /* Returns 0 if and only if the task will run. */
    int (*execute)(struct eg_executor *executor, eg_task *task, void *argument);
    /* On success, keeps a copy of `submission` and its own reference to the promise, for
     * eg_submission_run(). Cancelling and repeating then work without more ado. */
    int (*schedule)(struct eg_executor *executor, int64_t delay,
                    const struct eg_submission *submission);
    /* How long it has been idle; 0 while busy. Without this, a quiet period samples `is_idle`. */
    int64_t (*idle_time)(struct eg_executor *executor);
};

/* Embedded in each kind of child, which sets the first two fields and zeroes the rest. */
struct eg_executor {
    const struct eg_executor_ops *ops;
    struct eg_promise *termination;
    const struct eg_group *group;
    bool is_shutdown;
};

struct eg_thread_request {
    /* Valid until the executor is freed. */
    const char *name;
    /* Returns once the executor has terminated or, if a sharing group has no use for it, once it is
     * idle. It then asks for a thread again when it needs one. */
    eg_task *run;
    void *run_argument;
    /* The `thread_argument` of the options. */
    void *argument;
};

/* Arranges for one call of `run(run_argument)` on another thread, new or from a pool, and returns
 * without waiting for it. An error rejects the task that needed the thread; the next task tries
 * again. The thread's name and signal mask are the factory's business. */
typedef int eg_thread_factory(const struct eg_thread_request *request);

struct eg_thread_executor_options {
    /* Copied. Linux shows the first 15 bytes. Default "executor". */
    const char *name;
    /* The most tasks that may wait, delayed ones included and the running one not. 0: no bound. */
    size_t bound;
    /* Sleep as soon as the queue is empty. By default the thread first watches it for up to 50
     * microseconds, for as long as that tends to find work. */
    bool never_spins;
    /* Default: a new named thread with every signal blocked. */
    eg_thread_factory *thread_factory;
    void *thread_argument;
};

/* Runs tasks one at a time, in the order accepted. The thread starts with the first task.
 * `options` may be NULL. */
int eg_thread_executor_new(const struct eg_thread_executor_options *options,
                           struct eg_executor **executor);

/* Any thread may call everything from here to eg_executor_await(), tasks included.
 *
 * 0 means that the task will run. Otherwise it never will: -ESHUTDOWN, -ENOBUFS (at the bound),
 * -ENOMEM, -ENOTSUP (not by this kind of child), -EINVAL (no task) or the thread factory's error.
 */
int eg_executor_execute(struct eg_executor *executor, eg_task *task, void *argument);
/* The same with a result. The caller gets a reference in `*promise`, or NULL if it is rejected. */
int eg_executor_submit(struct eg_executor *executor, eg_call *call, void *argument,
                       struct eg_promise **promise);
/* The same, no sooner than `delay` from now; a negative delay is -EINVAL. A call that is not yet
 * due when the executor terminates is rejected then: its promise fails with -ECANCELED. */
int eg_executor_schedule(struct eg_executor *executor, int64_t delay, eg_call *call, void *argument,
                         struct eg_promise **promise);

/* These make the call after `delay`, and then again and again, never two at a time. A `period` that
 * is not positive is -EINVAL. The promise never succeeds: it fails with the call's first error, or
 * with -ECANCELED once it is cancelled or the executor shuts down. In a group that has begun to
 * shut down, the next run is the last. A full queue does not stop the call.
 *
 * Run n is due at `delay` + n * `period`. Runs that are late follow each other without a pause. */
int eg_executor_schedule_at_fixed_rate(struct eg_executor *executor, int64_t delay, int64_t period,
                                       eg_call *call, void *argument, struct eg_promise **promise);
/* Each run is due `period` after the one before has returned. */
int eg_executor_schedule_with_fixed_delay(struct eg_executor *executor, int64_t delay,
                                          int64_t period, eg_call *call, void *argument,
                                          struct eg_promise **promise);

bool eg_executor_is_idle(struct eg_executor *executor);
/* Rejects further tasks and returns. Accepted ones still run, then `termination` completes. */
void eg_executor_shutdown(struct eg_executor *executor);
bool eg_executor_is_shutdown(const struct eg_executor *executor);
bool eg_executor_is_terminated(const struct eg_executor *executor);
/* Waits for termination, like eg_promise_await_for(). */
int eg_executor_await(struct eg_executor *executor, int64_t timeout);

/* Shuts down, awaits termination and destroys. Accepts NULL. Not for a group's child, nor from the
 * executor's own thread or a listener on its termination. */
void eg_executor_free(struct eg_executor *executor);

/* The executor whose tasks this thread runs, or NULL. */
struct eg_executor *eg_executor_current(void);
/* For other kinds of child: marks this thread, so that a wait on itself is refused. */
void eg_executor_set_current(struct eg_executor *executor);

/* For other kinds of child: makes the call, completes the promise unless the call is to repeat, and
 * drops one reference. */
void eg_submission_run(const struct eg_submission *submission);

#ifdef __cplusplus
}
#endif
