/* The scheduler's data, for the files of this folder. Each part names the file that changes it. */
#pragma once

#include <execgroup/group.h>
#include <stdlib.h>
#include <uthash.h>

#include "scheduler/scheduler.h"
#include "scheduler/status.h"

/* Whose turn it was last in a run queue. */
struct turns {
    uint32_t previous_uid;
    uint64_t served; /* the scheduler's count of starts then */
};

/* A child's worker. attempts.c books it, and workers.c ends it. */
struct resident_worker {
    struct claim *last_claim; /* from the end of that until the next, or until it is gone */
    int64_t idle_since_ms;
    bool was_told_to_leave, has_answered;
    int64_t first_item_ms, start_up_ms; /* the second is by how much that outlasted the latest */
};

/* An executor of the library that runs commands, through a runner made for its first. */
struct child {
    struct eg_executor executor;
    LIST_ENTRY(child) link;
    struct group *group;
    int32_t index; /* QUEUE_HOOKS for the one that runs on_finish commands */
    struct turns turns;
    struct runner *runner;
    struct claim *claim; /* what it runs, or lends its slot to */
    struct resident_worker worker;
    bool runner_leaves, shut_down;
    bool is_booked; /* in the ledger */
    int64_t started;
};

/* children.c and attempts.c */
struct children {
    struct eg_group *for_jobs; /* more than the group's size while a child past that is busy */
    struct eg_group *for_hooks;
    struct eg_chooser *chooser, forwarder; /* `for_jobs` asks the one through the other */
    enum chooser_kind chooser_kind;
    struct turns turns; /* of the run queue that they share */
    int64_t running, lent;
    uint64_t served;
    bool terminated;
};

/* drain.c: a shutdown, of a group or of the daemon. */
struct drain {
    struct drain_record *record;
    int64_t idle_since_ms;  /* or NEVER */
    bool expired;           /* the deadline has passed */
    bool deadline_is_final; /* it was asked for, and does not come from a signal */
    bool closing;           /* the children are being shut down */
    bool wants_search, waits_elsewhere;
    int64_t search_at_ms;
    struct stuck_search *search; /* under way, or answered by the latest round; else NULL */
    bool search_is_current;      /* no job or group has changed since the last began */
};

/* retention.c */
struct pruning_state {
    struct amendment *pruning;
    bool stale; /* a job has ended or a pin has gone since the last pruning began */
    int64_t not_before_ms, due_at_ms;
};

/* throttle.c; its times are by the steady clock. */
struct throttle {
    int64_t last_start_us; /* as the rate counts it; 0 before the first */
    double load;
    int64_t free_memory, read_again_at_ms;
    int64_t ceiling, peak, step_ends_at_ms; /* of running jobs, in this step of the ramp */
    int64_t rate_room, machine_room;        /* the starts that the last plan has left over */
    struct bytes cause;                     /* lent to the round under way */
};

struct group {
    UT_hash_handle hh, by_name;
    struct scheduler *scheduler;
    struct group_state state;
    struct group_counts counts; /* as stored */
    struct group_metrics metrics;
    struct children children;
    struct prefetch *prefetch;
    struct drain drain;
    struct pruning_state retention;
    struct throttle throttle;

    int64_t awaited_input; /* the job, next in line, whose client may yet reconnect; or 0 */
    bool state_changed;    /* since it was last given to the store */
    bool plan_is_outdated; /* so the claims of the round under way are withdrawn */
    bool ready_never_fit;  /* all its ready jobs ask for more than the machine has */
    bool may_get_jobs;     /* from the round under way */
};

/* shortage.c */
struct shortage {
    int error;
    int64_t ceiling; /* on running jobs; 0 if there is no shortage */
    int64_t grows_at_ms, resumes_at_ms;
    uint64_t starts; /* the scheduler's count at the latest refusal */
};

/* A driver that takes longer is called slow, and clients no longer wait for it. */
#define GPUS_SLOW_MS 1000

