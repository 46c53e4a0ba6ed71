/* Goes through the jobs that a selector matches, in id order, at a cost that does not depend on
 * how many others there are. The caller may change each job as it comes. */
#pragma once

#include "store/state.h"

/* The jobs of one account in one phase: a run of the index. */
struct cell {
    int64_t account;
    enum phase phase;
    int64_t next; /* id; 0 until it is looked up */
};

struct walk {
    struct store *store;
    const struct selector *selector;
    uint32_t phases; /* narrows the selector's */
    int64_t at;      /* the last id passed; 0 starts at either end */
    int64_t until;   /* the last id of a forward walk; 0 for no bound */
    bool backwards;
    int64_t finished_from, queued_until; /* further bounds on a forward walk; 0 for none */

    struct job job;   /* the latest match */
    bool is_complete; /* set when no job is left; otherwise the slice ran out */
    bool has_cells;
    struct range active;   /* ids among which some job is recent enough */
    uint64_t side_effects; /* the store's, when the cells were found */
    ARRAY(struct cell) cells;
};

#define AUTO_WALK __attribute__((cleanup(walk_free)))

bool walk_next(struct walk *walk);
void walk_free(struct walk *walk);

/* The user's highest id up to `id`, or 0. */
int64_t walk_latest(struct store *store, uint32_t uid, int64_t id);
/* The ids of a user's latest submission, which is that from the terminal if there has been one;
 * zeroed if there is none. */
struct range walk_last_submission(struct store *store, uint32_t uid, int64_t terminal);
/* The ids of the submission that a job came in. */
struct range walk_submission_of(struct store *store, int64_t job);
/* Ids that are given out and not made yet; zeroed if none. */
struct range walk_unmade(struct store *store);
/* Refuses ids that name no job of the user, and `last` if that is 0. */
bool walk_check_range(struct store *store, struct range ids, uint32_t uid, struct problem *problem);
/* Checks some more of a selector's ids. True once all are known to be good. */
bool walk_check_selector(struct store *store, struct selector *selector, struct problem *problem);
/* Refuses a range of which any job has been pruned, as nobody can say how that one ended. */
bool walk_check_unpruned(struct store *store, struct range ids, struct problem *problem);
