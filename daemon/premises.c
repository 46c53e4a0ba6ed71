#include "premises.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/render.h"
#include "common/paths.h"
#include "common/wire.h"
#include "folders.h"
#include "host_mark.h"
#include "log/log.h"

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
    DIR *folder = opendir(path);
    const struct dirent *entry = NULL;

    while (folder && (entry = readdir(folder)) &&
           (strspn(entry->d_name, ".") == strlen(entry->d_name) ||
            strcmp(entry->d_name, "lost+found") == 0))
        ;
    bool found = entry != NULL;
    return folder && closedir(folder) == 0 && !found;
}

static bool is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '/' || folder[length - 1] == '/');
}

/* A folder that is in use keeps its mode, as it may not be ours alone; every file is private. */
static bool secure_state(const struct premises *premises, struct problem *problem)
{
    const char *path = premises->state_path;
    bool holds_socket = is_below(premises->listeners[LISTENER_MAIN].path, path);
    struct stat status;

    if (fstat(premises->state, &status) < 0)
        return folders_refuse(problem, "examine", path);
    if (status.st_uid != geteuid())
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "the state folder %s belongs to another user", path);
    if (is_empty(path))
        return fchmod(premises->state, holds_socket && geteuid() == 0 ? 0711 : 0700) == 0 ||
               folders_refuse(problem, "protect", path);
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

    if (!folders_make(path, 0700, &premises->made_folders))
        return folders_refuse(problem, "create the state folder", path);
    premises->state = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (premises->state < 0)
        return folders_refuse(problem, "open the state folder", path);
    if (comes_free(is_locked, &premises->state))
        return errno ? folders_refuse(problem, "lock the state folder", path)
                     : secure_state(premises, problem);
    bytes_free(&premises->made_folders); /* they are the winner's now */
    return problem_set(problem, PROBLEM_UNAVAILABLE,
                       "another execgroupd is already running on the state folder %s", path);
}

