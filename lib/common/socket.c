#include "common/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/memory.h"

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(SOCKET_DESCRIPTORS_MAX * sizeof(int))];
};

static int new_socket(const char *path, int flags, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (!*path || !memccpy(address->sun_path, path, '\0', sizeof(address->sun_path))) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return descriptor_past_standard(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
}

int socket_connect(const char *path, int flags)
{
    struct sockaddr_un address;
    int socket = new_socket(path, flags, &address);

    if (socket >= 0 && TEMP_FAILURE_RETRY(connect(socket, (void *)&address, sizeof(address))) < 0)
        cleanup_close(&socket);
    return socket;
}

int socket_listen(const char *path)
{
    struct sockaddr_un address;
    int socket = new_socket(path, SOCK_NONBLOCK, &address);

    if (socket >= 0 &&
        (bind(socket, (void *)&address, sizeof(address)) < 0 || listen(socket, SOMAXCONN) < 0))
        cleanup_close(&socket);
    return socket;
}

bool socket_peer(int socket, struct ucred *peer)
{
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof(*peer)}) == 0;
}

bool socket_send_all(int socket, const char *data, size_t size)
{
    for (ssize_t sent; size > 0; data += sent, size -= (size_t)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(socket, data, size, MSG_NOSIGNAL))) < 0)
            return false;
    return true;
}

ssize_t socket_send(int socket, const void *data, size_t size, const struct descriptors *along)
{
    union control control = {.space = {0}};
    struct iovec vector = {(void *)data, size};
    struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};
    size_t control_size = along->count * sizeof(int);

    if (control_size > 0) {
        control.header.cmsg_len = CMSG_LEN(control_size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), along->items, control_size);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(control_size);
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

ssize_t socket_receive(int socket, void *data, size_t size, int flags, struct descriptors *along)
{
    union control control;
    struct msghdr message = {
        .msg_iov = &(struct iovec){data, size},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = along ? sizeof(control) : 0,
    };
    ssize_t count = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = along && count > 0 ? CMSG_FIRSTHDR(&message) : NULL;

    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        descriptors_close(along);
        along->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(along->items, CMSG_DATA(header), along->count * sizeof(int));
    }
    return count;
}

void descriptors_close(struct descriptors *descriptors)
{
    while (descriptors->count > 0)
        close(descriptors->items[--descriptors->count]);
}
