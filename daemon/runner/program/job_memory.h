/* Measures the memory of all of a job's processes together, and tells when it ran out. */
#pragma once

#include "model/launch.h"

/* Times are of the steady clock. */
struct memory_watch {
    int64_t began_at_ms, due_at_ms;
    bool has_measured;
    int64_t machine_kills;   /* the kernel's count of processes that it killed for memory */
    int64_t last_kill_at_ms; /* when that was last seen to rise, or 0 */
};

/* Once, before the others. */
void job_memory_prepare(void);
/* While this is on, new processes are ones that the kernel kills before the runner. */
void job_memory_mark_children(bool is_on);

struct memory_watch job_memory_watch(int64_t now_ms);
/* At `due_at_ms`: raises the result's peak. False if the job has outgrown a limit that the kernel
 * cannot hold it to; the result then says so, and the caller must kill the job. */
bool job_memory_measure(struct memory_watch *watch, struct result *result);
/* Once no process is left: notes in the result whether the job was killed for memory. */
void job_memory_explain(struct memory_watch *watch, struct result *result);
