/* Output that is short enough to travel with its result and be stored in the same row.
 *
 * It is a run of chunks in the order of arrival. Each is a uint64 in the machine's byte order, with
 * its time, size and stream, and then its bytes. */
#pragma once

#include "model/launch.h"

/* With the chunks' headers. A longer row would take an overflow page of the database. */
#define SHORT_OUTPUT_MAX 900

struct output_chunk {
    enum stream stream;
    int64_t at_ms;
    const char *data;
    size_t size;
};

/* False, with nothing added, if it would not be short any more. */
bool short_output_add(struct bytes *output, struct output_chunk chunk);
/* Steps to the next chunk, from a zeroed one to the first. False if no whole one follows. */
bool short_output_next(const struct bytes *output, struct output_chunk *chunk);
/* Adds each stream's bytes to `streams`, and their marks (common/output_mark.h) to `index`. */
void short_output_unpack(const struct bytes *output, struct bytes streams[STREAM_COUNT],
                         struct bytes *index);
/* Whether it is short and well formed, and its streams have these sizes. */
bool short_output_matches(const struct bytes *output, const int64_t sizes[STREAM_COUNT]);
