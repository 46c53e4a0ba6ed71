/* Printing the output of many jobs, one after another in id order. */
#pragma once

#include "ctl/client/printer.h"

enum batch_mode {
    BATCH_AS_IT_IS,
    BATCH_FOLLOW, /* each job in its turn, as it runs */
    BATCH_AS_THEY_END,
};

struct batch_request {
    json_t *selector;
    enum batch_mode mode;
    int64_t expected_jobs; /* fewer mean that some were pruned; 0 if unknown */
    struct print_options print;
};

/* Returns EX_IOERR if some output is missing. Else, unless it is BATCH_AS_IT_IS, it names the jobs
 * that did not succeed and returns 1 if there are any. */
int batch_output_print(struct client *client, const struct batch_request *request);
