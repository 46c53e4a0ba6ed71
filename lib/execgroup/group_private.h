/* The data of a group, and the calls that its files share. */
#pragma once

#include <stdatomic.h>

#include <execgroup/group.h>

#include "child_pool.h"
#include "roster.h"
#include "thread.h"

/* Only ever advances. */
enum eg_group_state {
    EG_GROUP_RUNNING,
    EG_GROUP_QUIETING,
    EG_GROUP_SHUTDOWN,
};

struct eg_group {
    _Atomic uint32_t state;
    struct eg_chooser *chooser;
    /* NULL unless the children share one queue. */
    struct eg_shared_queue *shared;
    struct eg_roster roster;
    /* Empty with a `child_factory`. */
    struct eg_child_pool pool;
    atomic_size_t size;
    /* For resizing and reaping. */
    pthread_mutex_t roster_lock;
    /* For calls that are tied to no child. It has only `execute` and `schedule`. */
    struct eg_executor as_executor;
    struct eg_group_options options;
    char *name;
    int64_t created;

    /* One for each child that has not terminated, and one for each call that is working on them. */
    atomic_size_t holds;
    atomic_int first_error;
    struct eg_promise *termination;

    struct eg_thread quiet_watcher;
    int64_t quiet_period;
    int64_t deadline;
};

extern const struct eg_executor_ops eg_group_executor_ops;

/* Puts termination off until the matching release. False if it is too late. */
bool eg_group_hold(struct eg_group *group);
/* The last release completes the termination promise, after which the group may be freed. */
void eg_group_release(struct eg_group *group);
/* Gives the group a hold for as long as the child lives. The caller has a hold. */
int eg_group_watch(struct eg_group *group, struct eg_executor *child);

/* The caller has a hold. */
void eg_group_shut_children_down(struct eg_group *group);

/* Adds children up to `size`, all or none. The caller has a hold. */
int eg_group_grow(struct eg_group *group, size_t size);
/* Where both do not fit, the group's name gives way to the suffix. */
void eg_group_name_thread(const struct eg_group *group, const char *suffix,
                          char name[EG_THREAD_NAME_SIZE]);
