/* What the parts of the store share. All of it mirrors the database, and is read again from there
 * after a round has been rolled back. */
#pragma once

#include "common/template.h"
#include "model/hash_table.h"
#include "model/round.h"
#include "model/space.h"
#include "model/worker_context.h"
#include "store/file_check.h"
#include "store/sql.h"

/* Partial indexes apply only to queries that spell out their numbers. */
#define SQL_READY "phase = 5"
#define SQL_UNFINISHED "phase < 8"
/* Between them these two have each job once, in the order of the ids. The first takes an account
 * and a phase, and the second an account, whose plain ready jobs it has. */
#define SQL_IN_PHASE                                                                               \
    "FROM jobs INDEXED BY jobs_by_phase WHERE account = ?1 AND phase = ?2 "                        \
    "AND (phase != 5 OR queue != -1 OR shape != 0 OR priority != 0)"
#define SQL_PLAIN_READY                                                                            \
    "FROM jobs INDEXED BY jobs_ready WHERE account = ?1 AND phase = 5 "                            \
    "AND queue = -1 AND shape = 0 AND priority = 0"
_Static_assert(PHASE_READY == 5 && PHASE_SUCCEEDED == 8 && JOB_DUE_IS_DELAY == 32 &&
                   QUEUE_SHARED == -1 && SHAPE_PLAIN == 0,
               "schema.sql has these numbers");

#define SLICE_MS 4

/* How many jobs one user has queued, in all groups. */
struct user_count {
    UT_hash_handle hh;
    uint32_t uid;
    int64_t queued;
};

/* How many jobs one user has in one group. */
struct account {
    int64_t id;
    struct stored_group *group;
    uint32_t uid;
    struct user_count *user;
    int64_t jobs[PHASE_COUNT], saved[PHASE_COUNT];
    int64_t unmade, saved_unmade; /* accepted, in batches that are still being expanded */
    bool claims_changed;          /* since they were saved */
};

struct stored_group {
    UT_hash_handle hh;
    struct group_state state;
    const struct planned_group *planned; /* in this round; NULL for a removed group */
    int64_t reassign_from;
    ARRAY(struct account *) accounts; /* by uid */
    int64_t queued;
    int64_t hooks;

    bool counts_changed; /* in this round, as is the next */
    int64_t top_priority;
};

struct store {
    struct sql sql;
    int folder;
    struct file_check files;
    struct round *round;
    struct {
        int64_t ends_at_ms, units, units_at_look;
        bool is_over;
    } slice;
    int64_t part_ends_at_ms;
    ARRAY(struct amendment *) amendments; /* the round's, but for pruning */
    size_t loaded_bytes;                  /* of commands and environments, by the current step */

    struct stored_group *groups;
    struct user_count *users;
    ARRAY(struct account *) accounts;
    ARRAY(struct account *) accounts_by_id; /* NULL for an id that is free */
    struct claimed_job *claimed;
    int64_t last_id, last_format_1_id;
    int64_t clock_steps_ms;

    uint64_t side_effects; /* counts the jobs that were moved because another was */

    /* Hints that save queries: while one is unset there is no such work. */
    bool has_pending_dependents, has_dependency_changes, has_stopping_batches,
        has_expanding_batches;
    bool has_pruned_jobs, has_free_pages, has_empty_groups;
    struct {
        int64_t block, latest_at_ms;
    } activity; /* the last that was noted */
    int64_t next_due_ms;
    struct {
        int64_t first_due_ms, last_planned_ms; /* bounds over all of them */
        int64_t up_since_ms;                   /* the earliest that a round's clock has said */
    } schedules;
    int64_t last_parent; /* no later job has dependents */

    struct {
        int64_t id;
        struct context value;
        struct worker_context for_workers; /* zeroed until it is asked for */
    } context;                             /* the last that was used */
    struct {
        int64_t context, jobs;
    } unsaved_uses;
    struct unsaved_progress {
        int64_t batch;
        struct batch_counts counts; /* to add */
        bool has_moved;             /* a job to another group */
    } unsaved_progress;
    struct batch_template {
        int64_t batch, first_id;
        enum submission_form form;
        struct template fitted; /* to the last item */
        struct bytes list;
        struct options options; /* read from the list */
        uint64_t argv_hash;
    } template; /* the last that was used */

    ARRAY(int64_t) unused_inputs; /* files to delete once this round is stored */
    struct trash *trash;
    int64_t last_id_at_start;
    struct space space;
    bool has_reserve;
    int database_file;
    int log_pages;
    bool log_has_secrets; /* pruned environments or short output */
    int64_t freed_pages;  /* which the file gives back only at a checkpoint */

    bool first_round_is_stored;
    bool must_sync; /* the log may end in a commit that was never synced */
    bool is_stale;  /* the copy in memory could not be read again */
    struct problem damage;
};

/* Begins a part of a round: its writing requests, its deferred work or its reading requests. */
void slices_begin(struct store *store);
/* Gives a piece of long work its time. */
void slice_begin(struct store *store, int64_t length_ms);
/* Counts further units, for work that was worth several. */
void slice_count(struct store *store, int64_t units);
/* Counts one unit of work, and says whether to leave the rest for another round. */
bool slice_is_over(struct store *store);
