/* A result that arrives once. Every function here may be called from any thread.
 *
 * Throughout the library, an `int` result is 0 or a negative errno, a failed allocation is -ENOMEM
 * or NULL, and durations are nanoseconds on the monotonic clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EG_MILLISECOND INT64_C(1000000)
#define EG_SECOND (1000 * EG_MILLISECOND)
#define EG_FOREVER INT64_MAX

struct eg_promise;
struct eg_executor;

typedef void eg_listener(struct eg_promise *promise, void *argument);

/* `owner` is the executor that will complete it, or NULL. The caller gets one reference. */
struct eg_promise *eg_promise_new(struct eg_executor *owner);
struct eg_promise *eg_promise_ref(struct eg_promise *promise);
/* Accepts NULL. If the last reference goes before completion, the listeners never run. */
void eg_promise_unref(struct eg_promise *promise);

/* These return false and change nothing if it is already done. */
bool eg_promise_succeed(struct eg_promise *promise, void *value);
/* `error` is an errno of either sign, and is kept negative. 0 is kept as -EINVAL. */
bool eg_promise_fail(struct eg_promise *promise, int error);

/* Fails it with -ECANCELED, unless it is done, is a termination of the library's, or its call has
 * begun. True means that this cancelled it: the call will never begin.
 *
 * A delayed call gives up its memory and its place under the bound at once; one that is queued does
 * when its turn comes. A repeating call can be cancelled while it runs, by itself too: the promise
 * then fails when that run has returned, so a promise that is done always frees the argument. */
bool eg_promise_cancel(struct eg_promise *promise);

/* A promise that completes when all of these have, and fails with the first error among them. The
 * caller gets a reference in `*all`, and may drop those to the parts; a part that loses its last
 * one while pending counts as cancelled. Cancelling `*all` leaves the parts alone. A task must not
 * await it if a part needs the task's own executor. -EINVAL if a part is NULL. */
int eg_promise_all(struct eg_promise *const *promises, size_t count, struct eg_promise **all);

bool eg_promise_is_done(const struct eg_promise *promise);
/* 0 unless it has failed. */
int eg_promise_error(const struct eg_promise *promise);
/* NULL unless it has succeeded. */
void *eg_promise_value(const struct eg_promise *promise);

/* Listeners run once each, one at a time, in the order added, on the thread that completes the
 * promise and before its call returns. A listener added later runs at once on the adding thread,
 * unless earlier ones are still running: then it follows them on their thread.
 *
 * A listener may add listeners, complete other promises and drop references. Once listeners are
 * nested 16 deep, further ones run when the innermost returns, so a chain of any length fits on the
 * stack. Fails only with -ENOMEM. */
int eg_promise_listen(struct eg_promise *promise, eg_listener *listener, void *argument);

/* 0 once it is done, whether it succeeded or failed; its listeners may still be running.
 * -EDEADLK if it is pending and this thread is the one that has to complete it. */
int eg_promise_await(struct eg_promise *promise);
/* The same, or -ETIMEDOUT. */
int eg_promise_await_for(struct eg_promise *promise, int64_t timeout);

#ifdef __cplusplus
}
#endif
