#include "host_mark.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/memory.h"
#include "log/log.h"

#define MARK_PATH "%s/host"
#define UNKNOWN "-"

/* The file has one of these on each line. */
struct host {
    char name[HOST_NAME_MAX + 1];
    char machine[33];
    char boot[BOOT_ID_SIZE];
    char device[21]; /* of the state folder */
};

static void read_start(const char *path, char *text, size_t size)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t count = file < 0 ? 0 : read(file, text, size - 1);

    text[count > 0 ? count : 0] = '\0';
}

/* Makes it one line that is not empty. */
static void tidy_field(char *field)
{
    field[strcspn(field, "\n")] = '\0';
    if (!*field)
        memcpy(field, UNKNOWN, sizeof(UNKNOWN));
}

static struct host this_host(const char *folder)
{
    struct host host = {0};
    struct stat status = {0};

    gethostname(host.name, sizeof(host.name));
    read_start("/etc/machine-id", host.machine, sizeof(host.machine));
    clock_boot_id(host.boot);
    stat(folder, &status);
    snprintf(host.device, sizeof(host.device), "%ju", (uintmax_t)status.st_dev);
    tidy_field(host.name);
    tidy_field(host.machine);
    tidy_field(host.boot);
    return host;
}

/* A mark that a crash cut short counts as none, as no job starts before it is whole. */
static bool read_mark(const char *folder, struct host *host)
{
    AUTO_FREE char *path = xformat(MARK_PATH, folder);
    char text[256];

    read_start(path, text, sizeof(text));
    return sscanf(text, "%64[^\n]\n%32[^\n]\n%36[^\n]\n%20[0-9]", host->name, host->machine,
                  host->boot, host->device) == 4;
}

/* Clones of one image share a machine id, so the name counts too. It may change within one boot and
 * mount, where the folder's lock has already shown that the last daemon is gone. */
static bool is_same(const struct host *one, const struct host *other)
{
    bool is_same_mount = strcmp(one->boot, other->boot) == 0 && strcmp(one->boot, UNKNOWN) != 0 &&
                         strcmp(one->device, other->device) == 0;

    return strcmp(one->machine, other->machine) == 0 &&
           (strcmp(one->name, other->name) == 0 || is_same_mount);
}

bool host_mark_check(const char *folder, struct problem *problem)
{
    struct host own = this_host(folder), marked;

    return !read_mark(folder, &marked) || is_same(&marked, &own) ||
           problem_set(problem, PROBLEM_UNAVAILABLE,
                       "another host, '%s', has the state folder %s open; shut its daemon down, or "
                       "use another --state-dir here. If neither that daemon nor its jobs are "
                       "running, take the state over with 'rm " MARK_PATH "'",
                       marked.name, folder, folder);
}

static bool write_mark(int file, const char *folder)
{
    struct host own = this_host(folder);

    return dprintf(file, "%s\n%s\n%s\n%s\n", own.name, own.machine, own.boot, own.device) > 0 &&
           ftruncate(file, lseek(file, 0, SEEK_CUR)) == 0 && fsync(file) == 0 &&
           folder_sync(AT_FDCWD, folder);
}

bool host_mark_take(const char *folder, bool *is_new, struct problem *problem)
{
    AUTO_FREE char *path = xformat(MARK_PATH, folder);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    *is_new = file >= 0;
    if (!*is_new && !host_mark_check(folder, problem))
        return false;
    if (!*is_new)
        file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    /* On a full disk the daemon must still start, for prune. */
    if (file < 0 || !write_mark(file, folder))
        log_message(LOG_WARNING, "cannot name this host in %s: %s", path, strerror(errno));
    return true;
}

void host_mark_remove(const char *folder)
{
    AUTO_FREE char *path = xformat(MARK_PATH, folder);
    struct problem unused;

    if (host_mark_check(folder, &unused))
        unlink(path);
}
