#include "model/short_output.h"

#include "common/output_mark.h"

#define HEADER_BYTES sizeof(uint64_t)
#define SIZE_SHIFT 1
#define TIME_SHIFT 16

static void write_header(char *place, struct output_chunk chunk)
{
    uint64_t header = (uint64_t)chunk.at_ms << TIME_SHIFT | chunk.size << SIZE_SHIFT | chunk.stream;

    memcpy(place, &header, HEADER_BYTES);
}

bool short_output_next(const struct bytes *output, struct output_chunk *chunk)
{
    size_t start = chunk->data ? (size_t)(chunk->data - output->data) + chunk->size : 0;
    uint64_t header;

    if (output->size - start < HEADER_BYTES)
        return false;
    memcpy(&header, output->data + start, HEADER_BYTES);
    size_t size = header % (1 << TIME_SHIFT) >> SIZE_SHIFT;
    if (size > output->size - start - HEADER_BYTES)
        return false;
    *chunk = (struct output_chunk){header % STREAM_COUNT, (int64_t)(header >> TIME_SHIFT),
                                   output->data + start + HEADER_BYTES, size};
    return true;
}

static struct output_chunk last_chunk(const struct bytes *output)
{
    struct output_chunk chunk = {0};

    while (short_output_next(output, &chunk))
        continue;
    return chunk;
}

bool short_output_add(struct bytes *output, struct output_chunk chunk)
{
    struct output_chunk last = last_chunk(output);
    bool joins = last.data && last.stream == chunk.stream && chunk.at_ms >= last.at_ms &&
                 chunk.at_ms - last.at_ms < OUTPUT_MARK_STEP_MS;

    if (output->size + (joins ? 0 : HEADER_BYTES) + chunk.size > SHORT_OUTPUT_MAX)
        return false;
    if (joins) {
        last.size += chunk.size;
        write_header(output->data + (last.data - output->data) - HEADER_BYTES, last);
    } else {
        write_header(bytes_extend(output, HEADER_BYTES), chunk);
    }
    bytes_add(output, chunk.data, chunk.size);
    return true;
}

void short_output_unpack(const struct bytes *output, struct bytes streams[STREAM_COUNT],
                         struct bytes *index)
{
    for (struct output_chunk chunk = {0}; short_output_next(output, &chunk);) {
        const struct output_mark mark = {
            chunk.at_ms,
            chunk.stream,
            {(int64_t)streams[STREAM_STDOUT].size, (int64_t)streams[STREAM_STDERR].size}};

        bytes_add(index, &mark, sizeof(mark));
        bytes_add(&streams[chunk.stream], chunk.data, chunk.size);
    }
}

bool short_output_matches(const struct bytes *output, const int64_t sizes[STREAM_COUNT])
{
    int64_t found[STREAM_COUNT] = {0};
    size_t total = 0;

    for (struct output_chunk chunk = {0}; short_output_next(output, &chunk);) {
        found[chunk.stream] += (int64_t)chunk.size;
        total += HEADER_BYTES + chunk.size;
    }
    return total == output->size && total <= SHORT_OUTPUT_MAX &&
           memcmp(found, sizes, sizeof(found)) == 0;
}
