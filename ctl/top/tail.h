/* The last lines of a job's output, as plain text. */
#pragma once

#include "ctl/client/stream.h"

/* Zeroed is empty. */
struct tail {
    struct bytes lines[STREAM_COUNT]; /* string lists, not yet escaped */
};

/* Replaces the lines with those of an Output reply, which may be empty. */
void tail_read(struct tail *tail, const struct reply *reply);
void tail_free(struct tail *tail);
