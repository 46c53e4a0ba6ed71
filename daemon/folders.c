#include "folders.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

/* Each is synced into the one above, so that a power cut cannot lose it. */
bool folders_make(const char *path, mode_t mode, struct bytes *made)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *parent = dirname(copy);

    if (access(path, F_OK) == 0 || errno != ENOENT)
        return true;
    if (!folders_make(parent, geteuid() == 0 ? 0755 : 0700, made))
        return false;
    if (mkdir(path, 0700) < 0)
        return errno == EEXIST;
    strings_add(made, path);
    AUTO_CLOSE int above = folder_open(AT_FDCWD, parent);
    return chmod(path, mode) == 0 && (above < 0 || fsync(above) == 0);
}

bool folders_refuse(struct problem *problem, const char *action, const char *path)
{
    return problem_set(problem,
                       errno == EACCES || errno == EPERM ? PROBLEM_FORBIDDEN : PROBLEM_UNAVAILABLE,
                       "cannot %s %s: %s", action, path, strerror(errno));
}
