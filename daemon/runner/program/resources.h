/* A job's niceness and resource limits: its submitter's, as far as the runner's own allow. */
#pragma once

#include "common/resource_limits.h"
#include "model/launch.h"

struct resources {
    struct resource_limits limits;
    int nice;
};

struct resources resources_choose(const struct launch *launch);

/* For the job's process. These allocate nothing, and fail with errno. */
bool resources_take_nice(const struct resources *resources);
bool resources_take_limits(const struct resources *resources);
