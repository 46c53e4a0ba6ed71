/* The last lines of a job's output, as plain text. */
#pragma once

#include "ctl/client/stream.h"

/* Replaces a string list with the lines, not yet escaped, of a Logs reply, which may be empty. */
void tail_read(struct bytes *lines, const struct reply *reply, enum stream_kind kind);
