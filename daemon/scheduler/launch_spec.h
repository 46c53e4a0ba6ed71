/* What a runner is told of a job: its claim, completed from the settings of its group. */
#pragma once

#include "scheduler/state.h"

/* The launch points into the spec, the claim and the group. */
struct launch_spec {
    struct launch launch;
    struct bytes argv, env;
};

#define AUTO_LAUNCH_SPEC __attribute__((cleanup(launch_spec_free)))

void launch_spec_write(struct launch_spec *spec, const struct group *group,
                       const struct claim *claim);
/* Whether the group's launch specs can be written only once a job has its child. */
bool launch_spec_needs_child(const struct group *group);
void launch_spec_free(struct launch_spec *spec);
