#include "tests/support/peer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/memory.h"
#include "tests/support/pattern.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"

void peer_close(struct peer *peer)
{
    cleanup_close(&peer->socket);
}

static void release_peer(void *resource)
{
    struct peer *peer = resource;

    peer_close(peer);
    bytes_free(&peer->input);
    free(peer);
}

struct peer *peer_try_connect(void)
{
    struct peer *peer = sandbox_own(xalloc(sizeof(*peer)), release_peer);
    struct timeval patience = {.tv_sec = PATIENCE_MS / 1000};
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    peer->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_non_null(
        memccpy(address.sun_path, sandbox_path("control"), 0, sizeof(address.sun_path)));
    setsockopt(peer->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(peer->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    if (connect(peer->socket, (struct sockaddr *)&address, sizeof(address)) == 0)
        return peer;
    peer_close(peer);
    return NULL;
}

struct peer *peer_connect(void)
{
    struct peer *peer = peer_try_connect();

    if (!peer)
        test_fail(HERE, "cannot connect to the daemon: %s", strerror(errno));
    return peer;
}

bool peer_write(struct peer *peer, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(peer->socket, (const char *)data + done, size - done, MSG_NOSIGNAL);

        if (sent < 0 && errno == EAGAIN)
            test_fail(HERE, "the daemon neither reads nor closes the connection");
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

void peer_send(struct peer *peer, const char *message)
{
    assert_true(peer_write(peer, requote(message), strlen(message) + 1));
}

json_t *peer_receive(struct peer *peer)
{
    struct bytes *input = &peer->input;
    char block[65536];

    while (strlen(bytes_text(input)) == input->size) {
        ssize_t size = recv(peer->socket, block, sizeof(block), 0);

        if (size < 0 && errno == EAGAIN)
            test_fail(HERE, "the daemon neither answers nor closes the connection");
        if (size <= 0)
            return NULL;
        bytes_add(input, block, (size_t)size);
    }
    json_t *reply = parse_json(input->data);
    size_t used = strlen(input->data) + 1;

    assert_non_null(reply);
    input->size -= used;
    memmove(input->data, input->data + used, input->size + 1);
    return reply;
}

json_t *peer_receive_last(struct peer *peer)
{
    json_t *reply;

    do
        reply = peer_receive(peer);
    while (json_is_true(json_object_get(reply, "continues")));
    return reply;
}

struct peer *peer_subscribe(struct peer *peer)
{
    peer_send(peer, "{'method':'io.execgroup.Events','more':true}");
    expect_json(peer_receive(peer), "{'parameters':{'events':[{'type':'subscribed'}]}}");
    return peer;
}

json_t *peer_call(struct peer *peer, const char *method, const char *parameters)
{
    peer_send(peer, textf("{'method':'io.execgroup.%s','parameters':%s}", method, parameters));
    return peer_receive(peer);
}
