/* Unix stream sockets: making them, and passing bytes and descriptors. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#define SOCKET_DESCRIPTORS_MAX 12

struct descriptors {
    int items[SOCKET_DESCRIPTORS_MAX];
    size_t count;
};

/* Each gives a descriptor or -1. `flags` is 0 or SOCK_NONBLOCK; a listener never blocks. */
int socket_connect(const char *path, int flags);
int socket_listen(const char *path);
bool socket_peer(int socket, struct ucred *peer);

/* Blocks until all is sent, and never raises SIGPIPE. */
bool socket_send_all(int socket, const char *data, size_t size);
/* One call of send, which never blocks or raises SIGPIPE. The descriptors stay the caller's. */
ssize_t socket_send(int socket, const void *data, size_t size, const struct descriptors *along);
/* One call of recv with these flags. Descriptors that come along replace those in `along`; with
 * NULL they are dropped. */
ssize_t socket_receive(int socket, void *data, size_t size, int flags, struct descriptors *along);

void descriptors_close(struct descriptors *descriptors);
