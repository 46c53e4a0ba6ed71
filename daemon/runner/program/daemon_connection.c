#include "runner/program/daemon_connection.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <unistd.h>

#include "common/files.h"
#include "common/memory.h"

#define READ_BYTES (64 << 10)

int daemon_connection_descriptor(const struct daemon_connection *daemon)
{
    return daemon->socket >= 0 ? daemon->socket : RUNNER_FD_LISTENER;
}

bool daemon_connection_accept(struct daemon_connection *daemon)
{
    struct ucred peer;

    daemon->socket = accept4(RUNNER_FD_LISTENER, NULL, NULL, SOCK_CLOEXEC);
    if (!socket_peer(daemon->socket, &peer) || peer.uid != geteuid())
        cleanup_close(&daemon->socket);
    return daemon->socket >= 0;
}

void daemon_connection_drop(struct daemon_connection *daemon)
{
    cleanup_close(&daemon->socket);
    bytes_free(&daemon->inbox.bytes);
    daemon->inbox.taken = 0;
    descriptors_close(&daemon->along);
    board_free(daemon->board);
    daemon->board = NULL;
}

void daemon_connection_receive(struct daemon_connection *daemon)
{
    ssize_t count = inbox_fill(&daemon->inbox, daemon->socket, READ_BYTES, &daemon->along);

    if (count == 0 || (count < 0 && errno != EAGAIN))
        daemon_connection_drop(daemon);
}

void daemon_connection_trim(struct daemon_connection *daemon)
{
    if (daemon->inbox.taken < daemon->inbox.bytes.size || daemon->inbox.taken <= READ_BYTES)
        return;
    bytes_free(&daemon->inbox.bytes);
    daemon->inbox.taken = 0;
    malloc_trim(0);
    /* A job's peak memory starts from the runner's, which this resets: see proc(5). */
    file_write_text(AT_FDCWD, "/proc/self/clear_refs", "5");
}

/* A failure is left for daemon_connection_receive to find, after what the daemon sent before it
 * went. */
void daemon_connection_send(struct daemon_connection *daemon, enum message message,
                            const void *body)
{
    struct bytes *outbox = &daemon->outbox;

    bytes_clear(outbox);
    frame_encode(outbox, message, body);
    if (daemon->socket >= 0)
        socket_send_all(daemon->socket, outbox->data, outbox->size);
}

bool daemon_connection_is_writable(const struct daemon_connection *daemon)
{
    return poll(&(struct pollfd){.fd = daemon->socket, .events = POLLOUT}, 1, 0) > 0;
}
