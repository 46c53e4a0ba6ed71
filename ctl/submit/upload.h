/* Sending one job or millions, exactly once. */
#pragma once

#include "common/memory.h"
#include "ctl/client/client.h"
#include "ctl/submit/list_file.h"

/* Entries are kept as encoded JSON, which is small and ready to be sent again. */
struct upload {
    json_t *request;              /* the parameters of Submit */
    const char *field;            /* "items" or "jobs"; NULL for a single job */
    const struct list_file *list; /* where the entries came from */
    ARRAY(struct bytes) parts;
};

#define AUTO_UPLOAD __attribute__((cleanup(upload_free)))

void upload_add_item(struct upload *upload, const char *item, size_t size);
void upload_add_job(struct upload *upload, const json_t *job);
/* Returns Submit's answer, for the caller to own. */
json_t *upload_send(struct upload *upload, struct client *client);
void upload_free(struct upload *upload);
