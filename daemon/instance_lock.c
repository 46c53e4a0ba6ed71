#include "instance_lock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/render.h"
#include "common/files.h"
#include "common/paths.h"
#include "folders.h"
#include "host_mark.h"
#include "log/log.h"

#define RETRY_MS 500
#define RETRY_STEP_MS 5

/* A daemon that has just been killed takes a moment to let go, and nothing announces that. */
static bool comes_free(bool (*is_taken)(const void *subject), const void *subject)
{
    for (int waited_ms = 0; is_taken(subject); waited_ms += RETRY_STEP_MS) {
        if (waited_ms >= RETRY_MS)
            return false;
        usleep(RETRY_STEP_MS * 1000);
    }
    return true;
}

/* Leaves errno at 0 if it could tell. */
static bool is_locked(const void *folder)
{
    errno = 0;
    return flock(*(const int *)folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

static bool is_served(const void *path)
{
    return listener_probe(path) == LISTENER_TAKEN;
}

static bool is_empty(const char *path)
{
    AUTO_BYTES struct bytes names = {0};

    return folder_list(AT_FDCWD, path, &names) &&
           (names.size == 0 ||
            (strings_count(&names) == 1 && strcmp(names.data, "lost+found") == 0));
}

static bool is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '/' || folder[length - 1] == '/');
}

/* A folder that is in use keeps its mode, as it may not be ours alone; every file is private. */
static bool secure_state(const struct instance_lock *lock, struct problem *problem)
{
    const char *path = lock->state_path;
    bool holds_socket = is_below(lock->listeners[LISTENER_MAIN].path, path);
    struct stat status;

    if (fstat(lock->state, &status) < 0)
        return folders_refuse(problem, "examine", path);
    if (status.st_uid != geteuid())
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "the state folder %s belongs to another user", path);
    if (is_empty(path))
        return fchmod(lock->state, holds_socket && geteuid() == 0 ? 0711 : 0700) == 0 ||
               folders_refuse(problem, "protect", path);
    bool is_shared =
        status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid != getegid());
    return !is_shared ||
           problem_set(problem, PROBLEM_FORBIDDEN,
                       "others may write to the state folder %s; give the daemon one of its own",
                       path);
}

static bool take_state(struct instance_lock *lock, struct problem *problem)
{
    const char *path = lock->state_path;

    if (!folders_make(path, 0700, &lock->made_folders))
        return folders_refuse(problem, "create the state folder", path);
    lock->state = folder_open(AT_FDCWD, path);
    if (lock->state < 0)
        return folders_refuse(problem, "open the state folder", path);
    if (comes_free(is_locked, &lock->state))
        return errno ? folders_refuse(problem, "lock the state folder", path)
                     : secure_state(lock, problem);
    bytes_free(&lock->made_folders); /* they belong to the other daemon now */
    return problem_set(problem, PROBLEM_UNAVAILABLE,
                       "another execgroupd is already running on the state folder %s", path);
}

static bool take_socket(struct instance_lock *lock, struct problem *problem)
{
    struct listener *listener = &lock->listeners[LISTENER_MAIN];

    comes_free(is_served, listener->path);
    listener->socket = listener_bind(listener->path, &lock->made_folders, problem);
    return listener->socket >= 0;
}

/* A user cannot make their runtime folder again once it has gone with their last login. */
static bool is_lost_at_logout(const char *path)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    AUTO_FREE char *usual = xformat("/run/user/%u", geteuid());

    return geteuid() != 0 &&
           (is_below(path, usual) || (runtime && *runtime == '/' && is_below(path, runtime)));
}

static void take_lasting_socket(struct instance_lock *lock)
{
    AUTO_FREE char *path = xformat("%s/control", lock->state_path);
    struct problem problem = {0};
    int socket = lock->listeners[LISTENER_LASTING].socket;

    if (socket < 0)
        socket = listener_bind(path, &lock->made_folders, &problem);
    if (socket >= 0)
        lock->listeners[LISTENER_LASTING] = (struct listener){xstrdup(path), socket};
    else
        log_message(LOG_WARNING, "there will be no socket after logout: %s", problem.message);
}

void instance_lock_init(struct instance_lock *lock, const struct arguments *arguments,
                        struct kept_descriptors kept)
{
    *lock = (struct instance_lock){
        .state_path = arguments->state,
        .state = kept.state,
        .listeners = {{arguments->socket, kept.listener}, {NULL, kept.lasting_listener}},
        .outcome = -1,
    };
}

struct kept_descriptors instance_lock_descriptors(const struct instance_lock *lock)
{
    return (struct kept_descriptors){lock->state, lock->listeners[LISTENER_MAIN].socket,
                                     lock->listeners[LISTENER_LASTING].socket};
}

