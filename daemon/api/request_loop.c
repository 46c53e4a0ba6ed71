#include "api/request_loop.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/call.h"
#include "api/input.h"
#include "api/message.h"
#include "api/methods.h"
#include "common/limits.h"

#define READ_BYTES (64 << 10)
#define UNSENT_MAX (8 << 20)
#define USER_BYTES_MAX (256 << 20)
#define USER_PIPELINE_CALLS 2048
#define PIPELINE_CALLS 256
#define HALF_MESSAGE_SECONDS 30
/* What one client may do in one pass of the event loop. */
#define PASS_STEPS 64
#define PASS_BYTES (128 << 10)

static void stop_reading(struct connection *connection)
{
    connection->has_ended = true;
    input_drop_received(connection);
    bytes_free(&connection->input);
    connection->input_start = connection->input_scanned = 0;
    json_decref(connection->held);
    connection->held = NULL;
}

/* Reads no more, and says why once the earlier calls have their replies. */
static void refuse_rest(struct connection *connection, const struct problem *problem)
{
    call_fail(call_new(connection, NULL, 0), problem);
    stop_reading(connection);
    shutdown(connection->socket, SHUT_RD);
}

/* Hangs up now, with whatever replies the socket takes. */
static void drop(struct connection *connection, const struct problem *problem)
{
    refuse_rest(connection, problem);
    connection_flush(connection);
    connection_stop_writing(connection);
    shutdown(connection->socket, SHUT_RDWR);
}

static size_t read_some(struct connection *connection)
{
    char buffer[READ_BYTES];
    struct descriptors along = {0};
    ssize_t size = socket_receive(connection->socket, buffer, sizeof(buffer), 0, &along);

    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        connection->may_read = errno == EINTR;
    else if (size <= 0)
        stop_reading(connection);
    if (size <= 0)
        return 0;
    if (along.count > 0)
        input_receive(connection, &along, buffer, (size_t)size);
    connection_compact(&connection->input, &connection->input_start);
    bytes_add(&connection->input, buffer, (size_t)size);
    return (size_t)size;
}

/* Parses the next message into `held`, if all of it is here. */
static bool take_message(struct connection *connection)
{
    size_t available = connection->input.size - connection->input_start;
    const char *start = bytes_text(&connection->input) + connection->input_start;
    size_t size = connection->input_scanned + strlen(start + connection->input_scanned);
    struct problem problem = {0};

    connection->input_scanned = size;
    if (size == available && size <= LIMIT_MESSAGE_BYTES)
        return false;
    connection->held = message_parse(start, size, connection->identity.uid,
                                     &connection->server->known_env, &problem);
    if (!connection->held) {
        refuse_rest(connection, &problem);
        return false;
    }
    connection->held_bytes = size;
    connection->input_start += size + 1;
    connection->input_scanned = 0;
    return true;
}

/* Only submissions overlap, so that every other call sees the effects of those before it. */
static bool may_begin(const struct connection *connection, const struct method *method)
{
    const struct call *last = TAILQ_LAST(&connection->calls, call_queue);

    if (method && method->sends_descriptors && connection_unsent(connection) > 0)
        return false;
    return !last || (method && method->overlaps && last->overlaps &&
                     connection->call_count < PIPELINE_CALLS &&
                     connection->user->calls < USER_PIPELINE_CALLS &&
                     connection->user->bytes < USER_BYTES_MAX / 8);
}

static bool check_limits(struct connection *connection)
{
    size_t held = connection->held ? connection->held_bytes : 0;
    int64_t bytes = (int64_t)(connection->input.size + connection->output.size + held +
                              connection->staging_bytes);
    bool grew = bytes > connection->charged_bytes;
    struct problem problem = {0};

    connection->user->bytes += bytes - connection->charged_bytes;
    connection->charged_bytes = bytes;
    if (connection->held && connection_unsent(connection) > UNSENT_MAX)
        problem_set(&problem, PROBLEM_UNAVAILABLE, "over %d MiB of replies are unread",
                    UNSENT_MAX >> 20);
    else if (grew && connection->user->bytes > USER_BYTES_MAX)
        problem_set(&problem, PROBLEM_UNAVAILABLE, "your connections hold over %d MiB in all",
                    USER_BYTES_MAX >> 20);
    if (problem.kind)
        drop(connection, &problem);
    return !problem.kind;
}

/* Returns false if it stopped only to let other clients be served. */
static bool take_requests(struct connection *connection)
{
    size_t bytes = 0;

    for (int steps = 0; steps < PASS_STEPS && bytes < PASS_BYTES; steps++) {
        if (connection->server->is_closing || connection->has_ended || !check_limits(connection))
            return true;
        if (!connection->held && !take_message(connection)) {
            if (!connection->may_read || connection->has_ended)
                return true;
            bytes += read_some(connection);
            continue;
        }
        const struct method *method = methods_find(connection->held);
        if (!check_limits(connection) || !may_begin(connection, method) ||
            !methods_have_names(method, connection))
            return true;
        json_auto_t *message = connection->held;
        connection->held = NULL;
        bytes += connection->held_bytes;
        methods_run(method, call_new(connection, message, connection->held_bytes), message);
        input_pass_message(connection);
    }
    return false;
}

