/* The data of a group, and the calls that its files share. */
#pragma once

#include <stdatomic.h>

#include <execgroup/group.h>

#include "thread.h"

/* Only ever advances. */
enum eg_group_state {
    EG_GROUP_RUNNING,
    EG_GROUP_QUIETING,
    EG_GROUP_SHUTDOWN,
};

struct eg_children {
    struct eg_executor **items;
    size_t count;
};

struct eg_group {
    _Atomic uint32_t state;
    struct eg_chooser *chooser;
    struct eg_children active;
    struct eg_children retired;
    struct eg_group_options options;
    char *name;

    /* One for each child that has not terminated, and one for each call that is working on them. */
    atomic_size_t holds;
    atomic_int first_error;
    struct eg_promise *termination;

    struct eg_thread timekeeper;
    int64_t quiet_period;
    int64_t deadline;
};

/* Puts termination off until the matching release. False if it is too late. */
bool eg_group_hold(struct eg_group *group);
/* The last release completes the termination promise, after which the group may be freed. */
void eg_group_release(struct eg_group *group);
/* Gives the group a hold for as long as the child lives. The caller has a hold. */
int eg_group_watch(struct eg_group *group, struct eg_executor *child);

/* Adds children up to `size`, all or none. The caller has a hold. */
int eg_group_grow(struct eg_group *group, size_t size);
/* Shuts them all down, so that they drain side by side, then awaits and destroys each. */
void eg_children_destroy(struct eg_executor **children, size_t count);
