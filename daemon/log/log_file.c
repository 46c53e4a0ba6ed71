#include "log/log_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "common/memory.h"

/* A file of this size takes the place of the one before it, with ".1" added to its name. */
#define ROTATE_BYTES (1 << 20)

static char path[PATH_MAX];
static int file = -1;

static void reopen(void)
{
    cleanup_close(&file);
    file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

void log_file_open(const char *state_path)
{
    snprintf(path, sizeof(path), "%s/daemon.log", state_path);
}

void log_file_close(void)
{
    *path = '\0';
    cleanup_close(&file);
}

const char *log_file_path(void)
{
    return *path ? path : NULL;
}

/* Someone may have deleted the file or moved it away. */
static void reopen_or_rotate(void)
{
    struct stat named, held;

    if (stat(path, &named) < 0 || fstat(file, &held) < 0 || named.st_ino != held.st_ino)
        reopen();
    if (fstat(file, &held) == 0 && held.st_size >= ROTATE_BYTES) {
        AUTO_FREE char *older = xformat("%s.1", path);

        rename(path, older);
        reopen();
    }
}

void log_file_add(const char *line)
{
    struct tm local;
    char now[32] = "";

    if (!*path)
        return;
    reopen_or_rotate();
    if (localtime_r(&(time_t){time(NULL)}, &local))
        strftime(now, sizeof(now), "%FT%T%z", &local);
    dprintf(file, "%s %s\n", now, line);
}
