/* The stored jobs that make new ones needless: for --skip-done, and --unique with a placeholder. */
#pragma once

#include "common/ranges.h"
#include "ctl/client/client.h"

/* Zeroed knows of none. */
struct existing_jobs {
    json_t *done;         /* the id of each that is unfinished, or 0 for one that has succeeded */
    json_t *unique_names; /* who has each: a new job's ordinal, or a stored one's id negated */
    /* What else makes jobs with one command differ: their items, --env and --stdin. */
    bool items_count, variables_count, input_counts;
};

/* Adds those that have succeeded or are unfinished. Without `label`, under any. */
void existing_jobs_load_done(struct existing_jobs *existing, struct client *client,
                             const char *label);
/* Comes before that. Until the client submits or closes, no other one that calls this goes on. It
 * first reads the --stdin of `job`, whose writer may be slow or need the lock. */
void existing_jobs_lock(struct client *client, json_t *job);
/* `job` has label, cwd, argv and item, as in a Job, and the env and stdin of a batch's entry. If
 * the stored job is unfinished, its id is added to `unfinished`, which may be NULL. */
bool existing_jobs_have_done(const struct existing_jobs *existing, json_t *job,
                             struct ranges *unfinished);

/* Notes which of an array of names the unfinished jobs have. */
void existing_jobs_load_unique(struct existing_jobs *existing, struct client *client,
                               json_t *names);
/* Gives the name to the new job at `ordinal`, unless another has it. `unfinished` is as above. */
bool existing_jobs_claim_unique(struct existing_jobs *existing, const char *name, int64_t ordinal,
                                struct ranges *unfinished);

void existing_jobs_free(struct existing_jobs *existing);
