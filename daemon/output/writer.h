/* Writes an attempt's output to its files, within max_log_size and the space that output may take.
 * Past either, earlier attempts go first, and then the middle of the bigger stream. */
#pragma once

#include "output/index.h"

struct stream_writer {
    struct kept_stream kept; /* only the piece that is being written is open */
    bool has_tail;
};

struct output_writer {
    int state; /* the folder */
    struct output_key key;
    struct stream_writer streams[STREAM_COUNT];
    struct index_writer index;

    int64_t job_limit;
    int64_t limit;      /* of this attempt; lower than the job's once space has run short */
    int64_t measure_at; /* with this much kept, free space is measured again */
    int64_t earlier_bytes;
    int32_t earliest_attempt; /* that may still have output; 0 until `earlier_bytes` is measured */

    int error;       /* errno of why output was dropped; EFBIG for max_log_size */
    bool has_failed; /* nothing more is kept */
};

/* `job_limit` is 0 for none. */
void output_writer_open(struct output_writer *writer, int state, struct output_key key,
                        int64_t job_limit);
void output_writer_add(struct output_writer *writer, enum stream stream, const char *data,
                       int64_t size);
void output_writer_close(struct output_writer *writer);
