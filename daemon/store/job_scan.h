/* Goes through the jobs that a selector matches, in id order, at a cost that does not depend on
 * how many others there are. The caller may change each job as it comes. */
#pragma once

#include "store/state.h"

/* The jobs of one account in one phase: a run of an index. Ready jobs have two. */
struct cell {
    int64_t account;
    enum phase phase;
    bool is_plain; /* see SQL_PLAIN_READY */
    int64_t next;  /* id; 0 until it is looked up */
};

struct job_scan {
    struct store *store;
    const struct selector *selector;
    uint32_t phases; /* narrows the selector's */
    int64_t at;      /* the last id passed; 0 starts at either end */
    int64_t until;   /* the last id of a forward scan; 0 for no bound */
    bool backwards;
    int64_t finished_from, queued_until; /* further bounds on a forward scan; 0 for none */

    struct job job;   /* the latest match */
    bool is_complete; /* set when no job is left; otherwise the slice ran out */
    bool has_cells;
    struct range active;   /* ids among which some job is recent enough */
    uint64_t side_effects; /* the store's, when the cells were found */
    ARRAY(struct cell) cells;
};

#define AUTO_SCAN __attribute__((cleanup(job_scan_free)))

bool job_scan_next(struct job_scan *scan);
void job_scan_free(struct job_scan *scan);

/* The user's highest id up to `id`, or 0. */
int64_t job_scan_latest(struct store *store, uint32_t uid, int64_t id);
