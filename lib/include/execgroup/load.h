/* How much work an executor or a group has. Any thread may ask at any time, and tasks pay nothing
 * for it. The numbers are read one after another, so they agree only while nothing changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <execgroup/executor.h>

#ifdef __cplusplus
extern "C" {
#endif

struct eg_load {
    /* Tasks that wait to run. In a group, an ordered executor that waits for a child counts as one.
     */
    size_t pending;
    /* Calls that wait for their time. */
    size_t delayed;
    /* Children that are running tasks. */
    size_t running;
    /* Children that have a thread, retired ones included. */
    size_t threads;
    /* How many children new tasks may go to: the size, or what auto-scaling has made of it. */
    size_t in_use;
    /* The time spent running tasks, summed over the children, and the time since it was made. */
    int64_t busy_time;
    int64_t age;
    /* From 0 to 1: the busy time as a share of what the present size could have worked. */
    double utilisation;
};

/* The utilisation covers the time since the `earlier` reading, which may be `load` itself, or the
 * whole life if that is NULL. -ENOTSUP for a kind of child that is not the library's. */
int eg_executor_load(struct eg_executor *executor, const struct eg_load *earlier,
                     struct eg_load *load);
int eg_group_load(struct eg_group *group, const struct eg_load *earlier, struct eg_load *load);

#ifdef __cplusplus
}
#endif
