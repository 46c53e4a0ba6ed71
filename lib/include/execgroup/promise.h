#pragma once

#include <stdbool.h>

struct eg_promise;
struct eg_executor;

typedef void eg_listener(struct eg_promise *promise, void *argument);

/* `owner` is the executor that will complete it, or NULL. */
struct eg_promise *eg_promise_new(struct eg_executor *owner);
struct eg_promise *eg_promise_ref(struct eg_promise *promise);
void eg_promise_unref(struct eg_promise *promise);
bool eg_promise_succeed(struct eg_promise *promise, void *value);
bool eg_promise_fail(struct eg_promise *promise, int error);
bool eg_promise_is_done(const struct eg_promise *promise);
int eg_promise_error(const struct eg_promise *promise);
int eg_promise_listen(struct eg_promise *promise, eg_listener *listener, void *argument);
int eg_promise_await(struct eg_promise *promise);
