#include "ctl/submit/stored_input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/limits.h"
#include "common/memory.h"
#include "ctl/client/field.h"
#include "ctl/view/message.h"

#define BLOCK_BYTES (128 << 10)

static int gathered = -1;
static int64_t gathered_bytes;
static json_t *places;  /* by path */
static json_t *digests; /* by file and part, as many jobs may share one */
static bool standard_is_reserved;

static bool check_size(const char *name, int64_t size, int64_t start, struct problem *problem)
{
    if (size > LIMIT_INPUT_BYTES)
        return problem_set(problem, PROBLEM_INVALID,
                           "%s is over %d MiB, the most that is stored with a job; have the job "
                           "open the file, or use 'execctl run <FILE'",
                           name, LIMIT_INPUT_BYTES >> 20);
    return start + size <= LIMIT_SUBMISSION_INPUT_BYTES ||
           problem_set(problem, PROBLEM_INVALID,
                       "with %s the inputs of this submission are over %d MiB", name,
                       LIMIT_SUBMISSION_INPUT_BYTES >> 20);
}

static void append(const char *data, size_t size)
{
    while (size > 0) {
        ssize_t count = write(gathered, data, size);

        if (count < 0)
            fail(EX_OSERR, "cannot hold the input in memory: %s", strerror(errno));
        data += count;
        size -= (size_t)count;
        gathered_bytes += count;
    }
}

static void begin(void)
{
    if (gathered >= 0)
        return;
    gathered = descriptor_past_standard(memfd_create("stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (gathered < 0)
        fail(EX_OSERR, "cannot hold the input in memory: %s", strerror(errno));
    places = json_object();
}

static bool refuse_unreadable(const char *name, struct problem *problem)
{
    return problem_set(problem, PROBLEM_INVALID, "cannot read %s: %s", name, strerror(errno));
}

/* Up to the end of the file, or to `most` bytes. */
static bool copy_in(json_t *job, int file, const char *name, int64_t most, struct problem *problem)
{
    static char block[BLOCK_BYTES];
    int64_t start = gathered_bytes, size = 0;

    for (ssize_t count; (count = read(file, block, (size_t)MIN(most - size, BLOCK_BYTES)));) {
        if (count < 0)
            return refuse_unreadable(name, problem);
        size += count;
        if (!check_size(name, size, start, problem))
            return false;
        append(block, (size_t)count);
    }
    json_object_set_new(
        job, "stdin",
        json_pack("{s:I,s:I}", "offset", (json_int_t)start, "size", (json_int_t)size));
    return true;
}

static bool copy_path(json_t *job, const char *path, struct problem *problem)
{
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    struct stat status;

    if (is_standard && standard_is_reserved)
        return problem_set(problem, PROBLEM_INVALID,
                           "standard input cannot hold both the jobs and their input");
    AUTO_CLOSE int file = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                      : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file < 0 || fstat(file, &status) < 0)
        return refuse_unreadable(name, problem);
    int64_t known = S_ISREG(status.st_mode) ? status.st_size - lseek(file, 0, SEEK_CUR) : 0;

    return check_size(name, known, gathered_bytes, problem) &&
           copy_in(job, file, name, INT64_MAX, problem);
}

bool stored_input_gather(json_t *job, struct problem *problem)
{
    AUTO_FREE char *path = xstrdup(json_string_value(json_object_get(job, "stdin")));

    if (!path)
        return true;
    begin();
    if (field_given(places, path))
        return json_object_set(job, "stdin", json_object_get(places, path)) == 0;
    return copy_path(job, path, problem) &&
           json_object_set_nocheck(places, path, json_object_get(job, "stdin")) == 0;
}

void stored_input_demand(json_t *job)
{
    struct problem problem;

    if (!stored_input_gather(job, &problem))
        fail(EX_DATAERR, "--stdin: %s", problem.message);
}

bool stored_input_gather_part(json_t *job, int file, int64_t offset, int64_t size,
                              struct problem *problem)
{
    begin();
    lseek(file, offset, SEEK_SET);
    return copy_in(job, file, "the stored input", size, problem) &&
           (field_number(json_object_get(job, "stdin"), "size") == size ||
            problem_set(problem, PROBLEM_INVALID, "the stored input has lost its end"));
}

static json_t *read_digest(int file, int64_t offset, int64_t size)
{
    static char block[BLOCK_BYTES];
    uint64_t hash = 0;
    int64_t done = 0;

    for (ssize_t count;
         (count = pread(file, block, (size_t)MIN(size - done, BLOCK_BYTES), offset + done));
         done += count) {
        if (count < 0)
            fail(EX_IOERR, "cannot read an input to compare it: %s", strerror(errno));
        hash = hash * 31 + hash_bytes(block, (size_t)count);
    }
    return json_sprintf("%jd %jx", (intmax_t)done, (uintmax_t)hash);
}

json_t *stored_input_digest_part(int file, int64_t offset, int64_t size)
{
    struct stat status = {0};

    fstat(file, &status);
    AUTO_FREE char *key = xformat("%ju %ju %jd %jd", (uintmax_t)status.st_dev,
                                  (uintmax_t)status.st_ino, (intmax_t)offset, (intmax_t)size);

    if (!digests)
        digests = json_object();
    if (!field_given(digests, key))
        json_object_set_new(digests, key, read_digest(file, offset, size));
    return json_incref(json_object_get(digests, key));
}

/* A regular file is read in place, so that the input of a job that is left out is not sent. */
json_t *stored_input_digest(json_t *job)
{
    const char *path = json_string_value(json_object_get(job, "stdin"));
    struct stat status;
    bool is_regular =
        path && strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    AUTO_CLOSE int file = is_regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (file >= 0)
        return stored_input_digest_part(file, 0, LIMIT_INPUT_BYTES + 1);
    stored_input_demand(job);
    const json_t *place = json_object_get(job, "stdin");

    return stored_input_digest_part(gathered, field_number(place, "offset"),
                                    field_number(place, "size"));
}

void stored_input_reserve_standard(void)
{
    standard_is_reserved = true;
}

int stored_input_seal(void)
{
    if (gathered >= 0)
        fcntl(gathered, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK);
    return gathered;
}
