/* Making, retiring and destroying a group's children. */
#include "group_private.h"
#include "promise_private.h"
#include "scaling.h"
#include "thread_executor.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void eg_group_name_thread(const struct eg_group *group, const char *suffix,
                          char name[EG_THREAD_NAME_SIZE])
{
    int length = (int)strnlen(suffix, EG_THREAD_NAME_SIZE - 2);
    snprintf(name, EG_THREAD_NAME_SIZE, "%.*s-%.*s", EG_THREAD_NAME_SIZE - 2 - length, group->name,
             length, suffix);
}

static int make_child(struct eg_group *group, struct eg_table *table, size_t index)
{
    char number[sizeof "18446744073709551615"], name[EG_THREAD_NAME_SIZE];
    snprintf(number, sizeof number, "%zu", index);
    eg_group_name_thread(group, number, name);

    struct eg_thread_executor_options thread = group->options.thread;
    thread.name = name;
    struct eg_child_request request = {index, group->options.child_argument, &thread};
    eg_child_factory *factory = group->options.child_factory;
    struct eg_executor *child;
    int error =
        factory ? factory(&request, &child) : eg_child_pool_take(&group->pool, &request, &child);
    if (!error)
        eg_table_set_child(table, index, child);
    return error;
}

static int add_children(struct eg_group *group, struct eg_table *table, size_t size)
{
    size_t first = table->living, made = first;
    int error = 0;
    while (made < size && (error = make_child(group, table, made)) == 0)
        made++;
    for (size_t i = first; i < made && !error; i++)
        error = eg_group_watch(group, table->children[i]);
    if (error) {
        eg_roster_discard(&group->roster, table->children + first, made - first);
        return error;
    }
    for (size_t i = first; i < made && group->shared; i++)
        eg_shared_queue_join(group->shared, eg_thread_executor_member(table->children[i]));
    table->living = made;
    return 0;
}

static void set_size(struct eg_group *group, size_t size)
{
    struct eg_table *table = group->roster.table;
    table->count = size;
    group->size = size;
    if (group->shared)
        eg_shared_queue_resize(group->shared, size);
}

int eg_group_grow(struct eg_group *group, size_t size)
{
    struct eg_table *table = eg_roster_make_room(&group->roster, size);
    int error = table ? add_children(group, table, size) : -ENOMEM;
    if (!error)
        set_size(group, size);
    return error;
}

/* A sharing group keeps its children as spares, as it does when it scales down. */
static int shrink(struct eg_group *group, size_t size)
{
    int error = group->shared ? 0 : eg_roster_retire(&group->roster, size);
    if (!error)
        set_size(group, size);
    return error;
}

/* -EDEADLK if this thread is in a resize or a reap already. */
static int resize_under_lock(struct eg_group *group, size_t size)
{
    int error = -pthread_mutex_lock(&group->roster_lock);
    if (error)
        return error;
    if (size != group->size)
        error = size > group->size ? eg_group_grow(group, size) : shrink(group, size);
    eg_roster_reap(&group->roster);
    pthread_mutex_unlock(&group->roster_lock);
    return error;
}

int eg_group_resize(struct eg_group *group, size_t size)
{
    if (size == 0 || size < eg_scaling_minimum(group->chooser))
        return -EINVAL;
    if (eg_group_is_shutting_down(group) || !eg_group_hold(group))
        return -ESHUTDOWN;
    int error = resize_under_lock(group, size);
    /* A shutdown that began meanwhile may have missed the new children. */
    if (eg_group_is_shutdown(group))
        eg_group_shut_children_down(group);
    eg_group_release(group);
    return error;
}

static bool is_left_over(const struct eg_group *group, const struct eg_pooled_child *child)
{
    if (eg_group_child(group, child->index) == child->executor)
        return false;
    if (group->shared && !eg_executor_is_terminated(child->executor))
        return eg_thread_executor_worker(child->executor)->has_thread;
    return !eg_promise_is_settled(child->executor->termination);
}

size_t eg_group_reap(struct eg_group *group)
{
    if (pthread_mutex_trylock(&group->roster_lock) == 0) {
        eg_roster_reap(&group->roster);
        pthread_mutex_unlock(&group->roster_lock);
    }
    size_t count = group->roster.retired_count;
    for (const struct eg_pooled_child *child = group->pool.first; child; child = child->next)
        count += is_left_over(group, child);
    return count;
}

size_t eg_group_size(const struct eg_group *group)
{
    return group->size;
}

struct eg_executor *eg_group_child(const struct eg_group *group, size_t index)
{
    EG_READER reader = eg_roster_enter(&group->roster);
    return index < reader.table->count ? eg_table_child(reader.table, index) : NULL;
}
