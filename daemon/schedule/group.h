/* A named group: the library's group of children, with the settings and counts around it. */
#pragma once

#include <execgroup/group.h>
#include <uthash.h>

#include "model/histogram.h"
#include "schedule/prefetch.h"
#include "schedule/scheduler.h"

#define DEFAULT_GROUP "default"

/* An executor of the library that runs commands, through a runner made for its first. */
struct child {
    struct eg_executor executor;
    LIST_ENTRY(child) link;
    struct group *group;
    int32_t index; /* QUEUE_HOOKS for the one that runs on_finish commands */
    struct queue queue;
    struct runner *runner;
    struct claim *claim; /* what it runs, or lends its slot to */
    bool runner_leaves;
    bool shut_down;
    int64_t started;
};

/* Of on_finish commands. */
struct hook_failures {
    int64_t count, last_job;
    uint32_t last_uid;
};

struct group {
    UT_hash_handle hh, by_name;
    struct scheduler *scheduler;
    int64_t id;
    char *name;
    struct group_settings settings;
    int64_t size;
    bool from_file, paused, removed;
    bool changed; /* since its record was last given to the store */

    struct eg_group *children;      /* more than `size` while a child past that is busy */
    struct eg_group *hook_children; /* one child, for on_finish commands */
    bool terminated;
    struct queue queue;  /* shared by the children, under next-idle */
    struct board *board; /* for that queue; NULL until it has had a window */
    int64_t occupied, running;
    uint64_t served;
    int64_t awaited_input; /* the job, next in line, whose client may yet reconnect; or 0 */
    bool recalled;         /* claims of the round under way are out of date */
    bool admits;           /* the round under way may add jobs */

    struct drain drain; /* a shutdown by name */
    bool wants_probe, waits_elsewhere;
    bool probe_is_current; /* no job or group has changed since the last began */
    int64_t probe_at_ms;
    struct probe *probe; /* under way, or answered by the latest round; else NULL */

    struct {
        struct amendment *pruning;
        bool stale; /* a job has ended or a pin has gone since the last pruning began */
        int64_t not_before_ms, due_at_ms;
    } retention;

    int64_t jobs[PHASE_COUNT], hooks; /* as stored */
    int64_t results[JOB_STATE_COUNT];
    struct hook_failures hook_failures;
    int64_t capped_outputs, lost_outputs; /* attempts cut by max_log_size, and by the disk */
    struct histogram wait_time, run_time;
};

#define GROUPS_FOREACH(each, scheduler)                                                            \
    for (struct group * (each) = (scheduler)->groups; (each); (each) = (each)->hh.next)

struct group *group_by_id(const struct scheduler *scheduler, int64_t id);
/* Sets the problem if there is none of that name. */
struct group *group_by_name(const struct scheduler *scheduler, const char *name,
                            struct problem *problem);

/* The settings must be valid. */
struct group *group_new(struct scheduler *scheduler, int64_t id, const char *name,
                        const struct bytes *given);
void group_configure(struct group *group, const struct bytes *given);
/* Gives a terminated group new children, and with them a new promise. */
void group_renew(struct group *group);
/* Shuts the children down; `terminated` follows. They must all be idle. */
void group_close(struct group *group);
void group_renumber(struct group *group, int64_t id);
void group_free(struct group *group);

size_t group_child_count(const struct group *group);
struct child *group_child(const struct group *group, size_t index);
struct child *group_hook_child(const struct group *group);
/* The child that runs a job, or NULL. */
struct child *group_child_of_job(const struct group *group, int64_t job);
/* Keeps at least `count` children, and no more than that or than are in use. */
void group_fit_children(struct group *group, size_t count);

/* Has its record stored and, unless `what` is NULL, tells the observer. */
void group_note_change(struct group *group, const char *what);
struct group_record group_record(const struct group *group);

/* Its own shutdown and the daemon's together. */
enum life group_life(const struct group *group);
const char *life_name(enum life life);
bool group_is_closing(const struct group *group);
/* Why it is starting no job, or NULL. */
const char *group_obstacle(const struct group *group);
struct job_limits group_limits(const struct group *group);
/* Jobs by state, with the starts and ends that are not stored yet unless the store is failing. */
void group_count_jobs(const struct group *group, int64_t counts[JOB_STATE_COUNT]);
