#include "reachability.h"

#include <stdlib.h>
#include <unistd.h>

#include "log/log.h"
#include "socket_watch.h"

struct kept_socket {
    struct premises *premises;
    struct server *server;
    size_t index;
    struct socket_watch *watch;
    bool is_lost;
};

struct reachability {
    struct kept_socket sockets[LISTENERS_MAX];
};

static void note_loss(struct kept_socket *kept, const struct problem *problem)
{
    const char *lasting = kept->premises->listeners[LISTENER_LASTING].path;

    if (!kept->is_lost)
        log_message(LOG_WARNING, "the socket is gone until it can be made again: %s",
                    problem->message);
    if (!kept->is_lost && lasting && kept->index == LISTENER_MAIN)
        log_message(LOG_NOTICE, "still listening on %s", lasting);
    kept->is_lost = true;
}

static bool restore(void *argument)
{
    struct kept_socket *kept = argument;
    struct listener *listener = &kept->premises->listeners[kept->index];
    struct problem problem = {0};

    if (listener_probe(listener->path) == LISTENER_OURS)
        return true;
    int socket = premises_bind_again(kept->premises, listener->path, &problem);
    if (socket < 0) {
        note_loss(kept, &problem);
        return false;
    }
    server_listen(kept->server, kept->index, socket);
    close(listener->socket);
    listener->socket = socket;
    kept->is_lost = false;
    log_message(LOG_NOTICE, "the socket was gone; listening on %s again", listener->path);
    return true;
}

struct reachability *reachability_new(struct premises *premises, struct server *server)
{
    struct reachability *reachability = xalloc(sizeof(*reachability));

    LISTENERS_FOREACH(listener, premises)
    {
        size_t index = (size_t)(listener - premises->listeners);
        struct kept_socket *kept = &reachability->sockets[index];

        *kept = (struct kept_socket){premises, server, .index = index};
        server_listen(server, index, listener->socket);
        kept->watch = socket_watch_new(server->options.base, listener->path, restore, kept);
    }
    return reachability;
}

void reachability_free(struct reachability *reachability)
{
    for (size_t i = 0; reachability && i < LISTENERS_MAX; i++)
        socket_watch_free(reachability->sockets[i].watch);
    free(reachability);
}
