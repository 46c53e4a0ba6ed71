/* What the planner is told of the daemon in one round, and what it makes of it. */
#pragma once

#include <execgroup/chooser.h>

#include "model/capacity.h"

/* A window of prefetched jobs that has not moved for so long is withdrawn. */
#define PREFETCH_STALL_MS 50

/* The obstacles are texts that outlast the round, or NULL. */
struct planned_group {
    int64_t id;
    const char *obstacle;       /* keeps its jobs from starting, until someone acts */
    const char *halt;           /* keeps its hooks from starting too */
    struct eg_chooser *chooser; /* NULL if its children share one run queue */
    bool chooses_by_key;
    int64_t size;
    int64_t timeout_ms, kill_grace_ms; /* the first is for jobs that set none */
    int64_t running;
    uint64_t served; /* rises with each start in any group; this is of its latest */

    /* The planner's. */
    int64_t first_waiting;   /* the job at the front of its shared run queue, or 0 */
    bool has_fit, has_unfit; /* ready jobs that would fit an idle machine, and that would not */
};

/* A run queue, with what the scheduler has taken from it. */
struct planned_queue {
    size_t group; /* an index of the plan's groups */
    int32_t number;
    uint32_t previous_uid; /* users take turns with their hooks, and this one had the last */
    uint64_t served;
    int64_t prefetched, prefetch_room; /* claims that it holds ahead of need, and may add */
    uint32_t prefetched_kinds;         /* of capacity that those need */

    /* The planner's: others wait for what the prefetched claims would take. */
    bool must_withdraw;
};

/* What a running job holds, and for how long at most. */
struct booking {
    struct needs needs;
    int64_t started_at_ms, ends_at_ms; /* wall clock; NEVER without a time limit */
};

/* From its end of input until it is gone, at most. */
#define WORKER_EXIT_MS(kill_grace_ms) ((kill_grace_ms) + 1000)

enum worker_state {
    WORKER_BUSY, /* or its next item is prefetched */
    WORKER_IDLE,
    WORKER_IN_THE_WAY, /* the planner's: it is to leave */
    WORKER_LEAVING,
};

struct planned_worker {
    int64_t identity; /* as in a job */
    enum worker_state state;
    int64_t start_up_ms;
    int64_t gone_by_ms; /* wall clock, if it is told to leave now */
    struct needs holds; /* while it is not busy, with its child */
    int64_t prefetched; /* items that it could take */
};

struct user_usage {
    uint32_t uid;
    double seconds; /* for which the user would have had the whole machine, faded with time */
    double share;   /* of the machine that it holds now */
};

/* The promise to a waiting job that no later one will delay it. */
struct reservation {
    int64_t job;
    struct needs needs, lacking;
    int64_t starts_by_ms; /* NEVER if it waits for a job that has no time limit */
    bool is_certain;      /* no earlier reservation competes with it */
    struct ledger later;  /* as it will be then, without this job */
};

/* A job that stays at the front of its line, so that the planner sees none behind it. */
struct waiting_head {
    int64_t job, group, line;
    int32_t queue;
};

struct plan {
    int64_t now_ms;
    struct ledger ledger;    /* the planner books its starts in it */
    const char *halt;        /* keeps anything from starting */
    const char *gpu_delay;   /* keeps jobs from starting on a GPU, for a moment */
    const char *gpu_trouble; /* the reason of every job that lacks a GPU */
    ARRAY(struct planned_group) groups;
    ARRAY(struct planned_queue) queues;
    ARRAY(struct booking) bookings;
    ARRAY(struct planned_worker) workers;
    ARRAY(struct user_usage) users; /* one that is missing has used nothing */

    /* The planner's. */
    ARRAY(struct reservation) reservations;
    ARRAY(struct waiting_head) waiting_heads;
    ARRAY(int64_t) delayed; /* jobs that would start but for `gpu_delay` */
    bool is_held_up;        /* something could start but for `halt` */
    bool wants_gpus;        /* a job waits for a GPU, or has got one */
};

/* Adds the user if it is missing. Valid until the next call. */
struct user_usage *plan_user(struct plan *plan, uint32_t uid);
/* Empties it for the next round. */
void plan_clear(struct plan *plan);
void plan_free(struct plan *plan);
