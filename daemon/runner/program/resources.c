#include "runner/program/resources.h"

#include <sys/param.h>

/* Not read before the first job, as the daemon sets a runner's limits once it has spawned it. */
static const struct resources *own(void)
{
    static struct resources resources;
    static bool is_known;

    if (!is_known)
        resources = (struct resources){resource_limits_own(), getpriority(PRIO_PROCESS, 0)};
    is_known = true;
    return &resources;
}

/* A group's value may be below 0, and a submitter at the usual 0 has not asked to give that up. */
static int choose_nice(const struct launch *launch)
{
    int submitters = launch->context->nice;

    if (!launch->sets_nice)
        return MAX(submitters, own()->nice);
    return submitters > 0 ? MAX(submitters, launch->nice) : launch->nice;
}

struct resources resources_choose(const struct launch *launch)
{
    struct resources chosen = {own()->limits, choose_nice(launch)};

    resource_limits_parse(bytes_text(&launch->context->limits), &chosen.limits);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit *limit = &chosen.limits.of[resource];

        limit->rlim_max = MIN(limit->rlim_max, own()->limits.of[resource].rlim_max);
        limit->rlim_cur = MIN(limit->rlim_cur, limit->rlim_max);
    }
    return chosen;
}

bool resources_take_nice(const struct resources *resources)
{
    return resources->nice == own()->nice || setpriority(PRIO_PROCESS, 0, resources->nice) == 0;
}

bool resources_take_limits(const struct resources *resources)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        const struct rlimit *limit = &resources->limits.of[resource];

        if (memcmp(limit, &own()->limits.of[resource], sizeof(*limit)) != 0 &&
            setrlimit(resource, limit) < 0)
            return false;
    }
    return true;
}
