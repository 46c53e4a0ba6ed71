/* The thread executors that a group has made. They last as long as the group, so that a thread
 * which picked one just before a resize may still use it. One that was retired and has terminated
 * is restarted when the group needs its index again. */
#pragma once

#include <stdatomic.h>

#include <execgroup/group.h>

struct eg_pooled_child {
    struct eg_executor *executor;
    size_t index;
    struct eg_pooled_child *next;
};

/* Starts zeroed. Any thread may walk the list, whose entries never change. */
struct eg_child_pool {
    _Atomic(struct eg_pooled_child *) first;
    /* Above every index. */
    size_t index_limit;
};

/* For one thread at a time. The group must have no child in use at the request's index. */
int eg_child_pool_take(struct eg_child_pool *pool, const struct eg_child_request *request,
                       struct eg_executor **child);
void eg_child_pool_destroy(struct eg_child_pool *pool);
