/* The machine's size and how busy it is, from /proc and /sys. `root` is the folder that has those:
 * "" but in tests. */
#pragma once

#include <stdint.h>

/* The CPUs that this process may use, or fewer if its cgroups have a quota. */
int64_t machine_cores(const char *root);
/* In bytes: that of the machine or of this process's cgroups, less a margin for the system. */
int64_t machine_memory(const char *root);

/* The average of the last minute; 0 if it cannot be read. */
double machine_load(const char *root);
/* What programs could get without swapping, in bytes. */
int64_t machine_free_memory(const char *root);
