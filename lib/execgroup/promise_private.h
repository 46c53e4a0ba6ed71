/* What the rest of the library may do to a promise, beyond the public calls. */
#pragma once

#include <execgroup/group.h>

/* One that cannot be cancelled. `owner` is an executor, or a group, for which no thread of its
 * children may then wait. */
struct eg_promise *eg_promise_new_termination(void *owner);
/* One with `size` bytes for the caller at `*room`, which last as long as it does. */
struct eg_promise *eg_promise_new_with_room(const void *owner, size_t size, void **room);
/* Makes it pending again, if it is done and the caller has the only reference. */
bool eg_promise_reset(struct eg_promise *promise);
/* Succeeds with `value` if `error` is 0, else fails. */
bool eg_promise_complete(struct eg_promise *promise, int error, void *value);

/* The race between a call and its cancellation. Both return false if the cancellation has won. A
 * call that repeats can be cancelled while it runs, and says when it is between two runs. */
bool eg_promise_begin_call(struct eg_promise *promise, bool repeats);
bool eg_promise_pause_call(struct eg_promise *promise);
bool eg_promise_is_paused(const struct eg_promise *promise);

/* What holds a waiting call. Both functions run under the promise's lock. */
struct eg_holder {
    int (*hold)(struct eg_holder *holder);
    /* The call was cancelled. */
    void (*drop)(struct eg_holder *holder);
};

/* Returns the result of `hold`, or -ECANCELED if it is too late. */
int eg_promise_attach_holder(struct eg_promise *promise, struct eg_holder *holder);
/* Once this returns, `drop` is not running and will not be called. */
void eg_promise_detach_holder(struct eg_promise *promise);

/* Settled means done, with every listener returned: what they use can be freed. */
bool eg_promise_is_settled(struct eg_promise *promise);
void eg_promise_await_settled(struct eg_promise *promise);
