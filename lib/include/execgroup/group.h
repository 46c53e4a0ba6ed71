#pragma once

#include <stddef.h>

#include <execgroup/chooser.h>

struct eg_group;

struct eg_child_request {
    size_t index;
    void *argument;
};

typedef int eg_child_factory(const struct eg_child_request *request, struct eg_executor **child);

struct eg_group_options {
    const char *name;
    size_t size;
    eg_child_factory *child_factory;
    void *child_argument;
    eg_chooser_factory *chooser_factory;
    void *chooser_argument;
};

int eg_group_new(const struct eg_group_options *options, struct eg_group **group);
size_t eg_group_size(const struct eg_group *group);
struct eg_executor *eg_group_child(const struct eg_group *group, size_t index);
/* NULL if the chooser finds none free. */
struct eg_executor *eg_group_next(struct eg_group *group, const struct eg_hint *hint);
/* Adds children, or shuts the last ones down; those still count for the termination promise. */
int eg_group_resize(struct eg_group *group, size_t size);
/* No quiet period: shuts every child down from the calling thread. Starts no thread. */
void eg_group_shutdown(struct eg_group *group);
/* Borrowed. */
struct eg_promise *eg_group_termination(struct eg_group *group);
/* Shuts down, awaits termination and destroys the children. */
void eg_group_free(struct eg_group *group);
