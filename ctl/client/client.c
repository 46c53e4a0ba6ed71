#include "ctl/client/client.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/paths.h"
#include "common/problem.h"
#include "ctl/client/field.h"
#include "ctl/client/locate.h"
#include "ctl/view/message.h"

enum {
    PATIENCE_MS = 30000,
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 200,
    RESTART_PATIENCE_MS = 1000,
    REMOVAL_PATIENCE_MS = 300,
    RESTART_PAUSE_MS = 20,
    SOUND_CONNECTION_MS = 1000,
    SLOW_ANSWER_MS = 1000,
};

bool client_daemon_has_terminated(const struct client *client)
{
    AUTO_FREE char *path = path_outcome(client->socket_path);

    return access(path, F_OK) == 0;
}

void client_fail_absent(const struct client *client)
{
    const char *path = client->socket_path;
    AUTO_FREE char *advice = locate_advice(path);

    fail(EX_UNAVAILABLE, "no daemon at %s%s; %s", path,
         client_daemon_has_terminated(client) ? " (it has shut down)" : "", advice);
}

void client_fail_refused(const struct reply *reply)
{
    static const int exit_codes[] = {
        [PROBLEM_INVALID] = EX_USAGE,        [PROBLEM_NO_JOB] = EX_NOINPUT,
        [PROBLEM_NO_GROUP] = EX_NOINPUT,     [PROBLEM_FORBIDDEN] = EX_NOPERM,
        [PROBLEM_UNAVAILABLE] = EX_TEMPFAIL, [PROBLEM_CONFIGURATION] = EX_CONFIG,
        [PROBLEM_NO_SCHEDULE] = EX_NOINPUT,
    };
    enum problem_kind kind = problem_kind_of(reply->error);

    if (kind != PROBLEM_NONE)
        fail(exit_codes[kind], "%s", field_text(reply->parameters, "message"));
    AUTO_FREE char *details = json_dumps(reply->parameters, JSON_COMPACT);
    fail(EX_PROTOCOL,
         "the daemon answered %s %s; if it is older than execctl, run 'execctl restart'",
         reply->error, details ? details : "");
}

/* False if nobody listens. */
static bool try_to_connect(struct client *client)
{
    const char *path = client->socket_path;
    int error = connection_open(&client->connection, path);

    if (error == EACCES)
        fail(EX_NOPERM,
             "permission denied on %s; join the daemon's socket_group (as installed: 'sudo usermod "
             "-aG execgroup $USER', then log in again), or start your own with "
             "'execgroupd --daemonize'",
             path);
    if (error == EPERM)
        fail(EX_NOPERM, "%s is served by neither root nor you, so nothing was sent to it", path);
    if (error == ENAMETOOLONG)
        fail(EX_USAGE, "the socket path '%s' must have 1 to 107 bytes", path);
    if (error && error != ENOENT && error != ECONNREFUSED && error != ECONNRESET)
        fail(EX_UNAVAILABLE, "cannot connect to %s: %s", path, strerror(error));
    if (error)
        return false;
    if (client->connection.daemon != client->last_daemon)
        client->give_up_ms = 0;
    client->last_daemon = client->connection.daemon;
    client->connected_ms = clock_steady_ms();
    client->reached = true;
    if (client->on_connect)
        client->on_connect(&client->connection, client->connect_context);
    return true;
}

/* Nothing signals that a socket has begun to listen, so this tries again after growing pauses.
 * A daemon that accepts and hangs up at once does not extend the time allowed. */
static enum call_result reconnect(struct client *client, int64_t deadline_ms)
{
    if (!client->give_up_ms)
        client->give_up_ms = clock_steady_ms() + PATIENCE_MS;
    else
        poll(NULL, 0, LONGEST_PAUSE_MS);
    for (int pause = FIRST_PAUSE_MS;; pause = pause < LONGEST_PAUSE_MS / 2 ? pause * 2 : pause) {
        bool must_stay = client->must_stay && client->must_stay();

        if (must_stay)
            client->give_up_ms = clock_steady_ms() + PATIENCE_MS;
        if (deadline_ms && clock_steady_ms() >= deadline_ms)
            return CALL_TIMED_OUT;
        if (clock_steady_ms() >= client->give_up_ms)
            fail(EX_UNAVAILABLE, "the daemon at %s went away and did not return within %ds",
                 client->socket_path, PATIENCE_MS / 1000);
        if (try_to_connect(client))
            return CALL_DONE;
        if (!must_stay && client_daemon_has_terminated(client))
            return CALL_TERMINATED;
        poll(NULL, 0, pause);
    }
}

