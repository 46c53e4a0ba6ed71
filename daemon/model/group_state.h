/* What is stored of a group. The scheduler owns it, and gives the store a copy when it changes. */
#pragma once

#include "common/settings.h"
#include "model/job.h"

#define DEFAULT_GROUP "default"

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

struct group_state {
    int64_t id;
    char *name;
    struct group_settings settings;
    int64_t size;
    bool from_file, paused, removed;
    struct drain_record drain;
};

const char *life_name(enum life life);

/* Replaces its settings by those of a `given` list. */
bool group_state_configure(struct group_state *state, const struct bytes *given,
                           struct problem *problem);
bool group_state_shares_queue(const struct group_state *state);
struct job_limits group_state_limits(const struct group_state *state);
struct group_state group_state_copy(const struct group_state *state);
/* Accepts a zeroed one, and leaves it so. */
void group_state_free(struct group_state *state);
