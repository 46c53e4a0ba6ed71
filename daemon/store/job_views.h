/* Gathering what queries show of a job. */
#pragma once

#include "store/state.h"

/* Counted places in queues, from which those of later jobs in a listing are counted on. */
struct place *job_views_new_places(void);

/* `view` is zeroed but for its job. `places` may be NULL. */
void job_views_fill(struct store *store, struct job_view *view, struct place *places);
/* Adds its context, dependencies and attempts. */
void job_views_add_details(struct store *store, struct job_view *view);
