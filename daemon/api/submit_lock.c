/* The method LockSubmissions, by which a user's clients take turns to list jobs and then submit. */
#include "api/methods.h"
#include "api/parameters.h"

static void grant(struct call *call)
{
    call->connection->user->lock_holder = call->connection;
    call_reply(call, NULL);
}

void submit_lock_take(struct call *call, json_t *parameters)
{
    const struct connection *holder = call->connection->user->lock_holder;

    if (!parameters_read(call, parameters))
        return;
    if (holder && holder != call->connection)
        call_wait_in(call, &call->server->lock_calls);
    else
        grant(call);
}

void submit_lock_release(struct connection *connection)
{
    struct call *oldest = NULL;

    if (connection->user->lock_holder != connection)
        return;
    connection->user->lock_holder = NULL;
    CALLS_FOREACH(call, &connection->server->lock_calls)
        if (call->connection->user == connection->user)
            oldest = call;
    if (oldest)
        grant(oldest);
}
