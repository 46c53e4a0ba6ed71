#include "output/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/space.h"
#include "output/files.h"

#define LEAST_STEP_BYTES (16 << 10)
#define MOST_STEP_BYTES (2 << 20)
/* Small enough that a fast writer's pieces are mostly deleted before they reach the disk. */
#define MOST_PIECE_BYTES (16 << 20)
#define MOST_COPIED_BYTES (4 << 20)
/* The largest unit of the page cache. */
#define FOLIO_BYTES (2 << 20)
#define CREATING (O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC)

void output_writer_open(struct output_writer *writer, int state, struct output_key key,
                        int64_t job_limit)
{
    int64_t limit = job_limit ? job_limit : INT64_MAX;

    *writer =
        (struct output_writer){.state = state, .key = key, .job_limit = limit, .limit = limit};
}

void output_writer_close(struct output_writer *writer)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        kept_stream_close(&writer->streams[stream].kept);
    index_writer_close(&writer->index);
}

static int64_t stream_bytes(const struct output_writer *writer, enum stream stream)
{
    const struct kept_stream *kept = &writer->streams[stream].kept;
    int64_t bytes = 0;

    for (int i = 0; i < kept->count; i++)
        bytes += kept->pieces[i].size;
    return bytes;
}

static int64_t attempt_bytes(const struct output_writer *writer)
{
    return stream_bytes(writer, STREAM_STDOUT) + stream_bytes(writer, STREAM_STDERR);
}

/* A full tail is half of the limit. */
static int64_t piece_bytes(const struct output_writer *writer)
{
    return MIN(MAX(writer->limit / 2 / OUTPUT_TAIL_PIECES, 1), MOST_PIECE_BYTES);
}

/* Gives the bytes that an earlier attempt has on disk, and deletes them if asked to. */
static int64_t visit_earlier(const struct output_writer *writer, int32_t attempt, bool deletes)
{
    const struct output_key key = {writer->key.job, writer->key.stamp, attempt};
    int64_t bytes = 0;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct kept_stream kept = {0};

        output_files_open(writer->state, key, stream, &kept);
        bytes += output_files_bytes(&kept);
        if (deletes && kept.count > 0) {
            output_files_remove(writer->state, output_tail(key, stream).text);
            output_files_remove(writer->state, output_head(key, stream).text);
        }
        kept_stream_close(&kept);
    }
    if (deletes)
        output_files_remove(writer->state, output_index(key).text);
    return bytes;
}

/* Deletes the output of earlier attempts, the oldest first, until `most` bytes hold the rest. */
static void trim_earlier(struct output_writer *writer, int64_t most)
{
    if (!writer->earliest_attempt) {
        writer->earliest_attempt = 1;
        for (int32_t attempt = 1; attempt < writer->key.attempt; attempt++)
            writer->earlier_bytes += visit_earlier(writer, attempt, false);
    }
    while (writer->earlier_bytes > most && writer->earliest_attempt < writer->key.attempt)
        writer->earlier_bytes -= visit_earlier(writer, writer->earliest_attempt++, true);
}

/* An attempt leaves an eighth of its own size spare, so the biggest is the first to run short.
 * Other runners write too, so each takes only a part of the space before it looks again. */
static int64_t measure_allowance(const struct output_writer *writer)
{
    struct space space = space_measure(writer->state);
    int64_t kept = attempt_bytes(writer), spare = space_for_big_output(space);
    int64_t step = MIN(MAX(spare / 32, LEAST_STEP_BYTES), MOST_STEP_BYTES);
    int64_t big = MIN(spare - (spare + kept) / 9, step);
    int64_t small = MIN(SMALL_OUTPUT_BYTES - kept, space_for_small_output(space));

    return kept > 0 || space_has_inodes_for_output(space) ? MAX(big, small) : 0;
}

/* When space has run out, big output halves its limit, which frees space for other jobs' output.
 * False, with errno, for small output, which then keeps nothing more. */
static bool review_space(struct output_writer *writer)
{
    int64_t kept = attempt_bytes(writer), allowance = measure_allowance(writer);

    writer->measure_at = kept + MAX(allowance, 0);
    if (allowance > 0)
        return true;
    writer->error = ENOSPC;
    if (kept >= SMALL_OUTPUT_BYTES) {
        writer->limit = MAX(kept / 2, SMALL_OUTPUT_BYTES);
        trim_earlier(writer, writer->limit);
    }
    errno = ENOSPC;
    return kept >= SMALL_OUTPUT_BYTES;
}

