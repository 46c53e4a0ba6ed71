/* What the dashboard shows, and where its cursor is. */
#pragma once

#include "common/limits.h"
#include "common/memory.h"
#include "ctl/client/watch.h"
#include "ctl/top/tail.h"
#include "ctl/top/throughput.h"

/* A Child or a Job, which the model's replies own. `id` is 0 for a child without a visible job. */
struct row {
    const json_t *object;
    int64_t id;
    const json_t *job; /* the same Job, or the Child's if it is listed */
};

/* Set the first two, and `group` if one is wanted; zero the rest. */
struct model {
    const char *socket_path, *execctl;
    struct watch watch;
    json_t *status, *jobs;
    json_t *peaks; /* by group, its unfinished jobs: [now, when they last became more] */
    struct throughput throughput;
    char group[LIMIT_GROUP_NAME_BYTES + 1];
    ARRAY(struct row) rows; /* the group's children, then its queued and finished jobs */
    size_t child_rows;      /* how many of the rows are children */
    size_t cursor;
    int64_t followed; /* the job that the cursor stays on; 0 to take the first */
    struct bytes filter, typed;
    bool is_typing;                    /* a new filter */
    struct bytes output[STREAM_COUNT]; /* the last lines of the selected job */
    int64_t confirming;                /* the job whose cancellation waits for a yes */
    char notice[256];
};

/* Reads everything again, after reconnecting if need be. Without a daemon the old data stay. */
void model_refresh(struct model *model);
/* Whether the picture changes with time alone. */
bool model_is_moving(const struct model *model);
/* Sends a call, taking its parameters. If it fails, false, and the notice says why. */
bool model_call(struct model *model, const char *method, json_t *parameters, struct reply *reply);
void model_notify(struct model *model, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void model_free(struct model *model);

const json_t *model_groups(const struct model *model);
size_t model_group_index(const struct model *model);
const json_t *model_group(const struct model *model);
/* How many jobs of the group's work at hand have ended. */
int64_t model_recently_done(const struct model *model, const json_t *group);
/* The row under the cursor; zeroed if there is none. */
struct row model_selection(const struct model *model);

void model_move_cursor(struct model *model, int rows);
void model_move_group(struct model *model, int step);
