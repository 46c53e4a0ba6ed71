/* Decides what starts next, in which run queue a job waits, and why a job does not start. It
 * depends on nothing but its arguments. */
#pragma once

#include "model/plan.h"

/* A job or a hook that is ready to start. */
struct candidate {
    int64_t id;
    uint32_t uid;
    struct needs needs;
};

/* The candidates of each run queue, by user. A user's are in order of priority, then of id. */
struct candidates {
    /* The first of the user with the lowest uid from `uid` on who has any. */
    bool (*first)(void *source, int64_t group, int32_t queue, int64_t uid,
                  struct candidate *candidate);
    /* Takes one out of its queue. It is to start now or, if it was prefetched, after another. */
    void (*take)(void *source, const struct candidate *candidate);
    void *source;
};

void planner_run(struct plan *plan, const struct candidates *candidates);

/* After planner_run: appends what keeps a queued job from starting, besides what it waits for to
 * become ready. Returns whether its place in its run queue matters. */
bool planner_explain(const struct plan *plan, const struct planned_group *group,
                     const struct job *job, struct bytes *text);

/* The run queue for a job that is becoming ready. One that it had is kept if it is still right. */
int32_t planner_choose_queue(const struct planned_group *group, const struct job *job);
