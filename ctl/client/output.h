/* Printing and following a job's output. */
#pragma once

#include "ctl/client/client.h"
#include "ctl/client/stream.h"

struct output_request {
    int64_t id;
    int64_t attempt; /* the one to start with; 0 for the latest */
    bool one_attempt;
    bool follow;
    bool tail;
    int64_t tail_lines;
    int targets[STREAM_COUNT]; /* a descriptor, or -1 to leave the stream out */
    bool json;
    struct wait_callbacks waiting; /* its `meanwhile` also runs between writes */
    /* Runs before the program exits because the reader has left. May be NULL. */
    void (*on_broken_pipe)(void *waiting_context);
};

/* Returns EX_IOERR if some of what was asked for is missing, else the job's exit code if it
 * follows, else 0. */
int output_print(struct client *client, const struct output_request *request);
