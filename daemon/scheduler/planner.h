/* Decides what starts next, in which run queue a job waits, and why a job does not start. It
 * depends on nothing but its arguments. */
#pragma once

#include "model/plan.h"

/* A run queue is read in lines. A line has one user's jobs of one shape, by priority and then id,
 * so only the first of each can be the next to start. */
#define LINES_PER_USER (JOB_SHAPES - SHAPE_LOWEST)
#define LINE_OF(uid, shape) ((int64_t)(uid)*LINES_PER_USER + (shape)-SHAPE_LOWEST)

/* A job or a hook that is ready to start. */
struct candidate {
    int64_t id;
    uint32_t uid;
    int32_t shape, priority;
    int64_t timeout_ms; /* as in a job */
    struct needs needs;
    int64_t worker; /* as in a job */
};

struct candidates {
    /* The first in the lowest line from `line` on that has any. */
    bool (*first)(void *source, int64_t group, int32_t queue, int64_t line,
                  struct candidate *candidate);
    /* Takes one out of its queue. It is to start now or, if it was prefetched, after another. */
    void (*take)(void *source, const struct candidate *candidate);
    void *source;
};

struct candidate planner_candidate(const struct plan *plan, const struct job *job, int32_t shape);
void planner_run(struct plan *plan, const struct candidates *candidates);

/* What keeps a queued job from starting, besides what it waits for to become ready. */
struct explanation {
    struct bytes text;
    bool has_place;       /* its place in its run queue matters */
    int64_t starts_by_ms; /* 0 if there is no telling */
};

/* After planner_run. The caller frees the text. */
struct explanation planner_explain(const struct plan *plan, const struct planned_group *group,
                                   const struct job *job);

/* After planner_run: whether a ready job must let another go first that can never start, given a
 * ledger with only what is never given back. */
bool planner_is_behind_for_good(const struct plan *plan, const struct planned_group *group,
                                const struct job *job, const struct ledger *lasting);

/* The run queue for a job that is becoming ready. One that it had is kept if it is still right. */
int32_t planner_choose_queue(const struct planned_group *group, const struct job *job);
