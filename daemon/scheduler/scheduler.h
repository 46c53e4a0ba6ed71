/* The scheduler owns the groups and their children, and carries out what the planner decides. It
 * does no I/O: time, runners and the store reach it through ports and rounds, all on one thread. */
#pragma once

#include "model/round.h"

struct scheduler;

struct machine_port {
    /* What jobs can book unless the settings say otherwise; 0 is no limit. */
    int64_t (*cores)(void), (*memory)(void);
    double (*load)(void);
    int64_t (*free_memory)(void);
    /* Has gpus_take_answer called, later. NULL if there is nobody to ask. */
    void (*ask_gpus)(void *self, bool with_processes);
    void *self;
};

struct scheduler_ports {
    struct runner_port runners;
    int64_t (*wall_ms)(void);
    int64_t (*steady_ms)(void);
    /* wants_round or check_at_ms has changed. Must not call back. */
    void (*wake)(void *driver);
    void *driver;
    const char *socket_path; /* for jobs to know */
    struct machine_port machine;
};

struct observer {
    /* After a round, before its requests hear of it. */
    void (*jobs_changed)(void *self, const struct round *round);
    void (*group_changed)(void *self, const struct group_state *group, const char *what);
    /* The output of a running job has grown, or is complete. */
    void (*output_changed)(void *self, int64_t job);
    void *self;
    /* A running job was suspended or continued. May be NULL. */
    void (*suspension_changed)(void *self, const struct claim *claim);
};

void scheduler_init(struct scheduler *scheduler, const struct scheduler_ports *ports);
/* Leaves runners as they are. No round may be under way, and no client's request queued. */
void scheduler_free(struct scheduler *scheduler);
/* NULL for none. */
void scheduler_observe(struct scheduler *scheduler, const struct observer *observer);

void scheduler_send(struct scheduler *scheduler, struct request *request);
/* The same, once the driver has said anew how the GPUs are, or has had a second to. */
void scheduler_send_after_gpus(struct scheduler *scheduler, struct request *request);
/* Takes one of the permits that a round has asked for. */
void scheduler_add_permit(struct scheduler *scheduler, struct permit permit);
/* Has the observer told once the output of a running job is larger than `bytes`. */
void scheduler_watch_output(struct scheduler *scheduler, const struct claim *claim, int64_t bytes);
/* Learns of the jobs that runners have taken by themselves. Due before the groups are looked at. */
void scheduler_catch_up(struct scheduler *scheduler);
/* Withdraws every unused claim and starts nothing more. */
void scheduler_stop(struct scheduler *scheduler);

/* The driver's side: when wants_round is set and no round is under way, it begins one, has the
 * store run it, and ends it. */
struct round *scheduler_begin_round(struct scheduler *scheduler);
void scheduler_end_round(struct scheduler *scheduler);
void scheduler_check(struct scheduler *scheduler);
/* Takes over the tallies of a stored round or of a snapshot. */
void scheduler_take_counts(struct scheduler *scheduler, const struct round *round);
