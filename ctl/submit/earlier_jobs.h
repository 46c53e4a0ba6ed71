/* The stored jobs that make new ones needless: for --skip-done, and --unique with a placeholder. */
#pragma once

#include "ctl/client/client.h"

/* Zeroed knows of none. */
struct earlier_jobs {
    json_t *done;         /* a set */
    json_t *unique_names; /* the ordinal of the new job that has each, or 0 for a stored one */
    /* What else makes jobs with one command differ: their items, --env and --stdin. */
    bool items_count, variables_count, input_counts;
};

/* Adds those that have succeeded or are unfinished. Without `label`, under any. */
void earlier_jobs_load_done(struct earlier_jobs *earlier, struct client *client, const char *label);
/* `job` has label, cwd, argv and item, as in a Job, and the env and stdin of a batch's entry. */
bool earlier_jobs_have_done(const struct earlier_jobs *earlier, json_t *job);

/* Notes which of an array of names the unfinished jobs have. */
void earlier_jobs_load_unique(struct earlier_jobs *earlier, struct client *client, json_t *names);
/* Gives the name to the new job at `ordinal`, unless another has it. */
bool earlier_jobs_claim_unique(struct earlier_jobs *earlier, const char *name, int64_t ordinal);

void earlier_jobs_free(struct earlier_jobs *earlier);