/* A socket that nobody listens on is a crashed daemon's, which its service manager may be about to
 * start again. A daemon whose socket was removed takes a moment to make another. */
static bool await_restart(struct client *client)
{
    int64_t patience_ms =
        access(client->socket_path, F_OK) == 0 ? RESTART_PATIENCE_MS : REMOVAL_PATIENCE_MS;

    for (; patience_ms > 0 && !client_daemon_has_terminated(client);
         patience_ms -= RESTART_PAUSE_MS) {
        poll(NULL, 0, RESTART_PAUSE_MS);
        if (try_to_connect(client))
            return true;
    }
    return false;
}

enum call_result client_connect(struct client *client, int64_t deadline_ms)
{
    if (client->connection.open)
        return CALL_DONE;
    if (client->reached)
        return reconnect(client, deadline_ms);
    if (try_to_connect(client) || await_restart(client))
        return CALL_DONE;
    if (!client_daemon_has_terminated(client))
        client_fail_absent(client);
    return CALL_TERMINATED;
}

void client_demand_connection(struct client *client)
{
    if (client_connect(client, 0) != CALL_DONE)
        client_fail_absent(client);
}

enum receipt client_receive(struct client *client, struct reply *reply, int64_t deadline_ms,
                            int wake)
{
    enum receipt receipt =
        connection_receive(&client->connection, reply, deadline_ms ? deadline_ms : NEVER, wake);

    if (receipt == RECEIPT_GARBLED)
        fail(EX_PROTOCOL, "what listens at %s does not speak Varlink", client->socket_path);
    if (receipt == RECEIPT_REPLY || clock_steady_ms() - client->connected_ms > SOUND_CONNECTION_MS)
        client->give_up_ms = 0;
    if (receipt == RECEIPT_CLOSED)
        client_close(client);
    return receipt;
}

void client_close(struct client *client)
{
    connection_close(&client->connection);
}

static enum receipt await_reply(struct client *client, const struct call *call, struct reply *reply)
{
    const struct wait_callbacks *waiting = &call->waiting;
    int64_t slow_ms = waiting->on_slow ? clock_steady_ms() + SLOW_ANSWER_MS : 0;

    for (;;) {
        int wake = waiting->meanwhile ? waiting->meanwhile(waiting->context) : -1;
        enum receipt receipt =
            client_receive(client, reply, slow_ms ? slow_ms : call->deadline_ms, wake);

        if (receipt == RECEIPT_TIMED_OUT && slow_ms) {
            slow_ms = 0;
            waiting->on_slow(waiting->context);
        } else if (receipt != RECEIPT_WOKEN) {
            return receipt;
        }
    }
}

static enum receipt exchange(struct client *client, const struct call *call, struct reply *reply)
{
    connection_send(&client->connection, call->method, call->parameters, call->on_page != NULL);
    for (;;) {
        enum receipt receipt = await_reply(client, call, reply);

        if (receipt != RECEIPT_REPLY)
            return receipt;
        if (reply->error && client->on_deadlock && field_flag(reply->parameters, "deadlock"))
            client->on_deadlock(client->context);
        if (reply->error)
            client_fail_refused(reply);
        if (call->on_page)
            call->on_page(reply->parameters, call->context);
        if (!reply->continues)
            return receipt;
    }
}

enum call_result client_perform(struct client *client, const struct call *call, struct reply *reply)
{
    for (;;) {
        enum call_result result = client_connect(client, call->deadline_ms);

        if (result != CALL_DONE)
            return result;
        enum receipt receipt = exchange(client, call, reply);
        if (receipt != RECEIPT_CLOSED)
            return receipt == RECEIPT_REPLY ? CALL_DONE : CALL_TIMED_OUT;
        if (call->once)
            fail(EX_UNAVAILABLE,
                 "the daemon at %s went away before it answered; check whether the command took "
                 "effect before you repeat it",
                 client->socket_path);
    }
}

json_t *client_demand(struct client *client, const struct call *call)
{
    AUTO_REPLY struct reply reply = {0};

    if (client_perform(client, call, &reply) != CALL_DONE)
        client_fail_absent(client);
    return json_incref(reply.parameters);
}

json_t *client_query(struct client *client, const char *method, json_t *parameters)
{
    json_auto_t *owned = parameters;

    return client_demand(client, &(struct call){.method = method, .parameters = owned});
}

json_t *client_peek(const char *socket_path, const char *method, json_t *parameters)
{
    AUTO_CONNECTION struct connection connection = {0};
    AUTO_REPLY struct reply reply = {0};

    connection_open(&connection, socket_path);
    return json_incref(connection_ask(&connection, method, parameters, PATIENCE_MS, &reply));
}
