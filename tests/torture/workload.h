/* Seeded jobs whose right results are known, and the clients that submit and watch them. The
 * witnesses are files in the sandbox's work/, away from the daemon's state:
 *
 *   ledger   a line from each attempt as it starts and as it ends
 *   N.ids    the ids that the daemon acknowledged for portion N
 *   told     the events that a client was sent */
#pragma once

#include "tests/support/e2e.h"

#define WORKLOAD_KEYS 6
#define WORKLOAD_CORES 3
#define NONE (-1)

struct planned_job {
    int status;   /* the exit code, or 128 + signal */
    int failures; /* attempts that fail first, each with a retry */
    int width;    /* of its output */
    int key;      /* or NONE */
    int after;    /* the number of a job that must succeed, or NONE */
    int cores;    /* that it books, of WORKLOAD_CORES */
    bool is_slow, takes_gpu, has_worker;
    bool requeues; /* in place of that failure and retry */
};

struct workload {
    int portions, portion_size;
    int submitted; /* portions that were given to a client */
    struct planned_job *jobs;
};

/* Also configures the daemon. Lasts until teardown. */
struct workload *workload_plan(int portions, int portion_size);
int workload_size(const struct workload *workload);

/* These start clients that try again until they have an answer. */
struct process *workload_submit_next(struct workload *workload);
/* For the portions whose clients died without one. */
void workload_resubmit(const struct workload *workload);
struct process *workload_start_waiter(const struct workload *workload);
void workload_start_listener(void);
/* Suspends and continues whatever runs, again and again. */
void workload_start_suspender(void);

/* The id of a portion's first job, or 0 if it is not acknowledged. */
int64_t workload_first_id(int portion);
/* About how many attempts have run. */
int64_t workload_progress(void);
