/* Sending one job or millions, exactly once. */
#pragma once

#include "common/memory.h"
#include "ctl/client/client.h"
#include "ctl/submit/input.h"

/* Entries are kept as encoded JSON, which is small and ready to be sent again. */
struct submission {
    json_t *request;           /* the parameters of Submit */
    const char *field;         /* "items" or "jobs"; NULL for a single job */
    const struct input *input; /* where the entries came from */
    ARRAY(struct bytes) parts;
};

#define AUTO_SUBMISSION __attribute__((cleanup(submission_free)))

void submission_add_item(struct submission *submission, const char *item, size_t size);
void submission_add_job(struct submission *submission, const json_t *job);
/* Returns Submit's answer, for the caller to own. */
json_t *submission_send(struct submission *submission, struct client *client);
void submission_free(struct submission *submission);