/* Pruning removes folders that are empty, so one may go again just after it was made. */
static int create_head(const struct output_writer *writer, enum stream stream)
{
    for (int tries = 3;; tries--) {
        int file = openat(writer->state, output_head(writer->key, stream).text, CREATING, 0600);

        if (file >= 0 || errno != ENOENT || tries == 0)
            return file;
        if ((mkdirat(writer->state, OUTPUT_FOLDER, 0700) < 0 && errno != EEXIST) ||
            (mkdirat(writer->state, output_folder(writer->key.job).text, 0700) < 0 &&
             errno != EEXIST))
            return -1;
    }
}

static char *tail_piece_path(const struct output_writer *writer, enum stream stream, int64_t offset)
{
    return xformat("%s/%" PRId64, output_tail(writer->key, stream).text, offset);
}

static void drop_oldest_of_tail(struct output_writer *writer, enum stream stream)
{
    struct kept_stream *kept = &writer->streams[stream].kept;
    AUTO_FREE char *path = tail_piece_path(writer, stream, kept->pieces[1].offset);

    unlinkat(writer->state, path, 0);
    cleanup_close(&kept->pieces[1].file);
    memmove(kept->pieces + 1, kept->pieces + 2,
            (size_t)(--kept->count - 1) * sizeof(*kept->pieces));
}

/* NULL, with errno, if it cannot be made. */
static struct output_piece *add_piece(struct output_writer *writer, enum stream stream,
                                      int64_t offset)
{
    struct kept_stream *kept = &writer->streams[stream].kept;
    AUTO_FREE char *path = kept->count ? tail_piece_path(writer, stream, offset) : NULL;
    int file = path ? openat(writer->state, path, CREATING, 0600) : create_head(writer, stream);

    if (file < 0)
        return NULL;
    if (kept->count > 0)
        cleanup_close(&kept->pieces[kept->count - 1].file);
    if (kept->count > OUTPUT_TAIL_PIECES)
        drop_oldest_of_tail(writer, stream);
    kept->pieces[kept->count] = (struct output_piece){offset, 0, file};
    return &kept->pieces[kept->count++];
}