/* A client that has only shut its sending side still gets its replies. */
static void notice_hangup(struct connection *connection)
{
    struct pollfd peer = {.fd = connection->socket};

    if (!connection->cannot_write && !TAILQ_EMPTY(&connection->calls) &&
        connection->may_have_hung_up && (connection->has_ended || connection->held)) {
        connection->may_have_hung_up = false;
        if (poll(&peer, 1, 0) > 0 && peer.revents & (POLLHUP | POLLERR))
            connection_stop_writing(connection);
    }
}

static void end_or_resume_first_call(struct connection *connection)
{
    struct call *call = TAILQ_FIRST(&connection->calls);

    if (call && !call->is_with_store && connection->cannot_write)
        call_end(call);
    else if (call && call->resume && connection_unsent(connection) == 0)
        call->resume(call);
}

static void serve(struct connection *connection)
{
    bool has_half_message;

    connection_flush(connection);
    if (!take_requests(connection))
        evtimer_add(connection->later, &(struct timeval){0});
    connection_flush(connection);
    notice_hangup(connection);
    end_or_resume_first_call(connection);
    if (connection->has_ended && TAILQ_EMPTY(&connection->calls) &&
        !connection_unsent(connection)) {
        request_loop_close(connection);
        return;
    }
    connection_compact(&connection->input, &connection->input_start);
    check_limits(connection);
    has_half_message = connection->input.size > 0 && !connection->held && !connection->may_read;
    if (has_half_message)
        evtimer_add(connection->message_timeout, &(struct timeval){.tv_sec = HALF_MESSAGE_SECONDS});
    else
        evtimer_del(connection->message_timeout);
}

static void on_event(evutil_socket_t socket, short what, void *argument)
{
    struct connection *connection = argument;

    (void)socket;
    if (what & EV_READ)
        connection->may_read = connection->may_have_hung_up = true;
    serve(connection);
}

static void on_message_timeout(evutil_socket_t socket, short what, void *argument)
{
    struct problem problem = {0};

    (void)socket, (void)what;
    problem_set(&problem, PROBLEM_INVALID, "the rest of the message did not come within %d s",
                HALF_MESSAGE_SECONDS);
    refuse_rest(argument, &problem);
    serve(argument);
}

void request_loop_open(struct server *server, int socket, struct identity *identity,
                       struct user *user)
{
    struct event_base *base = server->options.base;
    struct connection *connection = xalloc(sizeof(*connection));

    *connection = (struct connection){
        .server = server,
        .identity = *identity,
        .user = user,
        .socket = socket,
        /* Edges, as after a half-close the socket is readable for good. */
        .readable = event_new(base, socket, EV_READ | EV_ET | EV_PERSIST, on_event, connection),
        .writable = event_new(base, socket, EV_WRITE | EV_ET, on_event, connection),
        .later = evtimer_new(base, on_event, connection),
        .message_timeout = evtimer_new(base, on_message_timeout, connection),
    };
    connection->name_waiter.wake = connection->later;
    TAILQ_INIT(&connection->calls);
    LIST_INSERT_HEAD(&server->connections, connection, link);
    server->connection_count++;
    user->connections++;
    event_add(connection->readable, NULL);
    /* The request has usually come with the connection. */
    event_active(connection->readable, EV_READ, 0);
}

void request_loop_close(struct connection *connection)
{
    struct server *server = connection->server;

    connection_flush(connection);
    stop_reading(connection);
    connection_stop_writing(connection);
    for (struct call *call; (call = TAILQ_FIRST(&connection->calls)) && !call->is_with_store;)
        call_end(call);
    submit_discard_staging(connection);
    submit_lock_release(connection);
    lookups_remove_waiter(&connection->name_waiter);
    if (connection->has_pin)
        retention_unpin(server->scheduler, &connection->pin);
    if (connection->is_batch_reader && --server->batch_readers == 0 && server->readers_gone &&
        !server->is_closing)
        evtimer_add(server->readers_gone, &(struct timeval){0});
    LIST_REMOVE(connection, link);
    server->connection_count--;
    connection->user->connections--;
    connection->user->bytes -= connection->charged_bytes;
    event_free(connection->readable);
    event_free(connection->writable);
    event_free(connection->later);
    event_free(connection->message_timeout);
    close(connection->socket);
    bytes_free(&connection->identity.groups);
    free(connection);
}
