#include "premises.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/names.h"
#include "api/render.h"
#include "common/paths.h"
#include "common/wire.h"
#include "core/log.h"

#define PATIENCE_MS 500
#define PATIENCE_STEP_MS 5

/* A daemon that has just been killed takes a moment to let go, and nothing announces that. */
static bool comes_free(bool (*is_taken)(const void *subject), const void *subject)
{
    for (int waited_ms = 0; is_taken(subject); waited_ms += PATIENCE_STEP_MS) {
        if (waited_ms >= PATIENCE_MS)
            return false;
        usleep(PATIENCE_STEP_MS * 1000);
    }
    return true;
}

/* Both leave errno at 0 if they could tell. */
static bool is_locked(const void *folder)
{
    errno = 0;
    return flock(*(const int *)folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

static bool is_served(const void *address)
{
    AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (probe >= 0 && (connect(probe, address, sizeof(struct sockaddr_un)) == 0 || errno == EAGAIN))
        return true;
    errno = errno == ECONNREFUSED || errno == ENOENT ? 0 : errno;
    return false;
}

static bool refuse(struct problem *problem, const char *action, const char *path)
{
    return problem_set(problem,
                       errno == EACCES || errno == EPERM ? PROBLEM_FORBIDDEN : PROBLEM_UNAVAILABLE,
                       "cannot %s %s: %s", action, path, strerror(errno));
}

/* With its parents. Each is synced into the one above, so that a power cut cannot lose it. */
static bool make_folder(struct premises *premises, const char *path, mode_t mode)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *parent = dirname(copy);

    if (access(path, F_OK) == 0 || errno != ENOENT)
        return true;
    if (!make_folder(premises, parent, geteuid() == 0 ? 0755 : 0700))
        return false;
    if (mkdir(path, 0700) < 0)
        return errno == EEXIST;
    strings_add(&premises->made_folders, path);
    AUTO_CLOSE int above = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return chmod(path, mode) == 0 && (above < 0 || fsync(above) == 0);
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;

    while (folder && (entry = readdir(folder)) &&
           (strspn(entry->d_name, ".") == strlen(entry->d_name) ||
            strcmp(entry->d_name, "lost+found") == 0))
        ;
    bool found = entry != NULL;
    return folder && closedir(folder) == 0 && !found;
}

/* A folder that is in use keeps its mode, as it may not be ours alone; every file is private. */
static bool secure_state(const struct premises *premises, struct problem *problem)
{
    const char *path = premises->state_path;
    size_t length = strlen(path);
    bool holds_socket =
        strncmp(premises->socket_path, path, length) == 0 && premises->socket_path[length] == '/';
    struct stat status;

    if (fstat(premises->state, &status) < 0)
        return refuse(problem, "examine", path);
    if (status.st_uid != geteuid())
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "the state folder %s belongs to another user", path);
    if (is_empty(path))
        return fchmod(premises->state, holds_socket && geteuid() == 0 ? 0711 : 0700) == 0 ||
               refuse(problem, "protect", path);
    bool is_shared =
        status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid != getegid());
    return !is_shared ||
           problem_set(problem, PROBLEM_FORBIDDEN,
                       "others may write to the state folder %s; give the daemon one of its own",
                       path);
}

static bool take_state(struct premises *premises, struct problem *problem)
{
    const char *path = premises->state_path;

    if (!make_folder(premises, path, 0700))
        return refuse(problem, "create the state folder", path);
    premises->state = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (premises->state < 0)
        return refuse(problem, "open the state folder", path);
    if (comes_free(is_locked, &premises->state))
        return errno ? refuse(problem, "lock the state folder", path)
                     : secure_state(premises, problem);
    bytes_free(&premises->made_folders); /* they are the winner's now */
    return problem_set(problem, PROBLEM_UNAVAILABLE,
                       "another execgroupd is already running on the state folder %s", path);
}

static bool clear_stale_socket(const struct sockaddr_un *address, struct problem *problem)
{
    const char *path = address->sun_path;
    struct stat status;

    if (lstat(path, &status) < 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "%s exists and is not a socket", path);
    if (!comes_free(is_served, address))
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "another daemon is already running on the socket %s", path);
    return (!errno && (unlink(path) == 0 || errno == ENOENT)) || refuse(problem, "replace", path);
}

