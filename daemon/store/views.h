/* Gathering what queries show of a job. */
#pragma once

#include "store/state.h"

/* Counted places in queues, from which those of later jobs in a listing are counted on. */
struct place *views_new_places(void);

/* `view` is zeroed but for its job. `places` may be NULL. */
void views_fill(struct store *store, struct job_view *view, struct place *places);
/* Adds its context, dependencies and attempts. */
void views_add_details(struct store *store, struct job_view *view);

/* Takes the size of an output file, or -1 if it is missing, as the truth, and notes any loss. */
void views_note_output_size(struct attempt_record *attempt, enum stream stream, int64_t size);
