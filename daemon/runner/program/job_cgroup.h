/* The cgroup of the current job, and the limits on it.
 *
 * A job shares its runner's cgroup, which costs nothing, unless its limits would harm the runner.
 * Without cgroups or their controllers, the calls here do nothing. */
#pragma once

#include <sys/types.h>

#include "model/launch.h"

/* Once, before the others. */
void job_cgroup_prepare(const char *runner_name);

/* Sets the limits for a job that will run at this niceness. Gives the cgroup in which it must be
 * started, or -1 for the runner's. */
int job_cgroup_begin(const struct launch *launch, int nice);
/* A cgroup of the job's own serves the next job only after a success. */
void job_cgroup_end(bool has_succeeded);
/* -1 for none. */
int job_cgroup(void);

/* Stops all of the job's processes, unknown to them. False without a cgroup. */
bool job_cgroup_freeze(void);
/* False if it was not frozen. */
bool job_cgroup_thaw(void);

/* Sets the limits again if they are gone, as they are after a crash of the daemon. The
 * kernel then no longer counts the memory that the job had, so this gives the limit to which the
 * caller must hold the job from then on, and otherwise 0. */
int64_t job_cgroup_renew_limits(void);

bool job_cgroup_counts_memory_kills(void);
/* Whether the kernel has killed a process for memory since the last call. */
bool job_cgroup_take_memory_kills(void);
/* The job's memory limit if it ran out of memory there, else 0. */
int64_t job_cgroup_outgrown_limit(void);

/* The CPU time since the last call, less the runner's own; 0 without a cgroup. It includes
 * processes that nobody waited for. */
int64_t job_cgroup_take_cpu_us(void);

struct rusage;
int64_t usage_cpu_us(const struct rusage *usage);