static bool take_socket(struct premises *premises, struct problem *problem)
{
    struct listener *listener = &premises->listeners[LISTENER_MAIN];

    comes_free(is_served, listener->path);
    listener->socket = listener_bind(listener->path, &premises->made_folders, problem);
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

static void take_lasting_socket(struct premises *premises)
{
    AUTO_FREE char *path = xformat("%s/control", premises->state_path);
    struct problem problem = {0};
    int socket = premises->listeners[LISTENER_LASTING].socket;

    if (socket < 0)
        socket = listener_bind(path, &premises->made_folders, &problem);
    if (socket >= 0)
        premises->listeners[LISTENER_LASTING] = (struct listener){xstrdup(path), socket};
    else
        log_message(LOG_WARNING, "there will be no socket after logout: %s", problem.message);
}

void premises_init(struct premises *premises, const struct arguments *arguments,
                   struct handover handover)
{
    *premises = (struct premises){
        .state_path = arguments->state,
        .state = handover.state,
        .listeners = {{arguments->socket, handover.listener}, {NULL, handover.lasting_listener}},
        .outcome = -1,
    };
}

struct handover premises_handover(const struct premises *premises)
{
    return (struct handover){premises->state, premises->listeners[LISTENER_MAIN].socket,
                             premises->listeners[LISTENER_LASTING].socket};
}

bool premises_take(struct premises *premises, struct problem *problem)
{
    const struct listener *main = &premises->listeners[LISTENER_MAIN];

    if ((premises->state < 0 && !take_state(premises, problem)) ||
        !host_mark_take(premises->state_path, &premises->made_host_mark, problem) ||
        (main->socket < 0 && !take_socket(premises, problem)))
        return false;
    if (is_lost_at_logout(main->path) && !is_lost_at_logout(premises->state_path) &&
        !is_below(main->path, premises->state_path))
        take_lasting_socket(premises);
    return true;
}

const char *premises_socket_for_jobs(const struct premises *premises)
{
    const char *lasting = premises->listeners[LISTENER_LASTING].path;

    return lasting ? lasting : premises->listeners[LISTENER_MAIN].path;
}

static bool protect_socket(const struct premises *premises, const char *path,
                           struct problem *problem)
{
    return (lchown(path, (uid_t)-1, premises->socket_gid) == 0 &&
            fchmodat(AT_FDCWD, path, premises->socket_mode, AT_SYMLINK_NOFOLLOW) == 0) ||
           folders_refuse(problem, "set the permissions of", path);
}

bool premises_admit(struct premises *premises, const struct daemon_settings *settings,
                    struct names **names, struct problem *problem)
{
    bool is_shared = geteuid() == 0 && settings->socket_group.size > 0;
    uint32_t gid = getegid();

    if (is_shared && !names_resolve_group(names, settings->socket_group.data, &gid, problem))
        return false;
    premises->socket_gid = gid;
    premises->socket_mode = is_shared ? 0660 : 0600;
    LISTENERS_FOREACH(listener, premises)
    if (listener_probe(listener->path) == LISTENER_OURS &&
        !protect_socket(premises, listener->path, problem))
        return false;
    return true;
}

static void withdraw_outcome(const char *socket_path)
{
    AUTO_FREE char *path = path_outcome(socket_path);

    unlink(path);
}

void premises_withdraw_outcome(struct premises *premises)
{
    LISTENERS_FOREACH(listener, premises)
    withdraw_outcome(listener->path);
}

int premises_bind_again(struct premises *premises, const char *path, struct problem *problem)
{
    AUTO_BYTES struct bytes made_folders = {0};
    AUTO_CLOSE int socket = listener_bind(path, &made_folders, problem);

    if (socket < 0)
        return -1;
    withdraw_outcome(path);
    protect_socket(premises, path, problem);
    return descriptor_take(&socket);
}

static void release(struct premises *premises)
{
    LISTENERS_FOREACH(listener, premises)
    listener_close(listener);
    free(premises->listeners[LISTENER_LASTING].path);
    premises->listeners[LISTENER_LASTING].path = NULL;
    cleanup_close(&premises->state);
}

void premises_give_back(struct premises *premises)
{
    const struct bytes *made = &premises->made_folders;

    /* An older mark stays, as jobs of this host may be running. */
    if (premises->made_host_mark)
        host_mark_remove(premises->state_path);
    release(premises);
    for (size_t passes = strings_count(made); passes > 0; passes--)
        STRINGS_FOREACH(folder, made)
            rmdir(folder);
    bytes_free(&premises->made_folders);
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
static int write_outcome(const struct premises *premises, const char *socket_path,
                         const json_t *record)
{
    AUTO_FREE char *path = path_outcome(socket_path);
    AUTO_FREE char *draft = xformat("%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);

    if (file < 0 || flock(file, LOCK_EX) < 0 || json_dumpfd(record, file, JSON_COMPACT) < 0 ||
        fchown(file, (uid_t)-1, premises->socket_gid) < 0 ||
        fchmod(file, premises->socket_mode & 0640) < 0 || rename(draft, path) < 0) {
        log_message(LOG_WARNING, "cannot leave the outcome in %s: %s", path, strerror(errno));
        unlink(draft);
    }
    return file;
}

void premises_record_outcome(struct premises *premises, const struct scheduler *scheduler)
{
    json_auto_t *record = render_record(scheduler);

    /* One in the state folder would keep execctl from the system's daemon for good, so that is
     * only the second choice. */
    LISTENERS_FOREACH(listener, premises)
    if (premises->outcome < 0 && listener_probe(listener->path) == LISTENER_OURS)
        premises->outcome = write_outcome(premises, listener->path, record);
}

void premises_leave(struct premises *premises)
{
    host_mark_remove(premises->state_path);
    release(premises);
    cleanup_close(&premises->outcome);
    bytes_free(&premises->made_folders);
}
