#include "runner/program/link.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/memory.h"

#define READ_BYTES (64 << 10)

int link_descriptor(const struct link *link)
{
    return link->socket >= 0 ? link->socket : RUNNER_FD_LISTENER;
}

bool link_accept(struct link *link)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    link->socket = accept4(RUNNER_FD_LISTENER, NULL, NULL, SOCK_CLOEXEC);
    if (getsockopt(link->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
        peer.uid != geteuid())
        cleanup_close(&link->socket);
    return link->socket >= 0;
}

void link_drop(struct link *link)
{
    cleanup_close(&link->socket);
    bytes_free(&link->inbox.bytes);
    link->inbox.taken = 0;
    descriptors_close(&link->along);
    board_free(link->board);
    link->board = NULL;
}

void link_receive(struct link *link)
{
    ssize_t count = inbox_fill(&link->inbox, link->socket, READ_BYTES, &link->along);

    if (count == 0 || (count < 0 && errno != EAGAIN))
        link_drop(link);
}

void link_join_board(struct link *link, int descriptor)
{
    board_free(link->board);
    link->board = board_join(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

/* A job's peak memory starts from the runner's; proc(5) has 5 in clear_refs reset that. */
static bool reset_peak_memory(void)
{
    AUTO_CLOSE int file = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);

    return write(file, "5", 1) == 1;
}

void link_trim(struct link *link)
{
    if (link->inbox.taken < link->inbox.bytes.size || link->inbox.taken <= READ_BYTES)
        return;
    bytes_free(&link->inbox.bytes);
    link->inbox.taken = 0;
    malloc_trim(0);
    reset_peak_memory();
}

/* A failure is left for link_receive to find, after what the daemon sent before it went. */
void link_send(struct link *link, enum message message, const void *body)
{
    struct bytes *outbox = &link->outbox;

    bytes_clear(outbox);
    frame_encode(outbox, message, body);
    for (size_t sent = 0; link->socket >= 0 && sent < outbox->size;) {
        ssize_t count = send(link->socket, outbox->data + sent, outbox->size - sent, MSG_NOSIGNAL);

        if (count < 0)
            return;
        sent += (size_t)count;
    }
}

bool link_has_room(const struct link *link)
{
    return poll(&(struct pollfd){.fd = link->socket, .events = POLLOUT}, 1, 0) > 0;
}
