/* A round: everything that the scheduler has for the store, and the store's answer.
 *
 * One round is under way at a time, and it is one transaction, so whatever arrives during a commit
 * shares the next. The store applies, in this order: groups, reports, requests that write, its own
 * deferred work, firings, the planner. It commits, and then runs the requests that read. */
#pragma once

#include "common/clock.h"
#include "common/settings.h"
#include "model/batch.h"
#include "model/group_state.h"
#include "model/plan.h"
#include "model/request.h"
#include "model/schedule.h"

enum claim_kind {
    CLAIM_JOB,
    CLAIM_HOOK, /* an on_finish command */
};

/* A job or a hook that is durably marked "may have started". */
struct claim {
    TAILQ_ENTRY(claim) link;
    enum claim_kind kind;
    struct ticket ticket;
    int64_t job, group;
    int32_t queue, priority;
    struct needs needs;
    struct bytes resources, devices; /* as in its job */
    int32_t tries;                   /* with this one */
    uint32_t flags;
    struct job_limits limits;
    int64_t submitted_at_ms;
    struct context context;
    int64_t batch;      /* if all jobs of that have this context; else 0 */
    int *context_users; /* claims that share its bytes; NULL if they are this one's alone */
    struct bytes argv, env;
    int64_t worker;    /* as in its job */
    struct bytes item; /* for that */

    /* Once it has started. */
    int64_t started_at_ms;
    struct ranges partners; /* the further children that it takes, as index + 1 */
    struct lingering_processes holders;
    struct attempt_status status;
    int output_error; /* the last that was logged */
};

TAILQ_HEAD(claim_queue, claim);

enum report_kind {
    REPORT_STARTED,
    REPORT_ENDED,
    REPORT_WITHDRAWN, /* it never started after all */
};

struct report {
    enum report_kind kind;
    enum claim_kind claim_kind;
    struct ticket ticket;
    int64_t job, group;
    uint32_t uid;
    int64_t submitted_at_ms, output_stamp;
    struct result result;
    int64_t retry_delay_ms;
    struct bytes partners; /* as text */
};

/* A job came to be, or changed its state, group or label. The labels belong to the round. */
struct change {
    struct job_facts before, after; /* before.id is 0 for a new job */
    int64_t at_ms;
    int32_t child, exit_code; /* -1 for none */
    int32_t signal;
    struct bytes resources, devices; /* as in its job, if it has begun or ceased to run */
};

struct group_counts {
    int64_t group;
    int64_t jobs[PHASE_COUNT];
    int64_t hooks;
    int64_t top_priority; /* of the jobs that became ready in this round, or INT64_MIN */
};

/* What a user's ended jobs have used, as in struct user_usage. */
struct usage_record {
    uint32_t uid;
    double seconds;
    int64_t at_ms; /* from when on that fades */
    double unsaved_seconds;
};

struct job_address {
    int64_t group, job;
};

/* A running attempt that an amendment has selected, for the scheduler to steer. */
struct job_order {
    int64_t group;
    struct ticket ticket;
    struct amendment *amendment;
};

struct round {
    int64_t now_ms, began_at_ms; /* by the wall and the steady clock */
    int64_t clock_step_ms;       /* by how much the wall clock was set since the last round */
    int64_t max_queued_per_user;
    const struct problem *runner_trouble; /* why no job can start, or NULL */
    enum life life;                       /* the daemon's */
    bool is_last; /* or one of the last: no answer waits for work that is stored anyway */
    ARRAY(struct group_state) groups; /* that have changed */
    bool has_drain;
    struct drain_record drain; /* the daemon's */
    ARRAY(struct report) reports;
    ARRAY(struct usage_record) usage; /* that has changed */
    struct request_queue requests;
    ARRAY(struct permit) permits;
    struct plan plan;
    ARRAY(struct runner *) spent_runners; /* to forget once this round is stored */

    bool stored;
    struct problem trouble; /* why it was not stored, or why submissions are refused */
    bool starved;           /* work waits for disk space */
    bool has_deferred_work; /* the store wants another round at once */
    struct range unmade;    /* ids that are given out but not made yet; zeroed if none */
    int64_t next_due_ms;    /* wall clock, or NEVER */
    struct claim_queue claims;
    ARRAY(struct change) changes;
    ARRAY(struct group_counts) counts;    /* of the groups that changed */
    ARRAY(struct batch_progress) batches; /* that changed, in order */
    ARRAY(struct job_address) cancels;
    ARRAY(struct job_order) orders;
    ARRAY(int64_t) deleted_groups;       /* removed ones that have no jobs left */
    ARRAY(struct permit) wanted_permits; /* each with only its uid and group_name */
    ARRAY(struct schedule_event) schedule_events;
    bool has_excess_jobs; /* a schedule may have more finished ones than it keeps */
};

/* What the store holds at start-up. */
struct snapshot {
    struct round round; /* groups, drain, usage, counts and claims; a claim that is known to have
                           started has started_at_ms */
    bool same_boot;
};

void round_init(struct round *round);
/* Drops the store's answer. */
void round_clear_answer(struct round *round);
/* Empties it for the next use. It must hold no request. */
void round_clear(struct round *round);
void round_free(struct round *round);
/* For two claims of one round. */
void claim_share_context(struct claim *claim, struct claim *other);
void claim_free(struct claim *claim);
