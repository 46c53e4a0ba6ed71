/* Rows of the jobs table, read and written as they are. moves.h has the rules. */
#pragma once

#include "store/state.h"

#define JOB_STORED_COLUMNS                                                                         \
    "id, account, phase, flags, queue, priority, slots, holds_key, due_at, submitted_at, "         \
    "finished_at, attempts, tries, unmet, broken, timeout, retries, retry_delay, context, "        \
    "batch, key, label, resources, devices"

#define JOB_NAME "ifnull(name, unique_name)"
/* What job_rows_read takes. */
#define JOB_COLUMNS JOB_STORED_COLUMNS ", " JOB_NAME

/* Rows that one statement inserts take half the time of as many single ones. */
#define JOB_RUN_LENGTH 32

/* What a job's row holds besides a struct job. */
struct job_command {
    const struct bytes *argv, *env;
    /* With is_run, `argv` is JOB_RUN_LENGTH of them: for the job, and for copies of it at the next
     * ids. */
    bool is_run;
    const char *name, *cwd, *unique, *input;
};

/* Both replace a job that is zeroed or was read before. */
bool job_rows_read(struct store *store, struct rows *rows, struct job *job);
bool job_rows_load(struct store *store, int64_t id, struct job *job);

void job_rows_insert(struct store *store, const struct job *job, const struct job_command *command);
/* Writes what changes as a job moves on. */
void job_rows_update(struct store *store, const struct job *job);
/* Writes the rest of what an edit can change, of a job that is not claimed. */
void job_rows_update_options(struct store *store, const struct job *job);

/* Writes the flags and the GPUs of a job that is about to be claimed. */
void job_rows_update_booking(struct store *store, const struct job *job);

/* Forgets the batch whose options were last read. */
void job_rows_unload(struct store *store);

/* Each fills what is not NULL: the argv to run, its name, and whom it runs as and where. */
struct job_details {
    struct bytes *argv, *name;
    struct context *context;
    struct bytes *item, *unique, *cwd;
};

void job_rows_load_details(struct store *store, const struct job *job, struct job_details details);

/* Whether the jobs of its batch differ in nothing but their items. */
bool job_rows_is_like_its_batch(struct store *store, const struct job *job);

/* A number that is the same for jobs that one worker can serve, and 0 for a job that has none. */
int64_t job_rows_worker(struct store *store, const struct job *job);

struct account *job_rows_account(struct store *store, const struct job *job);
/* The lowest unfinished id that shares the job's key and holds it, or does not; else 0. */
int64_t job_rows_first_of_key(struct store *store, const struct job *job, bool holds_key);
/* The user's unfinished job that has it, or 0. */
int64_t job_rows_with_unique_name(struct store *store, uint32_t uid, const char *name);
/* Whether an unfinished job of another submission has the job's unique name. */
bool job_rows_name_is_taken(struct store *store, const struct job *job);
/* Whether the job's batch has reached max_fails. */
bool job_rows_batch_has_failed(struct store *store, const struct job *job);
