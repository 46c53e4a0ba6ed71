#include "api/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#define SEND_BUFFER_BYTES (200 << 10)

size_t connection_unsent(const struct connection *connection)
{
    return connection->output.size - connection->output_start;
}

void connection_stop_writing(struct connection *connection)
{
    connection->cannot_write = true;
    bytes_free(&connection->output);
    connection->output_start = 0;
    descriptors_close(&connection->descriptors);
    event_del(connection->writable);
}

void connection_compact(struct bytes *buffer, size_t *start)
{
    if (*start == buffer->size) {
        bytes_free(buffer);
        *start = 0;
    } else if (*start > buffer->size / 2) {
        buffer->size -= *start;
        memmove(buffer->data, buffer->data + *start, buffer->size + 1);
        *start = 0;
    }
}

void connection_flush(struct connection *connection)
{
    while (!connection->cannot_write && connection_unsent(connection) > 0) {
        ssize_t sent =
            socket_send(connection->socket, connection->output.data + connection->output_start,
                        connection_unsent(connection), &connection->descriptors);

        if (sent < 0 && errno == EAGAIN) {
            event_add(connection->writable, NULL);
            break;
        }
        if (sent < 0 && errno != EINTR) {
            connection_stop_writing(connection);
            /* The client may still be there, as after too many descriptors in flight. */
            shutdown(connection->socket, SHUT_WR);
        }
        if (sent > 0) {
            connection->output_start += (size_t)sent;
            descriptors_close(&connection->descriptors);
        }
    }
    connection_compact(&connection->output, &connection->output_start);
}

bool connection_has_room(struct connection *connection, bool is_urgent)
{
    struct pollfd socket = {.fd = connection->socket, .events = POLLOUT};

    if (connection->is_narrow == is_urgent)
        setsockopt(socket.fd, SOL_SOCKET, SO_SNDBUF, &(int){is_urgent ? SEND_BUFFER_BYTES : 0},
                   sizeof(int));
    connection->is_narrow = !is_urgent;
    connection_flush(connection);
    if (connection_unsent(connection) == 0 && (is_urgent || poll(&socket, 1, 0) > 0))
        return true;
    event_add(connection->writable, NULL);
    return false;
}

void connection_wake(struct connection *connection)
{
    event_active(connection->later, EV_TIMEOUT, 0);
}

void connection_pin_selection(struct connection *connection, struct selector selector, bool is_soft)
{
    struct pin *pin = &connection->pin;

    if (connection->has_pin)
        selector_free(&pin->selector);
    else
        retention_pin(connection->server->scheduler, pin);
    connection->has_pin = true;
    pin->is_soft = is_soft;
    pin->selector = selector;
}

void connection_pin(struct connection *connection, struct range ids, bool is_soft)
{
    struct selector selector = selector_of_user(EVERY_USER);

    ranges_add(&selector.ids, ids.first, ids.last);
    connection_pin_selection(connection, selector, is_soft);
}
