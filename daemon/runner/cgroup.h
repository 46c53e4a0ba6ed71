/* The cgroups (version 2) below the daemon's unit. A cgroup is a descriptor of its folder; with -1
 * for none, every call fails or does nothing.
 *
 * They are all on one level, as cgroup_reset would fail if one had passed its controllers on. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "model/launch.h"

/* These take a runner's name. The second is for those of its jobs that cannot share the first. */
#define RUNNER_CGROUP "runner-%s"
#define JOB_CGROUP "job-%s"

/* The unit's cgroup, if this is its main process and systemd has delegated it; else -1. */
int cgroup_open_delegated(void);
/* Turns on a controller for the cgroups below the unit's, whose own processes must move for that.
 */
struct enforcement cgroup_enable(int unit, const char *controller);
bool cgroup_has_controller(int unit, const char *controller);
/* For the unit's ExecStopPost=, where the runner program is given this option. systemd starts the
 * next daemon in the unit's own cgroup, which takes no process while its controllers are on. */
#define CGROUP_RESET_OPTION "--reset-cgroup"
void cgroup_reset(void);
/* Moves the caller to the daemon's cgroup, which is never limited or frozen. */
bool cgroup_join_daemon(int unit);

/* Makes it unless it is there. */
int cgroup_make(int unit, const char *name);
/* As fork, but the child starts in the cgroup, which is far quicker than moving it there. */
pid_t cgroup_fork(int cgroup);
/* Returns once all members stand still, or after a second. */
bool cgroup_freeze(int cgroup, bool frozen);
bool cgroup_set(int cgroup, const char *file, int64_t value);
/* The number after `key`, which is "" in a file of one value; or -1. */
int64_t cgroup_get(int cgroup, const char *file, const char *key);

bool cgroup_join(int cgroup);
void cgroup_kill(int cgroup);

/* A descriptor for cgroup_cpu_us, or -1. */
int cgroup_open_cpu(int cgroup);
/* The CPU time of all members, past and present; -1 if unknown. */
int64_t cgroup_cpu_us(int cpu_file);
