#include "child_pool.h"
#include "thread_executor.h"

#include <errno.h>
#include <stdlib.h>

static struct eg_executor *restart_one(struct eg_child_pool *pool, size_t index)
{
    if (index >= pool->index_limit)
        return NULL;
    for (struct eg_pooled_child *entry = pool->first; entry; entry = entry->next)
        if (entry->index == index && eg_thread_executor_restart(entry->executor))
            return entry->executor;
    return NULL;
}

static int add(struct eg_child_pool *pool, const struct eg_child_request *request,
               struct eg_executor **child)
{
    struct eg_pooled_child *entry = malloc(sizeof *entry);
    int error = entry ? eg_thread_executor_new(request->thread, child) : -ENOMEM;
    if (error) {
        free(entry);
        return error;
    }
    *entry = (struct eg_pooled_child){*child, request->index, pool->first};
    pool->first = entry;
    if (request->index >= pool->index_limit)
        pool->index_limit = request->index + 1;
    return 0;
}

int eg_child_pool_take(struct eg_child_pool *pool, const struct eg_child_request *request,
                       struct eg_executor **child)
{
    *child = restart_one(pool, request->index);
    return *child ? 0 : add(pool, request, child);
}

void eg_child_pool_destroy(struct eg_child_pool *pool)
{
    for (struct eg_pooled_child *entry = pool->first, *next; entry; entry = next) {
        next = entry->next;
        eg_executor_free(entry->executor);
        free(entry);
    }
}
