/* The keys of the configuration file. A key is one row in a table; the group table also gives
 * `execctl group add` and `group set` their options. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/bytes.h"
#include "common/problem.h"
#include "common/rate.h"

enum chooser_kind {
    CHOOSER_NEXT_IDLE,
    CHOOSER_ROUND_ROBIN,
    CHOOSER_KEY_HASH,
};

/* How much history stays: a bare number counts jobs, a duration gives their age. -1 is no limit. */
struct retention {
    int64_t count;
    int64_t age_ms;
};

#define NICE_INHERITED INT64_MAX

struct group_settings {
    struct bytes given; /* string list of key=value, as they were set: all it takes to rebuild */
    int64_t children;   /* 0: one per usable CPU */
    enum chooser_kind chooser;
    int64_t timeout_ms; /* 0: none */
    int64_t retries;
    int64_t retry_delay_ms;
    int64_t kill_grace_ms; /* -1: the daemon's */
    int64_t worker_idle_ms;
    int64_t nice;
    bool ends_leftovers;
    int64_t max_log_size; /* 0: none */
    int64_t max_queued;
    int64_t cores;                  /* this and the next three are defaults for jobs */
    struct bytes memory, gpus, use; /* as resources_set takes them */
    bool is_remote;
    double max_load; /* this and the next two: 0 holds nothing back */
    int64_t min_free_memory;
    struct rate rate;
    struct bytes cpus;      /* a cpu_set_t, or empty */
    struct bytes env;       /* string list of NAME=VALUE */
    struct bytes launcher;  /* string list */
    struct bytes allow;     /* string list of users and @groups */
    struct bytes on_finish; /* a shell command */
    struct retention keep_finished;
};

struct daemon_settings {
    struct bytes given;
    int64_t stop_timeout_ms;
    int64_t kill_grace_ms;
    int64_t max_running; /* 0: no cap */
    int64_t max_queued_per_user;
    int64_t max_connections_per_user;
    int64_t cores, memory;        /* 0: the machine's */
    struct bytes gpus, resources; /* string lists; the first may be just auto or none */
    int64_t gpu_busy_memory;
    int64_t usage_half_life_ms;
    struct bytes socket_group;
    struct retention keep_finished; /* for groups that set none */
};

struct setting_type;

struct setting {
    const char *key;
    const char *value_name; /* for --help: N, D, ... */
    const char *help;
    const char *initial; /* the default, as a user would write it; NULL for the type's "unset" */
    const struct setting_type *type;
    size_t offset;
    int64_t minimum, maximum;
    bool accumulates; /* given again in a section or on a command line, values join with a blank */
    bool is_private;  /* may hold secrets, so only administrators see it */
};

/* Both end with a row whose key is NULL. `settings` below is the table's struct. */
extern const struct setting group_setting_table[];
extern const struct setting daemon_setting_table[];

/* Ignores letter case, and takes - for _. NULL if there is no such key. */
const struct setting *settings_find(const struct setting *table, const char *key);

void settings_init(const struct setting *table, void *settings);
/* Replaces one value; "" restores its default. On failure nothing changes, and the problem
 * (PROBLEM_INVALID) names the key, the value and what was expected. */
bool settings_set(const struct setting *table, void *settings, const char *key, const char *value,
                  struct problem *problem);
/* Sets every key=value of a `given` list. Those were accepted once, so it takes them even where
 * settings_set would find them ambiguous. */
bool settings_load(const struct setting *table, void *settings, const struct bytes *given,
                   struct problem *problem);
void settings_free(const struct setting *table, void *settings);

const char *chooser_name(enum chooser_kind kind);
bool group_name_check(const char *name, struct problem *problem);
