#include "ctl/client/stream.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl/client/field.h"

enum {
    BLOCK_BYTES = 128 << 10,
    TRANSFER_BYTES = 16 << 20,
};

static char block[BLOCK_BYTES];

struct stream stream_of(const struct reply *reply, enum stream_kind kind)
{
    struct stream stream = {0};
    const json_t *described = json_object_get(reply->parameters, stream_name(kind));

    stream.size = field_number(described, "size");
    ELEMENTS_FOREACH(piece, json_object_get(described, "pieces")) {
        size_t index = (size_t)field_number(piece, "descriptor");
        int64_t start = field_number(piece, "offset"), end = start + field_number(piece, "size");

        if (index < reply->descriptors.count && stream.count < SOCKET_DESCRIPTORS_MAX)
            stream.pieces[stream.count++] =
                (struct piece){reply->descriptors.items[index], start, end, NULL};
        stream.end = MAX(stream.end, end);
    }
    return stream;
}

struct piece stream_index_of(const struct reply *reply)
{
    size_t number = (size_t)field_number(reply->parameters, "index");
    struct stat status;

    if (!field_given(reply->parameters, "index") || number >= reply->descriptors.count ||
        fstat(reply->descriptors.items[number], &status) < 0)
        return (struct piece){.file = -1};
    return (struct piece){.file = reply->descriptors.items[number], .end = status.st_size};
}

static ssize_t read_block(const struct piece *piece, int64_t offset, size_t limit)
{
    size_t size = MIN((size_t)(piece->end - offset), MIN(limit, sizeof(block)));

    if (!piece->data)
        return pread(piece->file, block, size, offset - piece->start);
    memcpy(block, piece->data + (offset - piece->start), size);
    return (ssize_t)size;
}

/* Counts `lines` down, backwards from `end`. Gives the start of the line where it is 0, or -1. */
static int64_t count_back(const struct piece *piece, int64_t start, int64_t end, int64_t *lines)
{
    while (end > start) {
        size_t size = (size_t)MIN(end - start, BLOCK_BYTES);

        end -= (int64_t)size;
        ssize_t got = read_block(piece, end, size);
        for (const char *at = block + (got > 0 ? got : 0);
             (at = memrchr(block, '\n', (size_t)(at - block)));)
            if (--*lines == 0)
                return end + (at - block) + 1;
    }
    return -1;
}

int64_t stream_tail(const struct stream *stream, int64_t lines, int64_t earliest)
{
    /* The last byte starts no line, newline or not. */
    int64_t end = stream->end - 1, found = lines == 0 ? stream->size : -1;

    for (size_t left = stream->count; left > 0 && found < 0; left--) {
        const struct piece *piece = &stream->pieces[left - 1];

        found = count_back(piece, MAX(piece->start, earliest), MIN(piece->end, end), &lines);
        end = MIN(end, piece->start);
    }
    return found < 0 ? earliest : found;
}

ssize_t piece_read(const struct piece *piece, int64_t offset, size_t limit, struct bytes *output)
{
    ssize_t size = read_block(piece, offset, limit);

    if (size > 0)
        bytes_add(output, block, (size_t)size);
    return size;
}

ssize_t piece_copy(const struct piece *piece, struct span span, int target)
{
    int64_t offset = span.start;
    size_t wanted = (size_t)MIN(span.end - offset, TRANSFER_BYTES);
    ssize_t size =
        copy_file_range(piece->file, &(off_t){offset - piece->start}, target, NULL, wanted, 0);

    /* The first takes only files, and may share their blocks. The second refuses some targets too,
     * such as a file that is open for appending. */
    if (size < 0)
        size = sendfile(target, piece->file, &(off_t){offset - piece->start}, wanted);
    if (size >= 0 || errno != EINVAL)
        return size;
    size = read_block(piece, offset, wanted);
    return size > 0 ? write(target, block, (size_t)size) : size;
}
