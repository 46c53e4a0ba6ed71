#include "socket_watch.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "common/memory.h"
#include "log/log.h"

/* Whoever removes the socket's folder must be done first, or would find it not empty. */
#define SETTLE_US 50000

#define FILE_LEAVES (IN_ATTRIB | IN_MOVE_SELF | IN_DONT_FOLLOW)
#define FOLDER_CHANGES (IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF)

struct socket_watch {
    const char *path;
    struct instance_lock *lock;
    struct server *server;
    size_t index; /* of the listener */
    bool is_lost;
    int inotify, mounts;
    ARRAY(int) marks; /* inotify's watch descriptors */
    struct event *changed, *mounted, *settled;
};

static void note_loss(struct socket_watch *watch, const struct problem *problem)
{
    const char *lasting = watch->lock->listeners[LISTENER_LASTING].path;

    if (!watch->is_lost)
        log_message(LOG_WARNING, "the socket is gone until it can be made again: %s",
                    problem->message);
    if (!watch->is_lost && lasting && watch->index == LISTENER_MAIN)
        log_message(LOG_NOTICE, "still listening on %s", lasting);
    watch->is_lost = true;
}

/* Makes the socket again if need be, and says whether it is in place. */
static bool restore(struct socket_watch *watch)
{
    struct listener *listener = &watch->lock->listeners[watch->index];
    struct problem problem = {0};

    if (listener_probe(listener->path) == LISTENER_OURS)
        return true;
    int socket = instance_lock_bind_again(watch->lock, listener->path, &problem);
    if (socket < 0) {
        note_loss(watch, &problem);
        return false;
    }
    server_listen(watch->server, watch->index, socket);
    close(listener->socket);
    listener->socket = socket;
    watch->is_lost = false;
    log_message(LOG_NOTICE, "the socket was gone; listening on %s again", listener->path);
    return true;
}

static bool add_mark(struct socket_watch *watch, const char *path, uint32_t events)
{
    int mark = inotify_add_watch(watch->inotify, path, events);

    if (mark >= 0)
        *ARRAY_ADD(watch->marks) = mark;
    return mark >= 0;
}

static void discard_events(int inotify)
{
    char events[4096];

    while (read(inotify, events, sizeof(events)) > 0)
        ;
}

/* Any folder on the way can be moved. A missing path shows changes in the nearest that exists. */
static void set_marks(struct socket_watch *watch, bool is_in_place)
{
    AUTO_FREE char *copy = xstrdup(watch->path);
    bool needs_nearest = !is_in_place;

    while (watch->marks.count > 0)
        inotify_rm_watch(watch->inotify, watch->marks.items[--watch->marks.count]);
    discard_events(watch->inotify);
    add_mark(watch, copy, FILE_LEAVES);
    for (char *folder = copy; strlen(folder) > 1;) {
        folder = dirname(folder);
        needs_nearest &= !add_mark(watch, folder, needs_nearest ? FOLDER_CHANGES : IN_MOVE_SELF);
    }
}

/* Looks again once the marks are set, so that no change falls in between. */
static void review(struct socket_watch *watch)
{
    bool was_in_place, is_in_place = restore(watch);

    do {
        was_in_place = is_in_place;
        set_marks(watch, is_in_place);
        is_in_place = restore(watch);
    } while (is_in_place != was_in_place);
}

static void on_settled(evutil_socket_t unused, short what, void *watch)
{
    (void)unused, (void)what;
    review(watch);
}

static void on_change(evutil_socket_t unused, short what, void *argument)
{
    struct socket_watch *watch = argument;

    (void)unused, (void)what;
    discard_events(watch->inotify);
    if (!evtimer_pending(watch->settled, NULL))
        evtimer_add(watch->settled, &(struct timeval){.tv_usec = SETTLE_US});
}

struct socket_watch *socket_watch_new(struct instance_lock *lock, struct server *server,
                                      size_t index)
{
    struct event_base *base = server->options.base;
    const char *path = lock->listeners[index].path;

    if (!path)
        return NULL;
    struct socket_watch *watch = xalloc(sizeof(*watch));
    *watch = (struct socket_watch){path, lock, server, index, .mounts = -1};
    server_listen(server, index, lock->listeners[index].socket);
    watch->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch->inotify < 0)
        log_message(LOG_WARNING, "cannot watch %s for its removal: %s", path, strerror(errno));
    watch->mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    watch->changed = event_new(base, watch->inotify, EV_READ | EV_PERSIST, on_change, watch);
    /* This file is always readable, and has an edge at each mount and unmount. */
    watch->mounted = event_new(base, watch->mounts, EV_READ | EV_ET | EV_PERSIST, on_change, watch);
    watch->settled = evtimer_new(base, on_settled, watch);
    event_add(watch->changed, NULL);
    event_add(watch->mounted, NULL);
    review(watch);
    return watch;
}

void socket_watch_free(struct socket_watch *watch)
{
    if (!watch)
        return;
    event_free(watch->changed);
    event_free(watch->mounted);
    event_free(watch->settled);
    cleanup_close(&watch->inotify);
    cleanup_close(&watch->mounts);
    free(watch->marks.items);
    free(watch);
}
