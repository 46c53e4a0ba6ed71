/* What the rest of the library may do to a promise, beyond the public calls. */
#pragma once

#include <execgroup/group.h>

/* A promise that no thread of the group's children may wait for. */
struct eg_promise *eg_promise_new_for_group(const struct eg_group *group);
/* Succeeds with `value` if `error` is 0, else fails. */
bool eg_promise_complete(struct eg_promise *promise, int error, void *value);

/* Settled means done, with every listener returned: what they use can be freed. */
bool eg_promise_is_settled(struct eg_promise *promise);
void eg_promise_await_settled(struct eg_promise *promise);