static bool take_socket(struct premises *premises, struct problem *problem)
{
    const char *path = premises->socket_path;
    AUTO_FREE char *copy = xstrdup(path);
    struct sockaddr_un address;

    if (!make_folder(premises, dirname(copy), geteuid() == 0 ? 0755 : 0700))
        return refuse(problem, "create the folder of the socket", path);
    if (!path_socket_address(path, &address, problem) || !clear_stale_socket(&address, problem))
        return false;
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (const void *)&address, sizeof(address)) < 0)
        return refuse(problem, "create the socket", path);
    premises->listener = descriptor_take(&listener);
    return listen(premises->listener, SOMAXCONN) == 0 || refuse(problem, "listen on", path);
}

bool premises_take(struct premises *premises, struct problem *problem)
{
    return (premises->state >= 0 || take_state(premises, problem)) &&
           (premises->listener >= 0 || take_socket(premises, problem));
}

bool premises_admit(const struct premises *premises, const struct daemon_settings *settings,
                    struct problem *problem)
{
    const char *path = premises->socket_path;
    bool is_shared = geteuid() == 0 && settings->socket_group.size > 0;
    struct names *names = NULL;
    uint32_t gid = getegid();
    bool is_known =
        !is_shared || names_resolve_group(&names, settings->socket_group.data, &gid, problem);

    names_forget(&names);
    return is_known &&
           ((lchown(path, (uid_t)-1, gid) == 0 &&
             fchmodat(AT_FDCWD, path, is_shared ? 0660 : 0600, AT_SYMLINK_NOFOLLOW) == 0) ||
            refuse(problem, "set the permissions of", path));
}

void premises_withdraw_outcome(const struct premises *premises)
{
    AUTO_FREE char *path = path_outcome(premises->socket_path);

    unlink(path);
}

static void release(struct premises *premises)
{
    if (premises->listener >= 0)
        unlink(premises->socket_path);
    cleanup_close(&premises->listener);
    cleanup_close(&premises->state);
}

void premises_give_back(struct premises *premises)
{
    const struct bytes *made = &premises->made_folders;

    release(premises);
    for (size_t passes = strings_count(made); passes > 0; passes--)
        STRINGS_FOREACH(folder, made)
            rmdir(folder);
    bytes_free(&premises->made_folders);
}

static json_t *render_record(const struct scheduler *scheduler)
{
    json_t *groups = json_object();

    GROUPS_FOREACH(group, scheduler)
        if (!group->removed)
            render_set(groups, group->name, render_outcome(shutdown_outcome(scheduler, group)));
    return json_pack("{s:o,s:o}", "outcome", render_outcome(shutdown_outcome(scheduler, NULL)),
                     "groups", groups);
}

void premises_record_outcome(struct premises *premises, const struct scheduler *scheduler)
{
    AUTO_FREE char *path = path_outcome(premises->socket_path);
    AUTO_FREE char *draft = xformat("%s.XXXXXX", path);
    json_auto_t *record = render_record(scheduler);
    AUTO_CLOSE int file = mkostemp(draft, O_CLOEXEC);
    struct stat socket = {.st_mode = 0600, .st_gid = getegid()};

    /* Whoever could connect may read it. They wait for this lock, which goes last. */
    lstat(premises->socket_path, &socket);
    if (file < 0 || flock(file, LOCK_EX) < 0 || json_dumpfd(record, file, JSON_COMPACT) < 0 ||
        fchown(file, (uid_t)-1, socket.st_gid) < 0 || fchmod(file, socket.st_mode & 0640) < 0 ||
        rename(draft, path) < 0) {
        log_message(LOG_WARNING, "cannot leave the outcome in %s: %s", path, strerror(errno));
        unlink(draft);
    }
    premises->outcome = descriptor_take(&file);
}

void premises_leave(struct premises *premises)
{
    release(premises);
    cleanup_close(&premises->outcome);
    bytes_free(&premises->made_folders);
}