/* Fills `target` with the bytes that the head has at its offset. */
static bool copy_from_head(const struct output_writer *writer, enum stream stream,
                           struct output_piece *target, int64_t size)
{
    AUTO_CLOSE int head = openat(writer->state, output_head(writer->key, stream).text,
                                 O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

    errno = head < 0 ? errno : ENODATA;
    while (head >= 0 && target->size < size) {
        ssize_t count = sendfile(target->file, head, &(off_t){piece_end(target)},
                                 (size_t)(size - target->size));

        if (count <= 0)
            break;
        target->size += count;
    }
    return target->size == size;
}

/* The largest copy that may be made. It needs its space before the original is shortened. */
static int64_t space_for_copy(const struct output_writer *writer)
{
    int64_t spare = space_for_big_output(space_measure(writer->state));

    return MIN(MAX(spare / 2, SMALL_OUTPUT_BYTES / 2), MOST_COPIED_BYTES);
}

/* The tail starts with a copy of the head's end, since the job may write little more. */
static bool begin_tail(struct output_writer *writer, enum stream stream)
{
    int64_t head = writer->streams[stream].kept.pieces[0].size;
    int64_t size = MIN(MIN(head, writer->limit) / 4, space_for_copy(writer));

    if (mkdirat(writer->state, output_tail(writer->key, stream).text, 0700) < 0)
        return false;
    writer->streams[stream].has_tail = true;
    struct output_piece *piece = add_piece(writer, stream, head - size);
    return piece && copy_from_head(writer, stream, piece, size);
}

static bool replace_head(const struct output_writer *writer, enum stream stream, int64_t size)
{
    AUTO_FREE char *draft = xformat("%s/head", output_tail(writer->key, stream).text);
    AUTO_CLOSE int file = openat(writer->state, draft, CREATING, 0600);

    return file >= 0 &&
           copy_from_head(writer, stream, &(struct output_piece){.file = file}, size) &&
           renameat(writer->state, draft, writer->state, output_head(writer->key, stream).text) ==
               0;
}

static bool truncate_head(const struct output_writer *writer, enum stream stream, int64_t size)
{
    AUTO_CLOSE int file = openat(writer->state, output_head(writer->key, stream).text,
                                 O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

    return file >= 0 && ftruncate(file, size) == 0;
}

/* Truncating inside a folio zeroes the rest of it, even where a reader has sent that to a pipe. So
 * a head is cut between folios, or replaced by a shorter copy. */
static bool cut_head(struct output_writer *writer, enum stream stream, int64_t size)
{
    bool is_small = size < FOLIO_BYTES;

    size = is_small ? MIN(size, space_for_copy(writer)) : size - size % FOLIO_BYTES;
    if (!(is_small ? replace_head : truncate_head)(writer, stream, size))
        return false;
    writer->streams[stream].kept.pieces[0].size = size;
    return true;
}

/* One step towards the limit. It takes from the bigger part of the bigger stream, but leaves the
 * tail a full piece. */
static bool shrink(struct output_writer *writer)
{
    enum stream stream = stream_bytes(writer, STREAM_STDERR) > stream_bytes(writer, STREAM_STDOUT);
    const struct kept_stream *kept = &writer->streams[stream].kept;
    int64_t head = kept->pieces[0].size, tail = stream_bytes(writer, stream) - head;
    int64_t piece = piece_bytes(writer), excess = attempt_bytes(writer) - writer->limit + 1;

    writer->error = writer->error ? writer->error : EFBIG;
    if (!writer->streams[stream].has_tail)
        return begin_tail(writer, stream);
    if (head > 0 && (head > tail || tail - kept->pieces[1].size < piece))
        return cut_head(writer, stream, MAX(head - MAX(piece, MIN(excess, head / 2)), 0));
    drop_oldest_of_tail(writer, stream);
    return true;
}

/* The piece that takes the stream's next byte, or NULL with errno. */
static struct output_piece *open_end(struct output_writer *writer, enum stream stream)
{
    struct kept_stream *kept = &writer->streams[stream].kept;
    struct output_piece *last = &kept->pieces[MAX(kept->count - 1, 0)];
    bool fits =
        writer->streams[stream].has_tail
            ? kept->count > 1 && piece_end(last) == kept->size && last->size < piece_bytes(writer)
            : kept->count > 0;

    return fits ? last : add_piece(writer, stream, kept->size);
}

/* Gives how many bytes it has dealt with, or -1 with errno. */
static int64_t append(struct output_writer *writer, enum stream stream, const char *data,
                      int64_t size)
{
    bool has_tail = writer->streams[stream].has_tail;
    int64_t kept = attempt_bytes(writer), full_tail = OUTPUT_TAIL_PIECES * piece_bytes(writer);

    if (has_tail && size > full_tail)
        return size - full_tail;
    struct output_piece *piece = open_end(writer, stream);
    if (!piece)
        return -1;
    size = MIN(size, MIN(writer->limit, writer->measure_at) - kept);
    size = has_tail ? MIN(size, piece_bytes(writer) - piece->size) : size;
    if (writer->job_limit < INT64_MAX)
        trim_earlier(writer, writer->job_limit - kept - size);
    ssize_t count = write(piece->file, data, (size_t)size);
    piece->size += MAX(count, 0);
    return count;
}

/* As append. It may only free space, and then gives 0. */
static int64_t step(struct output_writer *writer, enum stream stream, const char *data,
                    int64_t size)
{
    int64_t kept = attempt_bytes(writer);

    if (kept >= writer->limit)
        return shrink(writer) ? 0 : -1;
    if (kept >= writer->measure_at)
        return review_space(writer) ? 0 : -1;
    return append(writer, stream, data, size);
}

static void note_arrival(struct output_writer *writer, enum stream stream)
{
    const struct indexed_output output = {
        writer->state,
        writer->key,
        {&writer->streams[STREAM_STDOUT].kept, &writer->streams[STREAM_STDERR].kept},
        writer->limit};

    writer->measure_at -= index_note_arrival(&writer->index, &output, stream);
}

void output_writer_add(struct output_writer *writer, enum stream stream, const char *data,
                       int64_t size)
{
    struct kept_stream *kept = &writer->streams[stream].kept;

    if (!writer->has_failed)
        note_arrival(writer, stream);
    while (size > 0 && !writer->has_failed) {
        int64_t count = step(writer, stream, data, size);

        if (count < 0) {
            writer->error = errno;
            writer->has_failed = true;
            break;
        }
        kept->size += count;
        data += count;
        size -= count;
    }
    kept->size += size;
}
