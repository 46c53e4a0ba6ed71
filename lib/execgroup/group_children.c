/* Making, retiring and destroying a group's children. */
#include "group_private.h"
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

static int make_thread_executor(const struct eg_child_request *request, struct eg_executor **child)
{
    return eg_thread_executor_new(request->thread, child);
}

static int make_child(struct eg_group *group, size_t index, struct eg_executor **child)
{
    char number[sizeof "18446744073709551615"], name[EG_THREAD_NAME_SIZE];
    snprintf(number, sizeof number, "%zu", index);
    eg_group_name_thread(group, number, name);

    struct eg_thread_executor_options thread = group->options.thread;
    thread.name = name;
    struct eg_child_request request = {index, group->options.child_argument, &thread};
    eg_child_factory *factory = group->options.child_factory ?: make_thread_executor;
    return factory(&request, child);
}

static int add_children(struct eg_group *group, struct eg_table *table, size_t size)
{
    size_t first = table->filled, made = first;
    int error = 0;
    while (made < size && (error = make_child(group, made, &table->children[made])) == 0)
        made++;
    for (size_t i = first; i < made && !error; i++)
        error = eg_group_watch(group, table->children[i]);
    if (error) {
        eg_children_destroy(table->children + first, made - first);
        return error;
    }
    for (size_t i = first; i < made && group->shared; i++)
        eg_shared_queue_join(group->shared, eg_thread_executor_member(table->children[i]));
    table->filled = made;
    return 0;
}

/* Kept children that are out of the group are spare. A shared queue sees to that itself. */
static void set_size(struct eg_group *group, size_t size)
{
    struct eg_table *table = group->roster.table;
    table->count = size;
    group->size = size;
    if (group->shared)
        eg_shared_queue_resize(group->shared, size);
    else if (group->roster.keeps_children)
        for (size_t i = 0; i < table->filled; i++)
            eg_worker_set_spare(eg_thread_executor_worker(table->children[i]), i >= size);
}

int eg_group_grow(struct eg_group *group, size_t size)
{
    struct eg_table *table = eg_roster_make_room(&group->roster, size);
    int error = table ? add_children(group, table, size) : -ENOMEM;
    if (!error)
        set_size(group, size);
    return error;
}

static int shrink(struct eg_group *group, size_t size)
{
    int error = group->roster.keeps_children ? 0 : eg_roster_retire(&group->roster, size);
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

static size_t count_spare_threads(struct eg_table *table)
{
    struct eg_load load = {0};
    for (size_t i = table->count; i < table->filled; i++)
        eg_thread_executor_add_load(table->children[i], &load);
    return load.threads;
}

size_t eg_group_reap(struct eg_group *group)
{
    if (group->roster.keeps_children)
        return count_spare_threads(group->roster.table);
    if (pthread_mutex_trylock(&group->roster_lock) == 0) {
        eg_roster_reap(&group->roster);
        pthread_mutex_unlock(&group->roster_lock);
    }
    return group->roster.retired_count;
}

size_t eg_group_size(const struct eg_group *group)
{
    return group->size;
}

struct eg_executor *eg_group_child(const struct eg_group *group, size_t index)
{
    EG_READER reader = eg_roster_enter(&group->roster);
    return index < reader.table->count ? reader.table->children[index] : NULL;
}
