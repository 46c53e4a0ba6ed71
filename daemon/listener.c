#include "listener.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/paths.h"
#include "common/socket.h"
#include "folders.h"
#include "host_mark.h"

enum listener_file listener_probe(const char *path)
{
    AUTO_CLOSE int probe = socket_connect(path, SOCK_NONBLOCK);
    struct ucred peer;

    if (probe >= 0 && socket_peer(probe, &peer))
        return peer.pid == getpid() ? LISTENER_OURS : LISTENER_TAKEN;
    if (errno == ENOENT || errno == ENOTDIR)
        return LISTENER_MISSING;
    return errno == ECONNREFUSED ? LISTENER_STALE
           : errno == EAGAIN     ? LISTENER_TAKEN
                                 : LISTENER_UNKNOWN;
}

static bool clear_stale(const char *path, const char *folder, struct problem *problem)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return true;
    if (!S_ISSOCK(status.st_mode))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "%s exists and is not a socket", path);
    enum listener_file file = listener_probe(path);
    if (file == LISTENER_UNKNOWN)
        return folders_refuse(problem, "replace", path);
    if (file == LISTENER_TAKEN || file == LISTENER_OURS)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "another daemon is already running on the socket %s", path);
    /* Another host's socket looks stale from here. */
    if (!host_mark_check(folder, problem))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "give another --socket than %s: %s", path,
                           problem->message);
    return unlink(path) == 0 || errno == ENOENT || folders_refuse(problem, "replace", path);
}

static bool prepare_path(const char *path, struct bytes *made_folders, struct problem *problem)
{
    AUTO_FREE char *copy = xstrdup(path);
    const char *folder = dirname(copy);

    if (!folders_make(folder, geteuid() == 0 ? 0755 : 0700, made_folders))
        return folders_refuse(problem, "create the folder of the socket", path);
    return clear_stale(path, folder, problem);
}

int listener_bind(const char *path, struct bytes *made_folders, struct problem *problem)
{
    if (!path_check_socket(path, problem) || !prepare_path(path, made_folders, problem))
        return -1;
    int socket = socket_listen(path);
    if (socket < 0)
        folders_refuse(problem, "create the socket", path);
    return socket;
}

void listener_close(struct listener *listener)
{
    if (listener->socket >= 0 && listener_probe(listener->path) == LISTENER_OURS)
        unlink(listener->path);
    cleanup_close(&listener->socket);
}
