/* Snapshots of the scheduler, for the API. What they point to lasts until the scheduler is next
 * called. */
#pragma once

#include "model/gpus.h"
#include "model/histogram.h"
#include "model/round.h"

struct child;
struct scheduler;

struct daemon_status {
    const struct daemon_settings *settings;
    struct drain_record drain;
    const struct problem *storage; /* the last round's trouble */
    bool store_fails, is_stopping;
    struct enforcement core_limits, memory_limits;
    struct range unmade; /* ids that are given out and not made yet */
    const struct open_batch *batches;
};

/* Since the daemon started. */
struct group_metrics {
    int64_t results[JOB_STATE_COUNT];
    struct histogram wait_time, run_time;
    int64_t capped_outputs, lost_outputs; /* attempts cut by max_log_size, and by the disk */
    struct hook_failures {
        int64_t count, last_job;
        uint32_t last_uid;
    } hook_failures;
};

struct group_status {
    enum life life;                /* by its own shutdown and the daemon's together */
    int64_t jobs[JOB_STATE_COUNT]; /* with starts and ends not stored yet, unless the store fails */
    int64_t hooks;
    size_t children;
    const struct group_metrics *metrics;
};

struct child_status {
    const struct claim *claim; /* NULL if it is idle */
    int64_t started;
    const struct claim *served; /* the last job of its idle worker, or NULL */
    bool worker_leaves;
};

struct running_job {
    int64_t id, elapsed_ms;
};

/* In id order. The caller frees the items. */
struct running_list {
    ARRAY(struct running_job) list;
};

/* How a shutdown went. */
struct outcome {
    bool clean;
    int64_t interrupted, remaining;
};

struct daemon_status status_of_daemon(const struct scheduler *scheduler);
struct group_status status_of_group(const struct scheduler *scheduler, int64_t id);
struct child_status status_of_child(const struct scheduler *scheduler, int64_t group, size_t index);
/* With id 0, the daemon's. */
struct outcome status_outcome(const struct scheduler *scheduler, int64_t id);
/* The driver's last answer, which scheduler_send_after_gpus renews. Empty unless gpus = auto. */
struct gpu_survey status_of_gpus(const struct scheduler *scheduler);

/* NULL if there is none; by name, that also sets the problem. */
const struct group_state *status_group_by_id(const struct scheduler *scheduler, int64_t id);
const struct group_state *status_group_by_name(const struct scheduler *scheduler, const char *name,
                                               struct problem *problem);
/* The first if `previous` is NULL. It passes over removed groups. */
const struct group_state *status_next_group(const struct scheduler *scheduler,
                                            const struct group_state *previous);

#define GROUP_STATES_FOREACH(each, scheduler)                                                      \
    for (const struct group_state *(each) = NULL; ((each) = status_next_group(scheduler, each));)

/* The claim of a job that runs in the group, or NULL. With id 0 it looks in all. */
const struct claim *status_running_job(const struct scheduler *scheduler, int64_t id, int64_t job);
struct running_list status_list_running(const struct scheduler *scheduler);
/* The claim of the next running job, or NULL. `cursor` starts as NULL. */
const struct claim *status_next_job(const struct scheduler *scheduler, const struct child **cursor);
/* The same for the last jobs of idle workers. */
const struct claim *status_next_idle_worker(const struct scheduler *scheduler,
                                            const struct child **cursor);
/* Fills the users of a zeroed plan. */
void status_usage(const struct scheduler *scheduler, struct plan *plan);
/* The job that the runner with this process id runs, or 0. */
int64_t status_job_of_runner(const struct scheduler *scheduler, int32_t pid);
/* Replaces `ledger` by what it would be if only these jobs were running. */
void status_ledger_of(const struct scheduler *scheduler, const struct ranges *jobs,
                      struct ledger *ledger);
const struct ledger *status_ledger(const struct scheduler *scheduler);
