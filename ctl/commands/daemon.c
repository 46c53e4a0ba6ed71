/* `reload` and `restart`. */
#include <errno.h>
#include <stdlib.h>

#include "common/clock.h"
#include "ctl/commands/commands.h"

enum {
    RESTART_PATIENCE_MS = 30000
};

static int reload(struct invocation *invocation)
{
    json_decref(client_query(&invocation->client, "Reload", NULL));
    return EXIT_SUCCESS;
}

static int64_t started_at(struct client *client)
{
    json_auto_t *status = client_query(client, "Status", NULL);

    return field_number(status, "started_at_ms");
}

/* The socket stays open from one program to the next, so it closes only if the new one fails. */
static int64_t await_new_daemon(const char *socket_path)
{
    for (;;) {
        AUTO_CONNECTION struct connection connection = {0};
        AUTO_REPLY struct reply reply = {0};
        int error = connection_open(&connection, socket_path);

        if (error && error != ECONNRESET)
            fail(EX_UNAVAILABLE,
                 "the old daemon has ended, and the new one did not come up; running jobs go on. "
                 "Its log says why, as does starting execgroupd again");
        if (!error)
            connection_send(&connection, "Status", NULL, false);
        if (!error && connection_receive(&connection, &reply, NEVER, -1) != RECEIPT_CLOSED) {
            if (reply.error)
                client_fail_refused(&reply);
            return field_number(reply.parameters, "started_at_ms");
        }
    }
}

/* The old program's end closes the connection, and the next one is answered by the new. */
static int restart(struct invocation *invocation)
{
    AUTO_REPLY struct reply reply = {0};
    struct client *client = &invocation->client;
    int64_t before = started_at(client);

    json_decref(client_demand(client, &(struct call){.method = "Restart", .once = true}));
    client_receive(client, &reply, clock_steady_ms() + RESTART_PATIENCE_MS, -1);
    if (await_new_daemon(client->socket_path) == before)
        fail(EX_TEMPFAIL, "the daemon has not restarted; its log says why");
    return EXIT_SUCCESS;
}

const struct command reload_command = {
    .name = "reload",
    .usage = "",
    .summary = "Reread the configuration file",
    .details = "Running jobs are not touched. If the file is bad, the old settings stay in force.",
    .example = "execctl reload",
    .run = reload,
};

const struct command restart_command = {
    .name = "restart",
    .usage = "",
    .summary = "Re-execute the daemon while jobs keep running",
    .details = "The program that is now on disk is first asked whether it can take over. If not, "
               "the daemon carries on. Otherwise this returns once the new program answers.",
    .example = "sudo make install && execctl restart",
    .run = restart,
};
