/* Which ids a submission has, and whether the ids that a client names are stored jobs. */
#pragma once

#include "store/state.h"

/* The ids of a user's latest submission, which is that from the terminal if there has been one;
 * zeroed if there is none. */
struct range job_ids_last_submission(struct store *store, uint32_t uid, int64_t terminal);
/* The ids of the submission that a job came in. */
struct range job_ids_submission_of(struct store *store, int64_t job);
/* Ids that are given out and not made yet; zeroed if none. */
struct range job_ids_unmade(struct store *store);
/* Refuses ids that name no job of the user, and `last` if that is 0. */
bool job_ids_check_range(struct store *store, struct range ids, uint32_t uid,
                         struct problem *problem);
/* Checks some more of a selector's ids. True once all are known to be good. */
bool job_ids_check_selector(struct store *store, struct selector *selector,
                            struct problem *problem);
/* Refuses a range of which any job has been pruned, as nobody can say how that one ended. */
bool job_ids_check_unpruned(struct store *store, struct range ids, struct problem *problem);
