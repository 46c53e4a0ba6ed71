/* The real scheduler and store, with a clock that stands still and runners that run nothing. The
 * test decides when a round comes back, when time passes and how each attempt ends. */
#pragma once

#include "scheduler/children.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"
#include "scheduler/prefetch.h"

struct runner {
    const struct runner_events *events;
    void *child;
    bool is_busy, is_closing, is_gone;
    struct board *board; /* its own view of a real one */
    bool has_rung;       /* and the scheduler is yet to hear it */
    enum stop_cause stop;
    struct ticket ticket, followed; /* what it runs, and what the scheduler thinks so */
    int64_t started_at_ms;
    int64_t timeout_ms;
    bool is_suspended;
    int64_t worker;                                   /* as in a launch, while one lives */
    int64_t worker_started_at_ms, worker_exits_at_ms; /* the second is NEVER until it is told to */
    ARRAY(struct order_message) orders;               /* that it is yet to read */
};

struct simulation {
    char folder_path[64];
    int folder;
    struct store *store;
    struct scheduler scheduler;
    const struct observer *observer;
    /* If set, it may narrow a permit, or withhold it by returning false. */
    bool (*complete_permit)(struct permit *permit);
    int64_t wall_ms, steady_ms, clock_step_ms;
    double load;
    int64_t free_memory;
    int64_t offers_taken;
    int64_t worker_exit_ms; /* how long a worker takes to exit */
    int64_t workers_started, workers_reused, workers_ended;
    bool has_lost_runners; /* until the next round is stored */
    ARRAY(struct runner *) runners;
    ARRAY(struct recovered_attempt) ended; /* all that the runners remember */
    ARRAY(struct ticket) started;          /* for the test to look at and empty */
};

extern struct simulation simulation;

/* `daemon_settings` is key=value or NULL. */
void simulation_start(const struct observer *observer, const char *daemon_settings);
void simulation_stop(void);
/* The daemon dies, with no request under way, and a new one starts. A power cut takes the runners
 * and their memory too. */
void simulation_crash(bool is_power_cut);

/* Begins a round if one is wanted, or else ends the one under way. False if there is neither. */
bool simulation_step(void);
void simulation_settle(void);
void simulation_pass_time(int64_t ms);
void simulation_set_clock(int64_t wall_ms);
/* Ends its attempt with this code or, if it was told to stop, by a signal. As a real runner does,
 * it then takes an offer if it can, of which the scheduler hears later. A worker dies if it is
 * stopped, and of every third job that fails. */
void simulation_end_attempt(struct runner *runner, int32_t exit_code);
/* It is told to terminate in the middle of its attempt, and exits or gets stuck on its way out. */
void simulation_lose_runner(struct runner *runner, bool exits);

/* These return once the request is over. Options and settings are name=value words. */
bool simulation_run(struct request *request);
struct group *simulation_group(const char *name, const char *settings);
/* The job's id, or 0 if it is refused. */
int64_t simulation_submit(uint32_t uid, const char *options);
/* Whether the job was changed. */
bool simulation_amend(enum request_kind kind, int64_t id, const char *options);
