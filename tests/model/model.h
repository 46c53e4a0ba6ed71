/* What the property test knows, from what was asked for, what clients were told and what the
 * runners did; and what follows from that for a job or a group. */
#pragma once

#include <inttypes.h>

#include "tests/support/simulated_client.h"
#include "tests/support/test.h"

#define JOBS 160
#define BATCH_JOBS 24
#define GROUPS 3
#define HOOK_GROUP 1    /* has on_finish */
#define GUARDED_GROUP 2 /* has `allow` */
#define ANY_GROUP (-1)
#define FIRST_UID 1000
#define USERS 2
#define CORES 3
#define ORDERS 4
#define RATE_INTERVAL_MS 20

struct model_job {
    int group, key, slots, cores, label;
    int worker; /* which of two commands it has, or 0 */
    uint32_t uid;
    struct range after[DEPENDENCY_KINDS];  /* those of its user in this range */
    bool after_ordinals[DEPENDENCY_KINDS]; /* until its batch is accepted */
    int64_t not_before_ms;
    int64_t batch;            /* the id of its first job */
    int64_t max_fails, fails; /* of the batch, kept in its first job */

    enum job_state state; /* as clients were told */
    bool is_made, is_held, is_cancelled, is_pruned, has_ended, has_succeeded, may_back_off;
    bool is_fired;
    bool is_requeued; /* its attempt has ended for that, and clients are yet to be told */
    int32_t last_attempt;
    int hooks_owed;
};

struct model_group {
    int size;
    bool has_child_queues, is_paused, has_rate;
    int64_t max_queued, keep_finished; /* 0 for no limit */
    bool is_shut_down, keeps_queued;
    int64_t deadline_ms; /* steady, or NEVER */
};

struct model_groups {
    struct model_group of[GROUPS];
};

/* A call that is under way. */
struct order {
    struct simulated_call *call; /* NULL in a free place */
    enum request_kind kind;
    uint32_t uid;
    bool has_begun, has_met_cycle;

    struct model_job jobs[BATCH_JOBS + 1]; /* by ordinal */
    int64_t count;

    struct range ids;
    int group, label;
    bool only_queued;
    bool bars[JOBS + 1]; /* the jobs that a cancel or hold has selected and is yet to change */

    int new_label; /* each edit gives its own, which shows when it has come to a job */
    int new_group;
    struct range new_after[DEPENDENCY_KINDS];
};

struct model {
    struct model_job jobs[JOBS + 1];
    int64_t count, max_running;
    struct model_groups groups, groups_of_round, groups_stored;
    bool has_drained[GROUPS];
    int64_t next_start_ms[GROUPS]; /* the earliest that a rate allows */
    uint32_t barred_uid;           /* whom GUARDED_GROUP does not allow, or 0 */
    struct order orders[ORDERS];
    int labels, power_cuts;

    /* Since the last rest. */
    int64_t rested_at_ms;
    bool was_disturbed; /* by a change to jobs or groups */
    bool has_lost_retry;
};

/* How often each thing has happened in all runs, so that none goes untested. */
struct coverage {
    int64_t starts, starts_from_windows, paced_starts, offers_taken, hooks, pruned, batches_stopped;
    int64_t workers_reused, workers_ended;
    int64_t cycles_refused, drains, drains_waiting, barred_rounds, suspended_rests, requeues;
    int64_t firings[FIRING_OUTCOMES];
};

extern struct model model;
extern struct coverage coverage;
extern const char *const group_names[GROUPS];

#define ORDERS_FOREACH(each)                                                                       \
    for (struct order * (each) = model.orders; (each) < model.orders + ORDERS; (each)++)           \
        if ((each)->call)

static inline bool one_in(uint64_t odds)
{
    return test_random(odds) == 0;
}

static inline bool is_final(const struct model_job *job)
{
    return job_state_is_final(job->state);
}

bool job_is_running(int64_t id);
bool job_is_suspended(int64_t id);
bool job_depends_on(const struct model_job *job, enum dependency_kind kind, int64_t parent);
/* Whether a job that it needs to succeed has ended otherwise. */
bool job_is_broken(const struct model_job *jobs, int64_t id);
/* The unfinished job before it in the order of its key, or 0. */
int64_t job_before_in_key(const struct model_job *jobs, int64_t id);
int job_slots(const struct model_job *job);
/* Why it must not start, or NULL. While a retry is passed on to dependents, ends that it has taken
 * back may still count. */
const char *job_reason_to_wait(int64_t id, bool retry_is_under_way);
/* Whether it is going to end, if nobody does anything and no later time comes. */
bool job_will_end(int64_t id, int64_t now_ms);

bool group_is_past_deadline(int group);
bool group_starts_jobs(int group);
int64_t group_running(int group, int64_t *slots);
/* By running jobs and idle workers. */
int cores_booked(void);

bool order_selects(const struct order *order, int64_t id);
bool order_is_under_way(enum request_kind kind, int64_t selecting_id);
void order_edit(const struct order *order, struct model_job *job);
