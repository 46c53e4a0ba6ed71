#include "api/input_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/background.h"
#include "api/input.h"
#include "common/files.h"
#include "common/limits.h"
#include "common/wire.h"
#include "model/space.h"

/* Each is on disk before the next is written, or the store's next sync would wait for them all. */
#define STEP_BYTES (1 << 20)
#define SEALS (F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK)

struct input_file {
    struct background_task task;
    struct background *background;
    struct call *call; /* NULL once it is closed */
    void (*then)(struct call *call);
    int state, sealed;
    int64_t number, sealed_bytes;
    struct bytes text;
    int error;
    bool is_at_work; /* a thread has it */
    bool is_deleted;
    atomic_bool is_unwanted;
};

/* Only a file in memory takes seals, so reading it cannot block. */
void input_contents_take_sealed(struct input_contents *contents, struct call *call)
{
    struct input *input = call->connection->next_input;
    int seals = input ? fcntl(input->source.descriptor, F_GET_SEALS) : -1;
    struct stat status;

    if (seals < 0 || (seals & SEALS) != SEALS || fstat(input->source.descriptor, &status) < 0)
        return;
    call->connection->next_input = NULL;
    contents->sealed = input;
    contents->sealed_bytes = status.st_size;
}

static bool read_part(const struct input_contents *contents, json_t *value,
                      struct stored_input *part, struct problem *problem)
{
    json_int_t offset, size;

    if (json_unpack(value, "{s:I,s:I!}", "offset", &offset, "size", &size) < 0)
        return problem_set(problem, PROBLEM_INVALID,
                           "stdin must be bytes, or an offset and a size");
    if (!contents->sealed)
        return problem_set(problem, PROBLEM_INVALID,
                           "stdin names a part of a sealed file, but none came with the call, or "
                           "the daemon has too many open files to take it");
    *part = (struct stored_input){.offset = offset, .size = size};
    return (offset >= 0 && size >= 0 && size <= contents->sealed_bytes - offset) ||
           problem_set(problem, PROBLEM_INVALID, "stdin names a part outside of its file");
}

bool input_contents_place(struct input_contents *contents, json_t *job, struct problem *problem)
{
    json_t *value = json_object_get(job, "stdin");
    int64_t end = contents->sealed_bytes + (int64_t)contents->text.size;
    struct stored_input part = {.offset = end};

    if (!value || json_is_null(value))
        return true;
    if (contents->sealed_bytes > LIMIT_SUBMISSION_INPUT_BYTES || end > LIMIT_SUBMISSION_INPUT_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "a submission's inputs are over %d MiB",
                           LIMIT_SUBMISSION_INPUT_BYTES >> 20);
    if (wire_to_bytes(value, &contents->text))
        part.size = contents->sealed_bytes + (int64_t)contents->text.size - end;
    else if (!read_part(contents, value, &part, problem))
        return false;
    if (part.size > LIMIT_INPUT_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "a job's stdin is over %d MiB",
                           LIMIT_INPUT_BYTES >> 20);
    contents->is_used = true;
    json_object_set_new(job, "stdin", json_sprintf(STORED_INPUT_PART, part.offset, part.size));
    return true;
}

void input_contents_free(struct input_contents *contents)
{
    input_free(contents->sealed);
    bytes_free(&contents->text);
}

static ssize_t write_step(const struct input_file *file, int target, off_t at)
{
    if (at < file->sealed_bytes)
        return sendfile(target, file->sealed, &at, STEP_BYTES);
    size_t done = (size_t)(at - file->sealed_bytes);

    return write(target, file->text.data + done, MIN(file->text.size - done, STEP_BYTES));
}

static bool fill(const struct input_file *file, int target)
{
    int64_t size = file->sealed_bytes + (int64_t)file->text.size;

    for (int64_t at = 0, count; at < size; at += count) {
        bool has_room = space_for_submissions(space_measure(target)) > size - at;

        errno = has_room ? ECANCELED : ENOSPC;
        if (!has_room || file->is_unwanted || (count = write_step(file, target, at)) <= 0 ||
            (at + count < size && fdatasync(target) < 0))
            return false;
    }
    return fsync(target) == 0;
}

static bool create(const struct input_file *file)
{
    if (mkdirat(file->state, STORED_INPUT_FOLDER, 0700) < 0 && errno != EEXIST)
        return false;
    AUTO_CLOSE int target = openat(file->state, stored_input_path(file->number).text,
                                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return target >= 0 && fill(file, target) && folder_sync(file->state, STORED_INPUT_FOLDER) &&
           folder_sync(file->state, ".");
}

static struct input_file *file_of(struct background_task *task)
{
    return CONTAINER_OF(task, struct input_file, task);
}

static void work(struct background_task *task)
{
    struct input_file *file = file_of(task);

    if (!file->is_unwanted && !create(file))
        file->error = errno;
    file->is_deleted = file->is_unwanted || file->error;
    if (file->is_deleted)
        unlinkat(file->state, stored_input_path(file->number).text, 0);
    cleanup_close(&file->sealed);
    bytes_free(&file->text);
}

static void destroy(struct input_file *file)
{
    cleanup_close(&file->state);
    free(file);
}

/* A file whose call is still open belongs to that. */
static void free_task(struct background_task *task)
{
    struct input_file *file = file_of(task);

    file->is_at_work = false;
    if (file->call)
        return;
    if (!file->is_deleted && file->is_unwanted)
        unlinkat(file->state, stored_input_path(file->number).text, 0);
    destroy(file);
}

/* A daemon that is closing leaves the call unanswered, for its client to repeat. */
static void done(struct background_task *task)
{
    struct input_file *file = file_of(task);

    if (!file->call || file->call->server->is_closing)
        return;
    if (file->error)
        call_refuse(file->call, PROBLEM_UNAVAILABLE,
                    "cannot store the input in the state folder: %s", strerror(file->error));
    else
        file->then(file->call);
}

static void set_to_work(struct input_file *file)
{
    file->is_at_work = true;
    background_run(file->background, &file->task);
}

struct input_file *input_file_write(struct input_contents *contents, struct call *call,
                                    void (*then)(struct call *call))
{
    struct input_file *file = xalloc(sizeof(*file));
    uint64_t random = 0;

    (void)!getrandom(&random, sizeof(random), 0);
    *file = (struct input_file){
        .task = {.work = work, .done = done, .free = free_task},
        .background = call->server->options.background,
        .call = call,
        .then = then,
        .state = folder_open(call->server->options.state_folder, "."),
        .sealed =
            contents->sealed ? fcntl(contents->sealed->source.descriptor, F_DUPFD_CLOEXEC, 0) : -1,
        .number = (int64_t)(random >> 1 | 1),
        .sealed_bytes = contents->sealed_bytes,
        .text = contents->text,
    };
    contents->text = (struct bytes){0};
    set_to_work(file);
    return file;
}

int64_t input_file_number(const struct input_file *file)
{
    return file->number;
}

void input_file_close(struct input_file *file, bool is_kept)
{
    if (!file)
        return;
    file->call = NULL;
    file->is_unwanted = !is_kept;
    if (!file->is_at_work && is_kept)
        destroy(file);
    else if (!file->is_at_work)
        set_to_work(file);
}
