/* What a job or a hook takes while it runs. */
#pragma once

#include "common/resources.h"

/* In the order in which a lack is reported. */
enum capacity_kind {
    CAPACITY_CHILD,     /* one child, for the jobs in its own run queue */
    CAPACITY_CHILDREN,  /* of a group */
    CAPACITY_RUNNING,   /* max_running */
    CAPACITY_PROCESSES, /* the jobs that the daemon's own limits have room for */
    CAPACITY_STARTS,    /* the jobs that a group's rate, max_load and min_free_memory let run */
    CAPACITY_CORES,
    CAPACITY_MEMORY,
    CAPACITY_GPU, /* from here on there is one of the kind for each name */
    CAPACITY_NAMED,
    CAPACITY_KINDS,
};

#define CAPACITY_BIT(kind) (1U << (kind))
/* Sets of kinds: those that a job asks for by name, and all that the groups share. */
#define CAPACITY_RESOURCES (CAPACITY_BIT(CAPACITY_KINDS) - CAPACITY_BIT(CAPACITY_CORES))
#define CAPACITY_SHARED                                                                            \
    (CAPACITY_RESOURCES | CAPACITY_BIT(CAPACITY_RUNNING) | CAPACITY_BIT(CAPACITY_PROCESSES))

struct capacity_need {
    enum capacity_kind kind;
    int32_t key; /* tells apart those of one kind: a child's index, or needs_key of a name */
    int64_t amount;
};

struct needs {
    int64_t group;
    int32_t child; /* negative for any, but for QUEUE_HOOKS */
    int64_t amounts[CAPACITY_GPU];
    int64_t gpu_parts; /* once they are placed, `named` has the devices */
    bool has_devices;
    int named_count;
    struct capacity_need named[RESOURCE_NAMES_MAX + RESOURCE_GPUS_MAX];
};

/* Every need that is not 0, but for GPUs that are not placed yet. */
#define NEEDS_FOREACH(each, needs)                                                                 \
    for (struct capacity_need each, *at_ = &(struct capacity_need){0};                             \
         needs_next(needs, &at_->key, &(each));)

bool needs_next(const struct needs *needs, int32_t *cursor, struct capacity_need *need);
int32_t needs_key(const char *name);
/* The CAPACITY_BIT of each kind that it needs. */
uint32_t needs_kinds(const struct needs *needs);
/* The amount of what another need is of. */
int64_t needs_amount(const struct needs *needs, struct capacity_need like);
void needs_set(struct needs *needs, struct capacity_need need);
bool needs_book_resources(const struct needs *needs);
/* Whether both need some of the same thing. All GPUs count as one thing. */
bool needs_overlap(const struct needs *one, const struct needs *other);

void needs_add_resources(struct needs *needs, const struct resources *resources);
/* Places its GPUs on these devices, whose names commas divide. */
void needs_add_devices(struct needs *needs, const char *names);
struct needs needs_of_hook(int64_t group);
/* What one child takes while it is busy, and the rest, which goes with the job. */
struct needs needs_of_child(int64_t group, int32_t child);
struct needs needs_besides_children(struct needs needs);
/* What a job's worker keeps while it is idle, besides its child, and what its next job adds. */
struct needs needs_held_by_worker(struct needs needs);
struct needs needs_besides_worker(const struct needs *needs);
