#include "upgrade/readiness.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "model/space.h"
#include "store/database.h"

#define USER_VERSION_OFFSET 60 /* https://sqlite.org/fileformat.html#the_database_header */

/* A migration rebuilds a few indexes, which go through the log. */
static bool check_free_space(int file, const char *folder_path, struct problem *problem)
{
    struct space space = space_measure(file);
    struct stat status = {0};

    fstat(file, &status);
    int64_t needed = status.st_size / 4 + (256 << 10);
    return space.free >= needed ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "upgrading %s/" DATABASE_NAME " needs %" PRId64 " kB of free space, and "
                       "there are %" PRId64 " kB",
                       folder_path, needed / 1000, space.free / 1000);
}

bool readiness_check(int folder, const char *folder_path, int64_t format, struct problem *problem)
{
    AUTO_CLOSE int file = openat(folder, DATABASE_NAME, O_RDWR | O_CLOEXEC);
    uint32_t in_header = 0;

    /* From format 2 on, a daemon writes a deleted database out again before it hands over. */
    if (file < 0 && errno == ENOENT &&
        (format > 1 || faccessat(folder, DATABASE_LOG_NAME, F_OK, 0) < 0))
        return true;
    if (file < 0 || pread(file, &in_header, sizeof(in_header), USER_VERSION_OFFSET) < 0)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "cannot use %s/" DATABASE_NAME ": %m",
                           folder_path);
    format = format > be32toh(in_header) ? format : be32toh(in_header);
    if (format > DATABASE_FORMAT)
        return problem_set(problem, PROBLEM_INVALID,
                           "%s/" DATABASE_NAME " has format version %" PRId64 ", from a newer "
                           "execgroupd; this one reads up to %d",
                           folder_path, format, DATABASE_FORMAT);
    return format == DATABASE_FORMAT || check_free_space(file, folder_path, problem);
}
