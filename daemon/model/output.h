/* What is kept of an attempt's output, as plain data. output/files.h has its form on disk. */
#pragma once

#include "common/memory.h"
#include "model/launch.h"

#define OUTPUT_FOLDER "output"
#define OUTPUT_JOBS_PER_FOLDER 4096
#define OUTPUT_TAIL_PIECES 4
/* In place of an errno, and never stored: max_log_size or a lack of space has left a gap. */
#define OUTPUT_LOST_TO_EITHER (-1)

/* Names an attempt's files. */
struct output_key {
    int64_t job;
    int64_t stamp;
    int32_t attempt;
};

/* A restored database gives ids out again, so names also hold the time of submission. Those of
 * format 1 do not. */
static inline int64_t output_stamp(bool is_format_1, int64_t submitted_at_ms)
{
    return is_format_1 ? 0 : submitted_at_ms;
}

/* A whole file, which holds the bytes of a stream from `offset` on. */
struct output_piece {
    int64_t offset, size;
    int file;
};

/* Zeroed is empty. The pieces are in order. They may overlap, or leave gaps. */
struct kept_stream {
    int64_t size; /* of the stream as the job wrote it, as far as that is known */
    int count;
    struct output_piece pieces[1 + OUTPUT_TAIL_PIECES];
};

static inline int64_t piece_end(const struct output_piece *piece)
{
    return piece->offset + piece->size;
}

/* The piece at the start, which is empty if there is none. */
static inline struct output_piece kept_stream_head(const struct kept_stream *stream)
{
    bool has_head = stream->count > 0 && stream->pieces[0].offset == 0;

    return has_head ? stream->pieces[0] : (struct output_piece){.file = -1};
}

/* The offset after the last byte that is kept. */
static inline int64_t kept_stream_end(const struct kept_stream *stream)
{
    int64_t end = 0;

    for (int i = 0; i < stream->count; i++)
        end = piece_end(&stream->pieces[i]) > end ? piece_end(&stream->pieces[i]) : end;
    return end;
}

static inline void kept_stream_close(struct kept_stream *stream)
{
    while (stream->count > 0)
        cleanup_close(&stream->pieces[--stream->count].file);
    stream->size = 0;
}
