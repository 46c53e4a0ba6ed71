/* Reading a job's stdout or stderr from the descriptors of a Logs reply. */
#pragma once

#include <stdint.h>

#include "ctl/client/connection.h"

enum stream_kind {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT,
};

/* A whole file, which holds the stream's bytes from `start` to `end`. The reply keeps it. */
struct piece {
    int file;
    int64_t start, end;
    const char *data; /* the same in memory, in place of a file */
};

/* Bytes of a stream that arrived together. */
struct span {
    int64_t start, end;
    int64_t at_ms;
};

struct stream {
    int64_t size; /* as the job wrote it */
    int64_t end;  /* of the last piece */
    size_t count;
    struct piece pieces[SOCKET_DESCRIPTORS_MAX]; /* in order; they may overlap, or leave gaps */
};

static inline const char *stream_name(enum stream_kind kind)
{
    return kind == STREAM_STDOUT ? "stdout" : "stderr";
}

struct stream stream_of(const struct reply *reply, enum stream_kind kind);
/* The file of marks (common/output_mark.h) for both streams. Empty if there is none. */
struct piece stream_index_of(const struct reply *reply);
/* Where the last `lines` lines that are kept start, looking no further back than `earliest`. */
int64_t stream_tail(const struct stream *stream, int64_t lines, int64_t earliest);

/* Offsets are those of the stream. */

/* Appends at most `limit` bytes from `offset`, and gives their count; -1 with errno on failure. */
ssize_t piece_read(const struct piece *piece, int64_t offset, size_t limit, struct bytes *output);
/* Like one write of a file's span: it may stop short, or fail with EINTR or EAGAIN. */
ssize_t piece_copy(const struct piece *piece, struct span span, int target);
