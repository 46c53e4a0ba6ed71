/* A job's life: its phases, the transitions between them, and the rules that pick the next. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/bytes.h"
#include "common/job_state.h"
#include "model/launch.h"

/* A state, with `queued` split by what the job waits for. The numbers are stored. */
enum phase {
    PHASE_HELD,
    PHASE_LATER,
    PHASE_BACKOFF,
    PHASE_KEY,
    PHASE_DEPENDENCY,
    PHASE_READY,
    PHASE_CLAIMED, /* marked "may have started" and handed to the scheduler */
    PHASE_RUNNING,
    PHASE_SUCCEEDED,
    PHASE_FAILED,
    PHASE_TIMED_OUT,
    PHASE_CANCELLED,
    PHASE_SKIPPED,
    PHASE_INTERRUPTED,
    PHASE_COUNT,
};

/* Sets of phases. */
#define PHASE_BIT(phase) (1U << (phase))
#define PHASES_WAITING (PHASE_BIT(PHASE_CLAIMED) - 1)
#define PHASES_QUEUED (PHASE_BIT(PHASE_RUNNING) - 1)
/* Handed to the scheduler. */
#define PHASES_OUT (PHASE_BIT(PHASE_CLAIMED) | PHASE_BIT(PHASE_RUNNING))
#define PHASES_UNFINISHED (PHASE_BIT(PHASE_SUCCEEDED) - 1)
#define PHASES_ALL (PHASE_BIT(PHASE_COUNT) - 1)
#define PHASES_FINAL (PHASES_ALL & ~PHASES_UNFINISHED)

/* The numbers are stored. */
enum job_flag {
    JOB_HELD = 1 << 0,
    JOB_SHELL = 1 << 1,
    JOB_CLEAN_ENV = 1 << 2,
    JOB_FROM_ITEM = 1 << 3,    /* its argv is one item for its batch's template */
    JOB_COUNTS_FAILS = 1 << 4, /* its batch has max_fails */
    JOB_DUE_IS_DELAY = 1 << 5, /* due_at_ms moves along when the clock is set */
    JOB_BACKS_OFF = 1 << 6,    /* due_at_ms is that of a retry */
    JOB_CANCEL_ASKED = 1 << 7,
    JOB_BATCH_STOPPED = 1 << 8,   /* cancelled by max_fails */
    JOB_FORMAT_1 = 1 << 9,        /* submitted to version 0.1, by whose rules it runs */
    JOB_ENDS_LEFTOVERS = 1 << 10, /* with neither of these two, its group decides */
    JOB_AWAITS_LEFTOVERS = 1 << 11,
    JOB_TAKES_INPUT = 1 << 12,    /* its submitter's standard input */
    JOB_FIRST = 1 << 13,          /* an administrator has put it before all others */
    JOB_TAKES_TERMINAL = 1 << 14, /* that input is a terminal, without which it does not run */
    JOB_CLAIMED_REMOTE = 1 << 15, /* its latest claim was in a remote group, and booked nothing */
    JOB_WORKER = 1 << 16,         /* without JOB_FROM_ITEM, its item is the last of its argv */
    JOB_NUL_ENDED = 1 << 17,      /* how its worker reads that item */
    JOB_SCHEDULED = 1 << 18,      /* a schedule has made it */
};

#define JOB_HAS_ITEM (JOB_FROM_ITEM | JOB_WORKER)

/* A run queue of a group: a child's own, by its index, or one of these. */
enum {
    QUEUE_SHARED = -1,
    QUEUE_HOOKS = -2,
};

#define GROUP_DEFAULT (-1) /* for a limit that the job leaves to its group */

struct job_limits {
    int64_t timeout_ms, retries, retry_delay_ms;
};

/* Everything about a job but its command. */
struct job {
    int64_t id;
    int64_t group;
    uint32_t uid;
    enum phase phase;
    uint32_t flags;
    int32_t queue, priority, slots;
    bool holds_key;    /* it is the first of its key */
    int64_t due_at_ms; /* 0 once it has passed */
    int64_t submitted_at_ms, finished_at_ms;
    int32_t attempts;
    int32_t tries;         /* attempts since it was submitted or last retried by hand */
    int64_t unmet, broken; /* dependencies that have not ended, and that ended badly */
    struct job_limits limits;
    int64_t context, batch;
    int64_t worker; /* not stored: 0, or what job_rows_worker has given for the planner */
    struct bytes key, label;
    struct bytes name;      /* or its unique name */
    struct bytes resources; /* see resources_encode */
    struct bytes devices;   /* the GPUs of its latest claim, with commas between them */
};

#define AUTO_JOB __attribute__((cleanup(job_free)))

void job_free(struct job *job);
/* Replaces a job, which may be zeroed, by a copy of another. */
void job_assign(struct job *job, const struct job *other);

static inline bool phase_in(enum phase phase, uint32_t phases)
{
    return PHASE_BIT(phase) & phases;
}

enum job_state phase_state(enum phase phase);
uint32_t phases_of_state(enum job_state state);
enum phase phase_of_final_state(enum job_state state);
int64_t phases_sum(const int64_t counts[PHASE_COUNT], uint32_t phases);

/* Jobs that take the same for as long have one shape; now and then others share it. With JOB_FIRST
 * it is lower by JOB_SHAPES, and so negative. It is stored. */
enum {
    SHAPE_PLAIN,
    JOB_SHAPES = 1 + 1021, /* the plain one, and a prime number of others */
    SHAPE_LOWEST = -JOB_SHAPES,
};

int32_t job_shape(const struct job *job);

/* The one table of transitions. */
bool phase_may_follow(enum phase from, enum phase to);

/* Where a job that is neither claimed nor ended belongs. */
enum phase job_waiting_phase(const struct job *job);

/* What one dependency means for its dependent. The numbers are stored. */
enum verdict {
    VERDICT_UNMET,
    VERDICT_MET,
    VERDICT_BROKEN,
};

enum verdict dependency_verdict(enum phase dependency, bool must_succeed);

enum job_state result_state(const struct result *result);

#define NO_RETRY (-1)

/* How long to wait before trying again after the `tries`th try, or NO_RETRY. */
int64_t result_retry_delay(const struct result *result, const struct job_limits *limits,
                           int32_t tries);

struct job_limits job_limits_resolve(struct job_limits own, struct job_limits defaults);
struct context context_copy(const struct context *context);
void context_free(struct context *context);
