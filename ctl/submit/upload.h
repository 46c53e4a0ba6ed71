/* Sending one job or millions, exactly once. */
#pragma once

#include "ctl/client/client.h"

/* What gives the entries of a submission, again from the first whenever it has to be sent anew. */
struct upload_entries {
    const char *field; /* "items" or "jobs" */
    void *context;
    void (*rewind)(void *context);
    /* Adds those of the next job to `part`. False after the last. */
    bool (*add_next)(void *context, struct bytes *part);
    /* Appends where the job at a position, from 0, came from. */
    void (*locate)(void *context, int64_t position, struct bytes *place);
};

struct upload {
    json_t *request;               /* the parameters of Submit */
    struct upload_entries entries; /* zeroed for a single job */
    void (*before_sending)(void);  /* may be NULL */
};

/* For add_next. */
void upload_add_value(struct bytes *part, const char *value);
void upload_add_json(struct bytes *part, const char *json);

/* Returns Submit's answer, for the caller to own. */
json_t *upload_send(struct upload *upload, struct client *client);
/* A new request_id, for the caller to own. */
json_t *upload_make_request_id(void);
