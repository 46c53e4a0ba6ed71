/* Prunes finished jobs as keep_finished and schedules say, except those that clients have pinned.
 */
#pragma once

#include "scheduler/scheduler.h"

struct group;

/* Keeps the selected jobs from being pruned. */
struct pin {
    LIST_ENTRY(pin) link;
    struct selector selector;
    bool is_soft; /* holds against keep_finished only */
};

void retention_pin(struct scheduler *scheduler, struct pin *pin);
/* Also frees the pin's selector. */
void retention_unpin(struct scheduler *scheduler, struct pin *pin);

/* Begins to prune the group if it has too many or too old finished jobs. */
void retention_review(struct group *group);
/* The same if a schedule has more than it keeps. */
void retention_review_schedules(struct scheduler *scheduler);
/* Replaces its pins with what clients hold now. */
void retention_collect_pins(const struct scheduler *scheduler, struct amendment *prune);
