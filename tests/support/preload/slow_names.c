/* A name service that knows the user alice and the group team, unless $SANDBOX/names.down exists.
 * Each look-up adds a line to $SANDBOX/names, and then waits while that file is locked.
 * With names.left alice is no longer in team, and with names.deleted she is gone. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define ALICE 61001
#define TEAM 60200

static bool has_file(const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", getenv("SANDBOX"), name);
    return access(path, F_OK) == 0;
}

static int pass_gate(const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/names", getenv("SANDBOX"));
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    dprintf(file, "%s\n", name);
    flock(file, LOCK_SH);
    close(file);
    return has_file("names.down") ? EIO : 0;
}

int getpwnam_r(const char *name, struct passwd *resultbuf, char *buffer, size_t buflen,
               struct passwd **result)
{
    int error = pass_gate(name);

    snprintf(buffer, buflen, "alice");
    *resultbuf = (struct passwd){.pw_name = buffer, .pw_uid = ALICE};
    *result = !error && strcmp(name, buffer) == 0 && !has_file("names.deleted") ? resultbuf : NULL;
    return error;
}

int getpwuid_r(uid_t uid, struct passwd *resultbuf, char *buffer, size_t buflen,
               struct passwd **result)
{
    return getpwnam_r(uid == ALICE ? "alice" : "someone", resultbuf, buffer, buflen, result);
}

int getgrouplist(const char *user, gid_t group, gid_t *groups, int *ngroups)
{
    (void)user;
    groups[0] = group;
    groups[1] = TEAM;
    return *ngroups = has_file("names.left") ? 1 : 2;
}

int getgrnam_r(const char *name, struct group *resultbuf, char *buffer, size_t buflen,
               struct group **result)
{
    static char *no_members[] = {NULL};
    int error = pass_gate(name);

    snprintf(buffer, buflen, "team");
    *resultbuf = (struct group){.gr_name = buffer, .gr_gid = TEAM, .gr_mem = no_members};
    *result = !error && strcmp(name, buffer) == 0 ? resultbuf : NULL;
    return error;
}
