#include "output/files.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

#define LISTING_TRIES 4

__attribute__((format(printf, 1, 2))) static struct output_path path_of(const char *format, ...)
{
    struct output_path path;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path.text, sizeof(path.text), format, arguments);
    va_end(arguments);
    return path;
}

struct output_path output_folder(int64_t job)
{
    return path_of(OUTPUT_FOLDER "/%" PRId64, job / OUTPUT_JOBS_PER_FOLDER);
}

static struct output_path attempt_path(struct output_key key, const char *ending)
{
    int64_t folder = key.job / OUTPUT_JOBS_PER_FOLDER;

    if (!key.stamp)
        return path_of(OUTPUT_FOLDER "/%" PRId64 "/%" PRId64 ".%" PRId32 ".%s", folder, key.job,
                       key.attempt, ending);
    return path_of(OUTPUT_FOLDER "/%" PRId64 "/%" PRId64 ".%" PRId32 ".%" PRId64 ".%s", folder,
                   key.job, key.attempt, key.stamp, ending);
}

struct output_path output_head(struct output_key key, enum stream stream)
{
    return attempt_path(key, stream == STREAM_STDOUT ? "out" : "err");
}

struct output_path output_index(struct output_key key)
{
    return attempt_path(key, "index");
}

struct output_path output_tail(struct output_key key, enum stream stream)
{
    return path_of("%s.tail", output_head(key, stream).text);
}

/* Puts it before the pieces that `kept` has. Fails with errno. */
static bool open_piece(int folder, const char *name, int64_t offset, struct kept_stream *kept)
{
    AUTO_CLOSE int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct stat status;

    kept->size = MAX(kept->size, offset);
    if (file < 0 || fstat(file, &status) < 0)
        return false;
    memmove(kept->pieces + 1, kept->pieces, (size_t)kept->count++ * sizeof(*kept->pieces));
    kept->pieces[0] = (struct output_piece){offset, status.st_size, descriptor_take(&file)};
    kept->size = MAX(kept->size, offset + status.st_size);
    return true;
}

static int is_piece(const struct dirent *entry)
{
    return entry->d_name[0] >= '0' && entry->d_name[0] <= '9';
}

/* The latest first: a piece is complete once the next exists, so no gap is seen where none is. */
static bool open_tail(int state, const char *path, struct kept_stream *kept)
{
    AUTO_CLOSE int tail = openat(state, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    AUTO_FREE struct dirent **entries = NULL;
    int count = tail < 0 ? -1 : scandirat(tail, ".", &entries, is_piece, versionsort);
    int error = count < 0 && errno != ENOENT ? errno : 0;

    while (count > 0) {
        AUTO_FREE struct dirent *entry = entries[--count];

        if (!error && kept->count < OUTPUT_TAIL_PIECES &&
            !open_piece(tail, entry->d_name, strtoll(entry->d_name, NULL, 10), kept))
            error = errno;
    }
    errno = error;
    return !error;
}

bool output_files_open(int state, struct output_key key, enum stream stream,
                       struct kept_stream *kept)
{
    /* A fast writer can replace the whole tail between listing and opening it. */
    for (int tries = 0; tries < LISTING_TRIES && kept->count == 0; tries++) {
        if (open_tail(state, output_tail(key, stream).text, kept))
            break;
        if (errno != ENOENT)
            return false;
    }
    return open_piece(state, output_head(key, stream).text, 0, kept) || errno == ENOENT;
}

int64_t output_files_bytes(const struct kept_stream *kept)
{
    int64_t bytes = 0, end = 0;

    for (const struct output_piece *piece = kept->pieces; piece < kept->pieces + kept->count;
         piece++) {
        bytes += MAX(piece_end(piece) - MAX(piece->offset, end), 0);
        end = MAX(end, piece_end(piece));
    }
    return bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion): the folders are three deep at most. */
void output_files_remove(int folder, const char *name)
{
    if (unlinkat(folder, name, 0) == 0 || errno != EISDIR)
        return;
    AUTO_CLOSE int inner = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    AUTO_BYTES struct bytes members = {0};

    folder_list(inner, ".", &members);
    STRINGS_FOREACH(member, &members)
        output_files_remove(inner, member);
    unlinkat(folder, name, AT_REMOVEDIR);
}
