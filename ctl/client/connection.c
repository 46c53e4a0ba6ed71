#include "ctl/client/connection.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/wire.h"
#include "ctl/client/field.h"

enum {
    READ_BYTES = 64 << 10
};

int connection_open(struct connection *connection, const char *path)
{
    AUTO_CLOSE int socket = socket_connect(path, 0);
    struct ucred peer;

    *connection = (struct connection){.socket = -1};
    if (socket < 0 || !socket_peer(socket, &peer))
        return errno;
    if (peer.uid != 0 && peer.uid != geteuid())
        return EPERM;
    *connection = (struct connection){true, descriptor_take(&socket), .daemon = peer.pid};
    return 0;
}

void connection_close(struct connection *connection)
{
    if (connection->open)
        close(connection->socket);
    descriptors_close(&connection->received);
    descriptors_close(&connection->ahead);
    bytes_free(&connection->input);
    *connection = (struct connection){0};
}

/* A descriptor that the kernel refuses stays behind, and the daemon says that it is missing. */
void connection_write(struct connection *connection, const struct bytes *message, int descriptor)
{
    struct descriptors along = {.items = {descriptor}, .count = descriptor >= 0};
    ssize_t sent = socket_send(connection->socket, message->data, message->size, &along);
    size_t done = sent > 0 ? (size_t)sent : 0;

    if (!socket_send_all(connection->socket, message->data + done, message->size - done))
        shutdown(connection->socket, SHUT_RDWR);
}

void connection_send(struct connection *connection, const char *method, json_t *parameters,
                     bool more)
{
    AUTO_BYTES struct bytes encoded = {0};
    json_auto_t *message = json_pack("{s:s+,s:O*,s:o*}", "method", WIRE_INTERFACE ".", method,
                                     "parameters", parameters, "more", more ? json_true() : NULL);

    wire_encode(message, &encoded);
    connection_write(connection, &encoded, -1);
}

/* RECEIPT_REPLY here means that a read may go ahead. A read that waited by itself would also be
 * woken, at the daemon's cost, when the daemon takes the request. */
static enum receipt await_input(const struct connection *connection, int64_t deadline_ms, int wake)
{
    struct pollfd watched[] = {{connection->socket, POLLIN, 0}, {wake, POLLIN, 0}};

    for (;;) {
        int64_t left = deadline_ms - clock_steady_ms();
        int timeout = left < 0               ? 0
                      : deadline_ms == NEVER ? -1
                      : left > INT_MAX       ? INT_MAX
                                             : (int)left;
        int ready = poll(watched, LENGTH(watched), timeout);

        if (ready > 0)
            return watched[0].revents ? RECEIPT_REPLY : RECEIPT_WOKEN;
        if (ready == 0 && left <= INT_MAX)
            return RECEIPT_TIMED_OUT;
    }
}

static bool read_more(struct connection *connection)
{
    static char buffer[READ_BYTES];
    struct descriptors *along =
        connection->received.count ? &connection->ahead : &connection->received;
    struct bytes *input = &connection->input;
    ssize_t size =
        TEMP_FAILURE_RETRY(socket_receive(connection->socket, buffer, sizeof(buffer), 0, along));

    if (size <= 0)
        return false;
    if (connection->start > 0) {
        input->size -= connection->start;
        memmove(input->data, input->data + connection->start, input->size);
        connection->searched -= connection->start;
        connection->start = 0;
    }
    bytes_add(input, buffer, (size_t)size);
    return true;
}

static bool has_message(struct connection *connection)
{
    connection->searched += strlen(bytes_text(&connection->input) + connection->searched);
    return connection->searched < connection->input.size;
}

static enum receipt take_message(struct connection *connection, struct reply *reply)
{
    json_t *message = json_loads(connection->input.data + connection->start, JSON_ALLOW_NUL, NULL);

    *reply = (struct reply){.message = message,
                            .parameters = json_object_get(message, "parameters"),
                            .error = json_string_value(json_object_get(message, "error")),
                            .continues = field_flag(message, "continues")};
    /* One read can bring a message without descriptors together with those of the next. */
    if (field_number(reply->parameters, "descriptors") > 0) {
        reply->descriptors = connection->received;
        connection->received = connection->ahead;
        connection->ahead.count = 0;
    }
    connection->start = ++connection->searched;
    return json_is_object(message) ? RECEIPT_REPLY : RECEIPT_GARBLED;
}

enum receipt connection_receive(struct connection *connection, struct reply *reply,
                                int64_t deadline_ms, int wake)
{
    reply_free(reply);
    while (!has_message(connection)) {
        enum receipt receipt = await_input(connection, deadline_ms, wake);

        if (receipt != RECEIPT_REPLY)
            return receipt;
        if (!read_more(connection))
            return RECEIPT_CLOSED;
    }
    return take_message(connection, reply);
}

json_t *connection_ask(struct connection *connection, const char *method, json_t *parameters,
                       int64_t patience_ms, struct reply *reply)
{
    json_auto_t *owned = parameters;

    if (!connection->open)
        return NULL;
    connection_send(connection, method, owned, false);
    if (connection_receive(connection, reply, clock_steady_ms() + patience_ms, -1) == RECEIPT_REPLY)
        return reply->error ? NULL : reply->parameters;
    connection_close(connection);
    return NULL;
}

void connection_drain(struct connection *connection)
{
    while (connection->open && await_input(connection, 0, -1) == RECEIPT_REPLY) {
        bool ended = !read_more(connection);

        connection->start = connection->searched = connection->input.size;
        if (ended)
            connection_close(connection);
    }
}

void reply_free(struct reply *reply)
{
    json_decref(reply->message);
    descriptors_close(&reply->descriptors);
    *reply = (struct reply){0};
}
