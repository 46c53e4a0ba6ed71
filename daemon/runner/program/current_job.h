/* The processes of the current job. A runner is a subreaper with one job at a time, so these are
 * its descendants, and whatever else is in its cgroup. */
#pragma once

#include "runner/program/output.h"

/* Once, before the others. */
bool current_job_prepare(void);

/* TERM and CONT to all of them, or only to the runner's children that have had none: those were
 * forked while the first signals were being sent. */
void current_job_terminate(bool only_new_orphans);
void current_job_kill(void);

/* Those that hold the output open and, if asked, those in the job's session. Gives whether there
 * may be any of the latter. */
bool current_job_find_lingering(const struct output *output, bool with_session,
                                struct lingering_processes *lingering);
/* Names all of them in the result. */
void current_job_name_leftovers(struct result *result);

/* The CPU time in the cgroup since the last call, less the runner's own; 0 without a cgroup. It
 * includes processes that nobody waited for. */
int64_t current_job_take_cpu_us(void);

struct rusage;
int64_t usage_cpu_us(const struct rusage *usage);
