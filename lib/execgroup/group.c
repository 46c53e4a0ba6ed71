/* A group's life, and handing tasks to its children. */
#include "group_private.h"
#include "promise_private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void destroy(struct eg_group *group)
{
    eg_children_destroy(group->active.items, group->active.count);
    eg_children_destroy(group->retired.items, group->retired.count);
    free(group->active.items);
    free(group->retired.items);
    eg_chooser_free(group->chooser);
    eg_promise_unref(group->termination);
    free(group->name);
    free(group);
}

static int populate(struct eg_group *group, const struct eg_group_options *options)
{
    eg_chooser_factory *make_chooser = options->chooser_factory ?: eg_chooser_round_robin;
    group->options = *options;
    group->name = strdup(options->name ?: "group");
    group->termination = eg_promise_new_for_group(group);
    group->chooser = make_chooser(options->chooser_argument);
    if (!group->name || !group->termination || !group->chooser)
        return -ENOMEM;
    atomic_init(&group->holds, 1);
    int error = eg_group_grow(group, options->size);
    eg_group_release(group);
    return error;
}

int eg_group_new(const struct eg_group_options *options, struct eg_group **group)
{
    *group = NULL;
    if (!options || options->size == 0)
        return -EINVAL;
    struct eg_group *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    int error = populate(self, options);
    if (error)
        destroy(self);
    else
        *group = self;
    return error;
}

void eg_group_free(struct eg_group *group)
{
    if (!group)
        return;
    eg_group_shutdown(group);
    eg_promise_await_settled(group->termination);
    eg_thread_join(&group->timekeeper);
    destroy(group);
}

const char *eg_group_name(const struct eg_group *group)
{
    return group->name;
}

size_t eg_group_size(const struct eg_group *group)
{
    return group->active.count;
}

struct eg_executor *eg_group_child(const struct eg_group *group, size_t index)
{
    return index < group->active.count ? group->active.items[index] : NULL;
}

struct eg_executor *eg_group_next(struct eg_group *group, const struct eg_hint *hint)
{
    struct eg_chooser *chooser = group->chooser;
    ssize_t index = chooser->choose(chooser, group->active.items, group->active.count, hint);
    return index < 0 ? NULL : eg_group_child(group, (size_t)index);
}

static int choose_child(struct eg_group *group, struct eg_executor **child)
{
    if (atomic_load(&group->state) == EG_GROUP_SHUTDOWN)
        return -ESHUTDOWN;
    *child = eg_group_next(group, NULL);
    return *child ? 0 : -EBUSY;
}

int eg_group_execute(struct eg_group *group, eg_task *task, void *argument)
{
    struct eg_executor *child;
    int error = choose_child(group, &child);
    return error ? error : eg_executor_execute(child, task, argument);
}

int eg_group_schedule(struct eg_group *group, int64_t delay, eg_call *call, void *argument,
                      struct eg_promise **promise)
{
    *promise = NULL;
    struct eg_executor *child;
    int error = choose_child(group, &child);
    return error ? error : eg_executor_schedule(child, delay, call, argument, promise);
}

int eg_group_submit(struct eg_group *group, eg_call *call, void *argument,
                    struct eg_promise **promise)
{
    return eg_group_schedule(group, 0, call, argument, promise);
}
