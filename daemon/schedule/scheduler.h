/* The scheduler owns the groups and decides what runs where. It does no I/O: time, runners and the
 * store reach it through ports and rounds, all on one thread. */
#pragma once

#include <execgroup/promise.h>

#include "model/round.h"
#include "schedule/former_groups.h"

struct group;

/* A shutdown, of a group or of the daemon. */
struct drain {
    struct drain_record record;
    int64_t idle_since_ms;  /* or NEVER */
    bool expired;           /* the deadline has passed */
    bool deadline_is_final; /* it was asked for, and does not come from a signal */
    bool closing;           /* the children are being shut down */
};

/* See schedule/shortage.h. */
struct shortage {
    int error;
    int64_t ceiling; /* on running jobs; 0 if there is no shortage */
    int64_t grows_at_ms;
    uint64_t starts; /* the scheduler's count at the latest refusal */
    char reason[128];
};

struct scheduler_ports {
    struct runner_port runners;
    int64_t (*wall_ms)(void);
    int64_t (*steady_ms)(void);
    /* wants_round or check_at_ms has changed. Must not call back. */
    void (*wake)(void *driver);
    void *driver;
    const char *socket_path; /* for jobs to know */
};

struct observer {
    /* After a round, before its requests hear of it. */
    void (*jobs_changed)(void *self, const struct round *round);
    void (*group_changed)(void *self, const struct group *group, const char *what);
    /* The output of a running job has grown, or is complete. */
    void (*output_changed)(void *self, int64_t job);
    void *self;
};

struct scheduler {
    struct scheduler_ports ports;
    const struct observer *observer;
    struct daemon_settings settings;
    struct group *groups, *groups_by_name; /* hash tables; the first has removed groups too */
    struct former_group *former_groups;
    int64_t last_group_id;

    struct round rounds[2];
    struct round *next;    /* being filled */
    struct round *current; /* with the store, or NULL */
    bool wants_round;
    bool has_news;       /* a child has come free since the last round began */
    int64_t check_at_ms; /* when to call scheduler_check: steady clock, or NEVER */
    int64_t round_at_ms; /* from when on that check wants a round */
    int64_t due_at_ms;   /* when to want a round: wall clock, or NEVER */

    struct problem storage; /* the last round's trouble */
    bool store_fails;
    bool is_starved; /* jobs wait for the store or for disk space */
    struct range unmade;
    int64_t running;
    uint64_t starts;
    int64_t starts_resume_at_ms;
    struct shortage shortage;
    struct problem runner_trouble; /* why no job is taken or started any more */
    bool frozen;                   /* starts nothing more, as the daemon is about to be replaced */
    bool freeing;
    LIST_HEAD(, pin) pins;
    LIST_HEAD(, child) children; /* retired ones too */

    struct input *inputs; /* a hash table by job */
    int64_t
        inputs_lost_at_ms; /* wall clock: the jobs up to then gave theirs to an earlier daemon */
    int64_t inputs_due_ms; /* steady clock: until when those are waited for */

    struct drain drain;
    bool drain_is_durable, drain_changed;
    struct eg_promise *termination;
};

void scheduler_init(struct scheduler *scheduler, const struct scheduler_ports *ports);
/* Leaves runners as they are. No round may be under way, and no client's request queued. */
void scheduler_free(struct scheduler *scheduler);

void scheduler_send(struct scheduler *scheduler, struct request *request);

/* The driver's side: when wants_round is set and no round is under way, it begins one, has the
 * store run it, and ends it. */
struct round *scheduler_begin_round(struct scheduler *scheduler);
void scheduler_end_round(struct scheduler *scheduler);
void scheduler_check(struct scheduler *scheduler);
/* Learns of the jobs that runners have taken by themselves. Due before the groups are looked at. */
void scheduler_catch_up(struct scheduler *scheduler);

/* Takes over the tallies of a stored round or of a snapshot. */
void scheduler_take_counts(struct scheduler *scheduler, const struct round *round);
void scheduler_want_round(struct scheduler *scheduler);
/* Wants a round for the sake of a child that has come free, unless nothing waits on that. */
void scheduler_note_free_child(struct scheduler *scheduler);
void scheduler_check_at(struct scheduler *scheduler, int64_t steady_ms);
/* The same for a look at the windows, which needs no round. */
void scheduler_review_at(struct scheduler *scheduler, int64_t steady_ms);
/* Withdraws every unused mark and starts nothing more. */
void scheduler_freeze(struct scheduler *scheduler);

static inline int64_t scheduler_now(const struct scheduler *scheduler)
{
    return scheduler->ports.steady_ms();
}
