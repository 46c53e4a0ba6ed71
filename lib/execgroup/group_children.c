/* Making, retiring and destroying a group's children. */
#include "group_private.h"
#include "promise_private.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void eg_children_destroy(struct eg_executor **children, size_t count)
{
    for (size_t i = 0; i < count; i++)
        eg_executor_shutdown(children[i]);
    for (size_t i = 0; i < count; i++)
        eg_executor_free(children[i]);
}

static int make_room(struct eg_children *children, size_t count)
{
    struct eg_executor **items = reallocarray(children->items, count, sizeof *items);
    if (!items)
        return -ENOMEM;
    children->items = items;
    return 0;
}

static int make_thread_executor(const struct eg_child_request *request, struct eg_executor **child)
{
    return eg_thread_executor_new(request->thread, child);
}

static int make_child(struct eg_group *group, size_t index, struct eg_executor **child)
{
    /* Where both do not fit, the group's name gives way to the index. */
    char name[EG_THREAD_NAME_SIZE + sizeof "-18446744073709551615"];
    int room = EG_THREAD_NAME_SIZE - 1 - snprintf(NULL, 0, "-%zu", index);
    snprintf(name, sizeof name, "%.*s-%zu", room > 0 ? room : 0, group->name, index);

    struct eg_thread_executor_options thread = group->options.thread;
    thread.name = name;
    struct eg_child_request request = {index, group->options.child_argument, &thread};
    eg_child_factory *factory = group->options.child_factory ?: make_thread_executor;
    return factory(&request, child);
}

int eg_group_grow(struct eg_group *group, size_t size)
{
    struct eg_children *active = &group->active;
    int error = make_room(active, size);
    if (error)
        return error;
    size_t made = active->count;
    while (made < size && (error = make_child(group, made, &active->items[made])) == 0)
        made++;
    for (size_t i = active->count; i < made && !error; i++)
        error = eg_group_watch(group, active->items[i]);
    if (error)
        eg_children_destroy(active->items + active->count, made - active->count);
    else
        active->count = size;
    return error;
}

static int shrink(struct eg_group *group, size_t size)
{
    struct eg_children *active = &group->active;
    struct eg_children *retired = &group->retired;
    int error = make_room(retired, retired->count + active->count - size);
    if (error)
        return error;
    while (active->count > size) {
        struct eg_executor *child = active->items[--active->count];
        retired->items[retired->count++] = child;
        eg_executor_shutdown(child);
    }
    return 0;
}

int eg_group_resize(struct eg_group *group, size_t size)
{
    if (size == 0)
        return -EINVAL;
    if (eg_group_is_shutting_down(group) || !eg_group_hold(group))
        return -ESHUTDOWN;
    int error = 0;
    if (size != group->active.count)
        error = size > group->active.count ? eg_group_grow(group, size) : shrink(group, size);
    eg_group_reap(group);
    eg_group_release(group);
    return error;
}

size_t eg_group_reap(struct eg_group *group)
{
    struct eg_children *retired = &group->retired;
    for (size_t i = retired->count; i-- > 0;) {
        struct eg_executor *child = retired->items[i];
        if (eg_promise_is_settled(child->termination)) {
            retired->items[i] = retired->items[--retired->count];
            eg_executor_free(child);
        }
    }
    return retired->count;
}
