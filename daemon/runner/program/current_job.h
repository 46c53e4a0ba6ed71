/* The processes of the current job. A runner is a subreaper with one job at a time, so these are
 * its descendants, and whatever else is in its cgroup. */
#pragma once

#include "runner/program/output.h"

/* Once, before the others. */
bool current_job_prepare(const char *runner_name);

/* TERM and CONT to all of them, or only to the runner's children that have had none: those were
 * forked while the first signals were being sent. */
void current_job_terminate(bool only_new_orphans);
void current_job_kill(void);

/* Returns once all have stopped, or will before they next run. False, with none left stopped, if
 * one may not be signalled. */
bool current_job_suspend(void);
void current_job_continue(void);

/* Those that hold the output open and, if asked, those in the job's session. Gives whether there
 * may be any of the latter. */
bool current_job_find_lingering(const struct output *output, bool with_session,
                                struct lingering_processes *lingering);
/* Names all of them in the result. */
void current_job_name_leftovers(struct result *result);
