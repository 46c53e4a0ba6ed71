/* The cgroup v2 that holds one runner and its job. A cgroup is a descriptor of its folder; with -1
 * for none, every call fails or does nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* This process's own cgroup if systemd has delegated it, else -1. */
int cgroup_open_delegated(void);

bool cgroup_join(int cgroup);
void cgroup_kill(int cgroup);

/* A descriptor for cgroup_cpu_us, or -1. */
int cgroup_open_cpu(int cgroup);
/* The CPU time of all members, past and present; -1 if unknown. */
int64_t cgroup_cpu_us(int cpu_file);
