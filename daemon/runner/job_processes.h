/* The search for a job's processes, for its runner and for a daemon whose runner has died. */
#pragma once

#include "common/processes.h"

typedef bool process_test(const struct process_entry *process, const struct process_table *all,
                          const void *context);

/* Fills `found` with those that pass the test or are in the cgroup (-1 for none), and with their
 * descendants, but never with the caller. False if some may be missing. */
bool job_processes_find(struct process_table *found, int cgroup, process_test *is_of_job,
                        const void *context);
