#include "ctl/client/termination.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "ctl/client/field.h"
#include "ctl/client/outcome_file.h"
#include "ctl/client/watch.h"
#include "ctl/view/describe.h"
#include "ctl/view/message.h"

enum {
    REDRAW_MS = 100,
    STATUS_PATIENCE_MS = 1000,
    NAMED_JOBS = 4,
};

struct drain_display {
    const struct client *client; /* whose pending call holds back its own connection */
    const char *group;           /* NULL for the daemon */
    struct watch watch;
};

static void name_running_jobs(const json_t *groups, struct bytes *line)
{
    int named = 0;

    ELEMENTS_FOREACH(group, groups) {
        ELEMENTS_FOREACH(child, json_object_get(group, "children"))
            if (field_given(child, "job") && named++ < NAMED_JOBS)
                bytes_format(line, "%s%" PRId64, named == 1 ? "; job " : ", ",
                             field_number(child, "job"));
    }
    if (named > NAMED_JOBS)
        bytes_add_text(line, ", ...");
}

static void draw(struct drain_display *display)
{
    AUTO_REPLY struct reply reply = {0};
    AUTO_BYTES struct bytes line = {0};

    if (!connection_ask(&display->watch.queries, "Status",
                        json_pack("{s:s*}", "group", display->group), STATUS_PATIENCE_MS, &reply) ||
        reply.error)
        return;
    const json_t *groups = json_object_get(reply.parameters, "groups");
    const json_t *owner = display->group ? json_array_get(groups, 0) : reply.parameters;

    bytes_add_text(&line, field_given(owner, "shutdown") ? "Waiting: " : "No shutdown yet: ");
    describe_drain(json_object_get(owner, "shutdown"), groups, &line);
    name_running_jobs(groups, &line);
    message_progress(line.data);
}

static int redraw(void *context)
{
    struct drain_display *display = context;
    const struct client *client = display->client;
    struct watch *watch = &display->watch;

    /* Lets a burst of events gather, unless the answer comes first. */
    if (poll(&(struct pollfd){client->connection.socket, POLLIN, 0}, 1, REDRAW_MS) > 0)
        return -1;
    if (!watch_is_open(watch) && !watch_open(watch, client->socket_path, display->group))
        return -1;
    connection_drain(&watch->events);
    draw(display);
    return watch_descriptor(watch);
}

static json_t *recorded_outcome(const struct client *client, const char *group)
{
    json_auto_t *record = outcome_file_read(client->socket_path);
    json_t *outcome = group ? json_object_get(json_object_get(record, "groups"), group)
                            : json_object_get(record, "outcome");

    if (!record)
        client_fail_absent(client);
    if (group && !outcome)
        fail(EX_NOINPUT, "the daemon has shut down, and it had no group '%s'", group);
    return json_incref(outcome);
}

json_t *termination_await(struct client *client, struct call call)
{
    AUTO_REPLY struct reply reply = {0};
    const char *group = json_string_value(json_object_get(call.parameters, "group"));
    struct drain_display display = {.client = client, .group = group};

    call.meanwhile = terminal_can_redraw(STDERR_FILENO) ? redraw : NULL;
    call.context = &display;
    enum call_result result = client_perform(client, &call, &reply);
    watch_close(&display.watch);
    client_close(client);
    message_progress_end();
    if (result == CALL_TIMED_OUT)
        fail(EX_TEMPFAIL, "the time to wait has passed, and %s has not terminated",
             group ? group : "the daemon");
    if (result == CALL_TERMINATED)
        return recorded_outcome(client, group);
    /* Reading the record is what waits until a new daemon can start. */
    if (!group)
        json_decref(outcome_file_read(client->socket_path));
    return json_incref(json_object_get(reply.parameters, "outcome"));
}
