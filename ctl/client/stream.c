#include "ctl/client/stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "ctl/client/field.h"

enum {
    BLOCK_BYTES = 128 << 10,
    TRANSFER_BYTES = 16 << 20,
};

static char block[BLOCK_BYTES];

struct stream stream_of(const struct reply *reply, enum stream_kind kind)
{
    int64_t stdout_size = field_number(reply->parameters, "stdout_bytes");
    struct stream stream = {"stdout", -1, stdout_size};
    size_t index = kind == STREAM_STDERR && stdout_size > 0;

    if (kind == STREAM_STDERR)
        stream = (struct stream){"stderr", -1, field_number(reply->parameters, "stderr_bytes")};
    if (stream.size > 0 && index < reply->descriptors.count)
        stream.file = reply->descriptors.items[index];
    return stream;
}

static size_t at_most(int64_t size, size_t limit)
{
    return size < (int64_t)limit ? (size_t)size : limit;
}

int64_t stream_tail(const struct stream *stream, int64_t lines, int64_t earliest)
{
    if (lines == 0)
        return stream->size;
    /* The last byte starts no line, newline or not. */
    for (int64_t end = stream->size - 1; end > earliest;) {
        size_t size = at_most(end - earliest, sizeof(block));

        end -= (int64_t)size;
        ssize_t got = pread(stream->file, block, size, end);
        for (const char *at = block + (got > 0 ? got : 0);
             (at = memrchr(block, '\n', (size_t)(at - block)));)
            if (--lines == 0)
                return end + (at - block) + 1;
    }
    return earliest;
}

static ssize_t read_block(const struct stream *stream, int64_t offset, size_t limit)
{
    size_t size = at_most(stream->size - offset, limit < sizeof(block) ? limit : sizeof(block));

    return pread(stream->file, block, size, offset);
}

ssize_t stream_read(const struct stream *stream, int64_t offset, size_t limit, struct bytes *output)
{
    ssize_t size = read_block(stream, offset, limit);

    if (size > 0)
        bytes_add(output, block, (size_t)size);
    return size;
}

static ssize_t transfer(const struct stream *stream, off_t offset, int target)
{
    size_t wanted = at_most(stream->size - offset, TRANSFER_BYTES);
    ssize_t size = copy_file_range(stream->file, &offset, target, NULL, wanted, 0);

    /* The first takes only files, and may share their blocks. The second refuses some targets too,
     * such as a file that is open for appending. */
    if (size < 0)
        size = sendfile(target, stream->file, &offset, wanted);
    if (size >= 0 || errno != EINVAL)
        return size;
    size = read_block(stream, offset, sizeof(block));
    return size > 0 ? write(target, block, (size_t)size) : size;
}

ssize_t stream_copy(const struct stream *stream, int64_t offset, int target)
{
    ssize_t size;

    while ((size = transfer(stream, offset, target)) < 0 && errno == EAGAIN)
        if (poll(&(struct pollfd){target, POLLOUT, 0}, 1, -1) < 0)
            return -1;
    return size;
}