/* gpus.c */
struct gpus {
    bool is_auto;
    bool are_known; /* the driver has listed them at least once */
    struct gpu_survey survey;

    bool is_asking;
    int64_t asked_at_ms, answered_at_ms;
    struct ledger booked_when_asked;
    struct request_queue waiting; /* for the answer */

    bool is_wanted;   /* by a job, in the last round */
    bool is_fresh;    /* jobs may start on the survey */
    bool is_unused;   /* no round has begun since it came */
    char reason[256]; /* lent to the round under way */
};

/* steering.c: an order whose answer is awaited. */
struct sent_order {
    struct job_order order;
    int64_t serial;
    const struct child *child;
};

struct scheduler {
    struct scheduler_ports ports;
    const struct runner_events *runner_events;
    const struct observer *observer;
    struct daemon_settings settings;
    struct ledger ledger;
    ARRAY(struct usage_record) usage; /* usage.c */
    uint64_t starts;
    struct shortage shortage;
    struct gpus gpus;

    struct group *groups, *groups_by_name; /* hash tables; the first has removed groups too */
    struct former_group *former_groups;
    struct open_batch *batches;
    int64_t last_group_id;
    LIST_HEAD(, child) children; /* retired ones too */
    LIST_HEAD(, pin) pins;
    struct pruning_state schedule_retention;
    bool has_spared_scheduled_jobs; /* in the last pruning */

    /* next_round.c */
    struct round rounds[2];
    bool awaits_claims;    /* from a round's beginning until its claims are taken in */
    struct round *next;    /* being filled */
    struct round *current; /* with the store, or NULL */
    bool wants_round;
    bool has_free_child; /* a child has come free since the last round began */
    int64_t check_at_ms; /* when to call scheduler_check: steady clock, or NEVER */
    int64_t round_at_ms; /* from when on that check wants a round */
    int64_t due_at_ms;   /* when to want a round: wall clock, or NEVER */

    struct problem storage; /* the last round's trouble */
    bool store_fails;
    struct range unmade;
    struct problem runner_trouble; /* why no job is taken or started any more */
    bool is_stopping;              /* starts nothing more, as the daemon is to end or be replaced */
    bool freeing;

    /* steering.c */
    ARRAY(struct sent_order) sent_orders;
    int64_t last_order;

    /* inputs.c */
    struct input *inputs;      /* a hash table by job */
    int64_t inputs_lost_at_ms; /* wall clock: jobs up to then gave theirs to an earlier daemon */
    int64_t inputs_due_ms;     /* steady clock: until when those are waited for */

    struct drain drain;
    struct drain_record drain_record;
    bool drain_is_durable, drain_changed;
    struct eg_promise *termination;
};

#define GROUPS_FOREACH(each, scheduler)                                                            \
    for (struct group * (each) = (scheduler)->groups; (each); (each) = (each)->hh.next)

/* Whether it runs a claim, and does not just lend its slot to one. */
static inline bool child_leads(const struct child *child)
{
    return child->claim && child->claim->ticket.child == child->index;
}

/* Whether the worker that has served one can serve the other. */
static inline bool claims_share_worker(const struct claim *one, const struct claim *other)
{
    return one->worker == other->worker && bytes_equal(&one->devices, &other->devices);
}

static inline bool child_worker_leaves(const struct child *child)
{
    return child->worker.was_told_to_leave || child->runner_leaves || child->shut_down;
}

static inline void pruning_state_free(struct pruning_state *state)
{
    if (state->pruning)
        amendment_free(state->pruning);
    free(state->pruning);
}

static inline int64_t group_kill_grace(const struct group *group)
{
    int64_t own = group->state.settings.kill_grace_ms;

    return own >= 0 ? own : group->scheduler->settings.kill_grace_ms;
}

static inline int64_t scheduler_now(const struct scheduler *scheduler)
{
    return scheduler->ports.steady_ms();
}

static inline int64_t scheduler_running(const struct scheduler *scheduler)
{
    return ledger_used(&scheduler->ledger, CAPACITY_RUNNING);
}