bool instance_lock_take(struct instance_lock *lock, struct problem *problem)
{
    const struct listener *main = &lock->listeners[LISTENER_MAIN];

    if ((lock->state < 0 && !take_state(lock, problem)) ||
        !host_mark_take(lock->state_path, &lock->made_host_mark, problem) ||
        (main->socket < 0 && !take_socket(lock, problem)))
        return false;
    if (is_lost_at_logout(main->path) && !is_lost_at_logout(lock->state_path) &&
        !is_below(main->path, lock->state_path))
        take_lasting_socket(lock);
    return true;
}

const char *instance_lock_socket_for_jobs(const struct instance_lock *lock)
{
    const char *lasting = lock->listeners[LISTENER_LASTING].path;

    return lasting ? lasting : lock->listeners[LISTENER_MAIN].path;
}

static bool protect_socket(const struct instance_lock *lock, const char *path,
                           struct problem *problem)
{
    return (lchown(path, (uid_t)-1, lock->socket_gid) == 0 &&
            fchmodat(AT_FDCWD, path, lock->socket_mode, AT_SYMLINK_NOFOLLOW) == 0) ||
           folders_refuse(problem, "set the permissions of", path);
}

bool instance_lock_set_socket_access(struct instance_lock *lock,
                                     const struct daemon_settings *settings,
                                     struct user_names **names, struct problem *problem)
{
    bool is_shared = geteuid() == 0 && settings->socket_group.size > 0;
    uint32_t gid = getegid();

    if (is_shared && !user_names_resolve_group(names, settings->socket_group.data, &gid, problem))
        return false;
    lock->socket_gid = gid;
    lock->socket_mode = is_shared ? 0660 : 0600;
    LISTENERS_FOREACH(listener, lock)
        if (listener_probe(listener->path) == LISTENER_OURS &&
            !protect_socket(lock, listener->path, problem))
            return false;
    return true;
}

static void remove_outcome(const char *socket_path)
{
    AUTO_FREE char *path = path_outcome(socket_path);

    unlink(path);
}

void instance_lock_remove_outcome(struct instance_lock *lock)
{
    LISTENERS_FOREACH(listener, lock)
        remove_outcome(listener->path);
}

int instance_lock_bind_again(struct instance_lock *lock, const char *path, struct problem *problem)
{
    AUTO_BYTES struct bytes made_folders = {0};
    AUTO_CLOSE int socket = listener_bind(path, &made_folders, problem);

    if (socket < 0)
        return -1;
    remove_outcome(path);
    protect_socket(lock, path, problem);
    return descriptor_take(&socket);
}

static void release(struct instance_lock *lock)
{
    LISTENERS_FOREACH(listener, lock)
        listener_close(listener);
    free(lock->listeners[LISTENER_LASTING].path);
    lock->listeners[LISTENER_LASTING].path = NULL;
    cleanup_close(&lock->state);
}

void instance_lock_undo(struct instance_lock *lock)
{
    const struct bytes *made = &lock->made_folders;

    /* An older mark stays, as jobs of this host may be running. */
    if (lock->made_host_mark)
        host_mark_remove(lock->state_path);
    release(lock);
    for (size_t passes = strings_count(made); passes > 0; passes--)
        STRINGS_FOREACH(folder, made)
            rmdir(folder);
    bytes_free(&lock->made_folders);
}

static json_t *render_record(const struct scheduler *scheduler)
{
    json_t *groups = json_object();

    GROUP_STATES_FOREACH(group, scheduler)
        render_set(groups, group->name, render_outcome(status_outcome(scheduler, group->id)));
    return json_pack("{s:o,s:o}", "outcome", render_outcome(status_outcome(scheduler, 0)), "groups",
                     groups);
}

/* Whoever could connect may read it. They wait for the lock of the descriptor, which goes last. */
static int write_outcome(const struct instance_lock *lock, const char *socket_path,
                         const json_t *record)
{
    AUTO_FREE char *path = path_outcome(socket_path);
    AUTO_FREE char *draft = xformat("%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);

    if (file < 0 || flock(file, LOCK_EX) < 0 || json_dumpfd(record, file, JSON_COMPACT) < 0 ||
        fchown(file, (uid_t)-1, lock->socket_gid) < 0 ||
        fchmod(file, lock->socket_mode & 0640) < 0 || rename(draft, path) < 0) {
        log_message(LOG_WARNING, "cannot leave the outcome in %s: %s", path, strerror(errno));
        unlink(draft);
    }
    return file;
}

void instance_lock_write_outcome(struct instance_lock *lock, const struct scheduler *scheduler)
{
    json_auto_t *record = render_record(scheduler);

    /* One in the state folder would keep execctl from the system's daemon for good, so that is
     * only the second choice. */
    LISTENERS_FOREACH(listener, lock)
        if (lock->outcome < 0 && listener_probe(listener->path) == LISTENER_OURS)
            lock->outcome = write_outcome(lock, listener->path, record);
}

void instance_lock_release(struct instance_lock *lock)
{
    host_mark_remove(lock->state_path);
    release(lock);
    cleanup_close(&lock->outcome);
    bytes_free(&lock->made_folders);
}
