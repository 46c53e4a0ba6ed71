/* The unfinished batches, as the store last told of them, and the time that each has left. */
#pragma once

#include "model/hash_table.h"
#include "model/round.h"

/* A hash table by batch, in the order in which they became unfinished. NULL is empty. */
struct open_batch {
    UT_hash_handle hh;
    struct batch_progress progress;
    struct {
        int64_t since_ms, latest_ms; /* steady clock */
        int64_t runs_before;
    } streak; /* of jobs that have ended close upon each other */
};

/* The jobs of a batch that run now. */
struct running_jobs {
    int64_t count;
    int64_t left_ms, most_left_ms; /* if each takes as long as the batch's jobs have on average */
};

void open_batches_update(struct open_batch **table, const struct round *round, int64_t now_ms);
void open_batches_free(struct open_batch **table);

void open_batch_add_running(const struct open_batch *batch, int64_t elapsed_ms,
                            struct running_jobs *running);
/* -1 before a job has ended, and while it makes no headway. */
int64_t open_batch_time_left(const struct open_batch *batch, const struct running_jobs *running,
                             int64_t now_ms);
