/* What the parts of the store share. All of it mirrors the database, and is read again from there
 * after a round has been rolled back. */
#pragma once

#include <execgroup/chooser.h>
#include <uthash.h>

#include "core/round.h"
#include "core/space.h"
#include "store/sql.h"

/* Partial indexes apply only to queries that spell out their numbers. */
#define SQL_READY "phase = 5"
#define SQL_UNFINISHED "phase < 8"
_Static_assert(PHASE_READY == 5 && PHASE_SUCCEEDED == 8 && JOB_DUE_IS_DELAY == 32,
               "schema.sql has these numbers");

struct stored_group;

/* One user's jobs in one group. */
struct account {
    int64_t id;
    struct stored_group *group;
    uint32_t uid;
    int64_t jobs[PHASE_COUNT];
    int64_t saved[PHASE_COUNT];
};

struct stored_group {
    UT_hash_handle hh;
    int64_t id;
    struct bytes name;
    struct group_settings settings;
    int64_t size;
    bool removed;
    enum life life;
    struct eg_chooser *chooser; /* NULL if its children share one queue */
    int64_t relane_from;
    ARRAY(struct account *) accounts; /* by uid */
    int64_t hooks;

    bool counts_changed; /* in this round, as is the next */
    int64_t top_priority;
};

struct store {
    struct sql sql;
    int folder;
    struct round *round;
    struct {
        int64_t ends_at_ms, units, units_at_look;
        bool is_over;
    } slice;
    size_t loaded_bytes; /* of commands and environments, by the current step */

    struct stored_group *groups;
    ARRAY(struct account *) accounts; /* by id */
    int64_t last_id, last_format_1_id;
    int64_t clock_steps_ms;

    uint64_t side_effects; /* counts the jobs that were moved because another was */

    /* Hints that save queries: while one is unset there is no such work. */
    bool has_ripples, has_stopping_batches, has_unfolding_batches;
    int64_t next_due_ms;

    struct {
        int64_t id;
        struct context value;
    } context; /* the last that was used */
    struct {
        int64_t context, jobs;
    } unsaved_uses;
    struct {
        int64_t batch, first_id;
        struct bytes argv;
    } template; /* the last that was used */

    struct space space;
    bool has_reserve;
    int database_file;
    int log_pages;
    bool log_has_secrets; /* pruned environments */
    bool has_shrunk;      /* which frees space only at a checkpoint */

    bool first_round_is_stored;
    bool must_sync; /* the log may end in a commit that was never synced */
    bool is_stale;  /* the mirror could not be read again */
    struct problem damage;
};

/* Gives a piece of long work its time. */
void slice_begin(struct store *store);
void slice_shorten(struct store *store);
/* Counts further units, for work that was worth several. */
void slice_count(struct store *store, int64_t units);
/* Counts one unit of work, and says whether to leave the rest for another round. */
bool slice_is_over(struct store *store);
