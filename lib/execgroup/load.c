/* Reading how much work an executor or a group has. */
#include "group_private.h"
#include "ordered_executor.h"
#include "thread_executor.h"

#include <errno.h>

/* `earlier` may be `load`. */
static void report(struct eg_load reading, const struct eg_load *earlier, size_t size,
                   struct eg_load *load)
{
    int64_t busy_time = reading.busy_time - (earlier ? earlier->busy_time : 0);
    int64_t elapsed = reading.age - (earlier ? earlier->age : 0);
    double share = elapsed > 0 ? (double)busy_time / (double)elapsed / (double)size : 0;
    reading.utilisation = share < 0 ? 0 : share > 1 ? 1 : share;
    *load = reading;
}

int eg_executor_load(struct eg_executor *executor, const struct eg_load *earlier,
                     struct eg_load *load)
{
    struct eg_load reading = {.in_use = 1};
    if (!eg_thread_executor_add_load(executor, &reading) &&
        !eg_ordered_executor_add_load(executor, &reading))
        return -ENOTSUP;
    report(reading, earlier, 1, load);
    return 0;
}

static bool add_children(const struct eg_group *group, struct eg_load *load)
{
    for (const struct eg_pooled_child *child = group->pool.first; child; child = child->next)
        eg_thread_executor_add_load(child->executor, load);
    if (!group->roster.owns_children)
        return true;
    EG_READER reader = eg_roster_enter(&group->roster);
    for (size_t i = 0; i < reader.table->living; i++)
        if (!eg_thread_executor_add_load(eg_table_child(reader.table, i), load))
            return false;
    return true;
}

int eg_group_load(struct eg_group *group, const struct eg_load *earlier, struct eg_load *load)
{
    size_t size = eg_group_size(group);
    struct eg_load reading = {.in_use = size};
    if (group->shared) {
        reading.pending = eg_task_queue_length(&group->shared->queue);
        reading.delayed = group->shared->delayed.count;
        reading.in_use = eg_shared_queue_in_use(group->shared);
    }
    if (!add_children(group, &reading))
        return -ENOTSUP;
    reading.age = eg_now() - group->created;
    report(reading, earlier, size, load);
    return 0;
}
