/* Printing and following a job's output. */
#pragma once

#include "ctl/client/printer.h"

struct output_request {
    int64_t id;
    int64_t attempt; /* the one to start with; 0 for the latest */
    bool one_attempt;
    bool follow;
};

/* Prints it for the job that the printer has begun. Gives the last answer of Logs, for the caller
 * to own. */
json_t *output_fetch(struct client *client, const struct output_request *request,
                     struct printer *printer);

/* Returns EX_IOERR if some of what was asked for is missing, else the job's exit code if it
 * follows, else 0. */
int output_print(struct client *client, const struct output_request *request,
                 const struct print_options *options);
