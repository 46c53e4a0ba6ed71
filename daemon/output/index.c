#include "output/index.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "output/files.h"

#define MARK_BYTES ((int64_t)sizeof(struct output_mark))
#define LEAST_INDEX_BYTES (4 << 10)
#define MOST_INDEX_BYTES (16 << 20)
#define OUTPUT_BYTES_PER_INDEX_BYTE 16

static int64_t most_marks(const struct indexed_output *output)
{
    int64_t share = output->limit / OUTPUT_BYTES_PER_INDEX_BYTE;

    return MIN(MAX(share, LEAST_INDEX_BYTES), MOST_INDEX_BYTES) / MARK_BYTES;
}

static bool write_marks(int file, const struct output_mark *marks, int64_t count)
{
    return write(file, marks, (size_t)(count * MARK_BYTES)) == count * MARK_BYTES;
}

static bool begin_file(struct index_writer *writer, int state, const char *path,
                       const struct output_mark *marks, int64_t count)
{
    index_writer_close(writer);
    writer->file = openat(state, path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    writer->count = count;
    return writer->file > 0 && write_marks(writer->file, marks, count);
}

/* Whether any byte between this mark and the next is still kept. */
static bool has_kept_bytes(const struct indexed_output *output, const struct output_mark *mark)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct kept_stream *kept = output->kept[stream];

        for (int i = 0; i < kept->count; i++)
            if (MAX(kept->pieces[i].offset, mark[0].offsets[stream]) <
                MIN(piece_end(&kept->pieces[i]), mark[1].offsets[stream]))
                return true;
    }
    return false;
}

/* Leaves `most` marks at most, and gives their count. Those of dropped output go first, and then
 * every second one but for the latest. */
static int64_t thin_marks(const struct indexed_output *output, struct output_mark *marks,
                          int64_t count, int64_t most)
{
    int64_t left = 0;

    for (int64_t i = 0; i < count; i++)
        if (i == count - 1 || has_kept_bytes(output, &marks[i]))
            marks[left++] = marks[i];
    while (left > most) {
        count = left;
        left = 0;
        for (int64_t i = 0; i < count; i++)
            if (i % 2 == 0 || i >= count - most / 2)
                marks[left++] = marks[i];
    }
    return left;
}

/* A new file takes the place of the old, which readers may have open. */
static bool thin_file(struct index_writer *writer, const struct indexed_output *output)
{
    const struct output_path path = output_index(output->key);
    AUTO_FREE char *draft = xformat("%s.new", path.text);
    AUTO_BYTES struct bytes data = {0};

    if (!file_read_all(output->state, path.text, &data))
        return false;
    struct output_mark *marks = (void *)data.data;
    int64_t count =
        thin_marks(output, marks, (int64_t)data.size / MARK_BYTES, most_marks(output) * 3 / 4);

    if (begin_file(writer, output->state, draft, marks, count) &&
        renameat(output->state, draft, output->state, path.text) == 0)
        return true;
    unlinkat(output->state, draft, 0);
    return false;
}

static bool append(struct index_writer *writer, const struct indexed_output *output,
                   const struct output_mark *mark)
{
    const struct output_mark first = writer->latest;

    if (writer->file <= 0 &&
        !begin_file(writer, output->state, output_index(output->key).text, &first, 1))
        return false;
    return (writer->count < most_marks(output) || thin_file(writer, output)) &&
           write_marks(writer->file, mark, 1);
}

int64_t index_note_arrival(struct index_writer *writer, const struct indexed_output *output,
                           enum stream stream)
{
    const struct output_mark mark = {
        clock_wall_ms(),
        stream,
        {output->kept[STREAM_STDOUT]->size, output->kept[STREAM_STDERR]->size}};
    int64_t age_ms = mark.at_ms - writer->latest.at_ms;
    bool is_first = writer->count == 0;

    if (writer->has_failed || (!is_first && mark.stream == writer->latest.stream && age_ms >= 0 &&
                               age_ms < OUTPUT_MARK_STEP_MS))
        return 0;
    writer->has_failed = !is_first && !append(writer, output, &mark);
    writer->latest = mark;
    writer->count++;
    return is_first ? 0 : MARK_BYTES;
}

void index_writer_close(struct index_writer *writer)
{
    if (writer->file > 0)
        cleanup_close(&writer->file);
}

static void cut_stream(struct kept_stream *kept, int64_t size)
{
    kept->size = MIN(kept->size, size);
    for (struct output_piece *piece = kept->pieces; piece < kept->pieces + kept->count; piece++)
        piece->size = MAX(MIN(piece_end(piece), size) - piece->offset, 0);
}

void index_align_streams(int index, struct kept_stream kept[STREAM_COUNT])
{
    struct stat status;
    struct output_mark mark;

    if (fstat(index, &status) < 0)
        return;
    for (int64_t low = 0, high = status.st_size / MARK_BYTES; low < high;) {
        int64_t middle = (low + high) / 2;

        if (pread(index, &mark, sizeof(mark), middle * MARK_BYTES) != MARK_BYTES)
            return;
        if (mark.offsets[STREAM_STDOUT] <= kept[STREAM_STDOUT].size) {
            low = middle + 1;
        } else {
            cut_stream(&kept[STREAM_STDERR], mark.offsets[STREAM_STDERR]);
            high = middle;
        }
    }
}
