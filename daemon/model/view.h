/* A job as queries show it. */
#pragma once

#include "common/ranges.h"
#include "model/job.h"
#include "model/options.h"

struct attempt_record {
    int32_t number; /* 0 if there is no such attempt */
    int32_t child;  /* -1 if unknown */
    enum job_state state;
    struct result result;
};

#define AHEAD_COUNTED_MAX 1000

struct job_view {
    struct job job;
    struct bytes group_name, name, unique, argv, item, cwd;
    struct bytes launcher; /* its group's, if the command could not be run */
    struct attempt_record latest;

    struct bytes hindrance; /* what the planner says keeps it from starting */
    bool has_place;         /* in its run queue, of which the next three tell */
    int64_t starts_by_ms;   /* 0 if there is no telling */
    int64_t ahead;          /* its user's ready jobs that go first */
    bool more_ahead;        /* counting stopped at `ahead` */
    int64_t other_users;    /* with ready jobs in its group */

    int64_t blocker; /* the dependency or the holder of its key that it waits for, or 0 */

    /* Only in a detailed view. */
    struct context context;
    struct range submission; /* the ids that it was submitted with */
    struct ranges after[DEPENDENCY_KINDS];
    ARRAY(struct attempt_record) history;
    bool hook_has_failed;
    struct attempt_record hook; /* its on_finish command, if so */
};

void job_view_free(struct job_view *view);

/* Append how an attempt went, and why some of its output is missing (nothing if none is). */
void attempt_describe(const struct attempt_record *attempt, const struct job_view *view,
                      struct bytes *text);
void attempt_describe_loss(const struct result *result, struct bytes *text);
/* The same for an on_finish command. */
void hook_describe(const struct attempt_record *hook, const struct context *context,
                   struct bytes *text);

/* Appends why the job waits or how it ended. */
void job_describe(const struct job_view *view, struct bytes *text);
