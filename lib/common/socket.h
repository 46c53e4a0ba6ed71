/* Bytes on a Unix socket, with descriptors that go along. */
#pragma once

#include <sys/types.h>

#define SOCKET_DESCRIPTORS_MAX 10

struct descriptors {
    int items[SOCKET_DESCRIPTORS_MAX];
    size_t count;
};

/* One call of send, which never blocks or raises SIGPIPE. The descriptors stay the caller's. */
ssize_t socket_send(int socket, const void *data, size_t size, const struct descriptors *along);
/* One call of recv with these flags. Descriptors that come along replace those in `along`; with
 * NULL they are dropped. */
ssize_t socket_receive(int socket, void *data, size_t size, int flags, struct descriptors *along);

void descriptors_close(struct descriptors *descriptors);
