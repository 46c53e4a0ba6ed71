/* A round: everything that the scheduler has for the store, and the store's answer.
 *
 * One round is under way at a time, and it is one transaction, so whatever arrives during a commit
 * shares the next. The store applies, in this order: groups, reports, requests that write, its own
 * deferred work, demands. It commits, and then runs the requests that read. */
#pragma once

#include "common/clock.h"
#include "common/settings.h"
#include "model/request.h"

/* Of a group or of the daemon. The numbers are stored. */
enum life {
    LIFE_RUNNING,
    LIFE_SHUTTING_DOWN,
    LIFE_SHUTDOWN,
    LIFE_TERMINATED,
};

/* The part of a shutdown that outlives a crash. */
struct drain_record {
    enum life life;
    bool keep_queued;
    bool cut_short;
    int64_t quiet_ms;
    int64_t deadline_ms; /* steady clock, or NEVER */
    int64_t interrupted;
};

struct group_record {
    int64_t id;
    struct bytes name;
    struct bytes given; /* its settings */
    int64_t size;
    bool from_file, paused, removed;
    struct drain_record drain;
};

/* A job, or an on_finish command, that is durably marked "may have started". */
struct claim {
    TAILQ_ENTRY(claim) link;
    struct ticket ticket;
    int64_t job, group;
    int32_t queue, slots, priority;
    int32_t tries; /* with this one */
    uint32_t flags;
    struct job_limits limits;
    int64_t submitted_at_ms;
    struct context context;
    struct bytes argv, env;

    /* Once it has started. */
    int64_t started_at_ms;
    struct ranges partners; /* the further children that it takes, as index + 1 */
    struct holders holders;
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
    struct ticket ticket;
    int64_t job, group;
    uint32_t uid;
    int64_t submitted_at_ms;
    struct result result;
    int64_t retry_delay_ms;
    struct bytes partners; /* as text */
};

/* Room in a queue. */
struct demand {
    int64_t group;
    int32_t queue;
    int64_t slots;
    uint32_t previous_uid; /* users take turns, and this one had the last */
    /* Under a cap on running jobs, the least of these goes first. */
    int64_t group_running;
    uint64_t group_served, lane_served;
};

/* A job came to be, or changed its state, group or label. The labels belong to the round. */
struct change {
    struct job_facts before, after; /* before.id is 0 for a new job */
    int64_t at_ms;
    int32_t child, exit_code; /* -1 for none */
    int32_t signal;
};

struct tally {
    int64_t group;
    int64_t jobs[PHASE_COUNT];
    int64_t hooks;
    int64_t top_priority; /* of the jobs that became ready in this round, or INT64_MIN */
};

struct job_address {
    int64_t group, job;
};

struct round {
    int64_t now_ms, began_at_ms; /* by the wall and the steady clock */
    int64_t clock_step_ms;       /* by how much the wall clock was set since the last round */
    int64_t max_queued_per_user;
    const struct problem *runner_trouble; /* why no job can start, or NULL */
    enum life life;                       /* the daemon's */
    bool is_last; /* or one of the last: no answer waits for work that is stored anyway */
    ARRAY(struct group_record) groups;
    bool has_drain;
    struct drain_record drain; /* the daemon's */
    ARRAY(struct report) reports;
    struct request_queue requests;
    ARRAY(struct demand) demands;
    int64_t start_budget;                 /* jobs, or NEVER */
    ARRAY(struct runner *) spent_runners; /* to forget once this round is stored */

    bool stored;
    struct problem trouble; /* why it was not stored, or why submissions are refused */
    bool starved;           /* work waits for disk space */
    bool has_deferred_work; /* the store wants another round at once */
    struct range unmade;    /* ids that are given out but not made yet; zeroed if none */
    int64_t next_due_ms;    /* wall clock, or NEVER */
    struct claim_queue claims;
    ARRAY(struct change) changes;
    ARRAY(struct tally) tallies; /* of the groups that changed */
    ARRAY(struct job_address) cancels;
    ARRAY(int64_t) deleted_groups; /* removed ones that have no jobs left */
};

/* What the store holds at start-up. */
struct snapshot {
    struct round round; /* groups, drain, tallies and claims; a claim that is known to have started
                           has started_at_ms */
    bool same_boot;
};

void round_init(struct round *round);
/* Drops the store's answer. */
void round_clear_answer(struct round *round);
/* Empties it for the next use. It must hold no request. */
void round_clear(struct round *round);
void round_free(struct round *round);
void claim_free(struct claim *claim);

/* Calls `take` until every demand is dry or the budget is spent. `take` claims one job, lowers the
 * demand's slots and returns true, or returns false if there is none that fits. */
void round_share(struct round *round, bool (*take)(struct demand *demand, void *source),
                 void *source);
