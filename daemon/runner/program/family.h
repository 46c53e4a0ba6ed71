/* The processes of the current job. A runner is a subreaper with one job at a time, so these are
 * its descendants, and whatever else is in its cgroup. */
#pragma once

#include "runner/program/output.h"

/* Once, before the others. */
bool family_prepare(void);

/* TERM and CONT to all of them. */
void family_warn(void);
/* The same to those since left to the runner that had none: they were born as the signals went. */
void family_warn_orphans(void);
void family_kill(void);

/* Those that hold the output open and, if asked, those in the job's session. Gives whether there
 * may be any of the latter. */
bool family_find_holders(const struct output *output, bool with_session, struct holders *holders);
/* Names all of them in the result. */
void family_name_leftovers(struct result *result);

/* The CPU time in the cgroup since the last call, less the runner's own; 0 without a cgroup. It
 * includes processes that nobody waited for. */
int64_t family_take_cpu_us(void);

struct rusage;
int64_t usage_cpu_us(const struct rusage *usage);
