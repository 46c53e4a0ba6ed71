/* Reading a job's stdout or stderr from the descriptors of an Output reply. */
#pragma once

#include <stdint.h>

#include "ctl/client/connection.h"

enum stream_kind {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT,
};

/* The reply keeps the file, which is -1 for an empty stream. */
struct stream {
    const char *name;
    int file;
    int64_t size;
};

struct stream stream_of(const struct reply *reply, enum stream_kind kind);
/* Where the last `lines` lines start, looking no further back than `earliest`. */
int64_t stream_tail(const struct stream *stream, int64_t lines, int64_t earliest);
/* Appends at most `limit` bytes from `offset`, and gives their count; -1 with errno on failure. */
ssize_t stream_read(const struct stream *stream, int64_t offset, size_t limit,
                    struct bytes *output);
/* Like one write of the stream from `offset`: it may stop short, or fail with EINTR. */
ssize_t stream_copy(const struct stream *stream, int64_t offset, int target);
