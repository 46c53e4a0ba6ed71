/* Making and freeing a group. */
#include "chooser_private.h"
#include "group_private.h"
#include "promise_private.h"
#include "scaling.h"
#include "thread_executor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void destroy(struct eg_group *group)
{
    eg_roster_destroy(&group->roster);
    eg_child_pool_destroy(&group->pool);
    eg_shared_queue_unref(group->shared);
    eg_chooser_free(group->chooser);
    eg_promise_unref(group->termination);
    pthread_mutex_destroy(&group->roster_lock);
    free(group->name);
    free(group);
}

static int make_shared_queue(struct eg_group *group)
{
    char name[EG_THREAD_NAME_SIZE];
    eg_group_name_thread(group, "timer", name);
    struct eg_thread_executor_options options = {.name = name, .never_spins = true};
    struct eg_executor *timekeeper;
    int error = eg_thread_executor_new(&options, &timekeeper);
    if (error)
        return error;
    eg_worker_set_spare(eg_thread_executor_worker(timekeeper), true);
    group->shared = eg_shared_queue_new(group->options.thread.bound, timekeeper,
                                        eg_thread_executor_timers(timekeeper));
    if (group->shared)
        return eg_group_watch(group, timekeeper);
    eg_executor_free(timekeeper);
    return -ENOMEM;
}

/* Only the library's own children can take tasks from a shared queue. */
static int share_if_chosen(struct eg_group *group)
{
    bool scales = eg_chooser_is_auto_scaling(group->chooser);
    if (!scales && !eg_chooser_is_shared_queue(group->chooser))
        return 0;
    if (group->options.child_factory)
        return -ENOTSUP;
    if (group->options.size < eg_scaling_minimum(group->chooser))
        return -EINVAL;
    int error = make_shared_queue(group);
    return error || !scales ? error : eg_scaling_attach(group->chooser, group->shared);
}

static int make_children(struct eg_group *group)
{
    struct eg_roster *roster = &group->roster;
    roster->owns_children = group->options.child_factory != NULL;
    roster->counts_readers =
        roster->owns_children || (!group->shared && eg_chooser_may_read_children(group->chooser));
    return eg_group_grow(group, group->options.size);
}

static int populate(struct eg_group *group, const struct eg_group_options *options)
{
    eg_chooser_factory *make_chooser = options->chooser_factory ?: eg_chooser_round_robin;
    *group = (struct eg_group){
        .chooser = make_chooser(options->chooser_argument),
        .roster_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP,
        .options = *options,
        .name = strdup(options->name ?: "group"),
        .created = eg_now(),
        .holds = 1,
        .termination = eg_promise_new_termination(group),
    };
    if (!group->name || !group->termination || !group->chooser)
        return -ENOMEM;
    group->as_executor = (struct eg_executor){
        .ops = &eg_group_executor_ops, .termination = group->termination, .group = group};
    int error = share_if_chosen(group) ?: make_children(group);
    eg_group_release(group);
    return error;
}

int eg_group_new(const struct eg_group_options *options, struct eg_group **group)
{
    *group = NULL;
    if (!options || options->size == 0)
        return -EINVAL;
    struct eg_group *self = malloc(sizeof *self);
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
    eg_thread_join(&group->quiet_watcher);
    destroy(group);
}

const char *eg_group_name(const struct eg_group *group)
{
    return group->name;
}
