/* `shutdown` and `await`: asking for termination, and waiting on its promise. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/paths.h"
#include "ctl/client/watch.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"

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
                        json_pack("{s:s*}", "group", display->group), STATUS_PATIENCE_MS, &reply))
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

/* Waits until the daemon that wrote it has released its state folder. NULL if there is no whole
 * file by root or this user. */
static json_t *read_outcome_file(const char *socket_path)
{
    AUTO_FREE char *path = path_outcome(socket_path);
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (file < 0 || fstat(file, &status) < 0 || (status.st_uid != 0 && status.st_uid != geteuid()))
        return NULL;
    if (TEMP_FAILURE_RETRY(flock(file, LOCK_SH)) < 0)
        return NULL;
    json_auto_t *record = json_loadfd(file, 0, NULL);
    return field_given(record, "outcome") ? json_incref(record) : NULL;
}

static json_t *recorded_outcome(const struct client *client, const char *group)
{
    json_auto_t *record = read_outcome_file(client->socket_path);
    json_t *outcome = group ? json_object_get(json_object_get(record, "groups"), group)
                            : json_object_get(record, "outcome");

    if (!record)
        client_fail_absent(client);
    if (group && !outcome)
        fail(EX_NOINPUT, "the daemon has shut down, and it had no group '%s'", group);
    return json_incref(outcome);
}

/* Makes a call that answers as Await does, with progress on a terminal. Returns the Outcome, for
 * the caller to own; if the daemon has gone, that is the one in its outcome file. */
static json_t *await_outcome(struct client *client, struct call call)
{
    AUTO_REPLY struct reply reply = {0};
    const char *group = json_string_value(json_object_get(call.parameters, "group"));
    struct drain_display display = {.client = client, .group = group};

    if (terminal_can_redraw(STDERR_FILENO))
        call.waiting = (struct wait_callbacks){redraw, .context = &display};
    enum call_result result = client_perform(client, &call, &reply);
    watch_close(&display.watch);
    client_close(client);
    message_progress_end();
    if (result == CALL_TIMED_OUT)
        fail(EX_TEMPFAIL, "the time to wait has passed, and %s has not terminated",
             group ? group : "the daemon");
    if (result == CALL_TERMINATED)
        return recorded_outcome(client, group);
    /* Reading the file is what waits until a new daemon can start. */
    if (!group)
        json_decref(read_outcome_file(client->socket_path));
    return json_incref(json_object_get(reply.parameters, "outcome"));
}

static int report_outcome(struct invocation *invocation, struct call call)
{
    json_auto_t *outcome = await_outcome(&invocation->client, call);
    int64_t interrupted = field_number(outcome, "interrupted");
    int64_t remaining = field_number(outcome, "remaining");
    bool clean = field_flag(outcome, "clean");

    if (invocation_flag(invocation, "json"))
        results_print_json(outcome);
    if (!clean)
        message("termination was not clean: the deadline cut it short and interrupted %" PRId64
                " job%s",
                interrupted, plural(interrupted));
    if (remaining)
        message("%" PRId64 " job%s stayed stored for the next start", remaining, plural(remaining));
    return clean ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int await(struct invocation *invocation)
{
    return report_outcome(invocation,
                          (struct call){.method = "Await",
                                        .parameters = invocation_with_group(invocation, "group"),
                                        .deadline_ms = invocation_deadline(invocation)});
}

/* Repeating the request is safe, as it never pushes a deadline back. */
static int request_shutdown(struct invocation *invocation)
{
    AUTO_REPLY struct reply reply = {0};
    struct client *client = &invocation->client;
    struct call call = {.method = "RequestShutdown",
                        .parameters = invocation_with_group(invocation, "group")};

    client_demand_connection(client);
    if (field_flag(call.parameters, "wait"))
        return report_outcome(invocation, call);
    client_perform(client, &call, &reply);
    return EXIT_SUCCESS;
}

static const struct option_row shutdown_options[] = {
    {"keep-queued", NULL, "start nothing new; queued jobs stay stored", option_flag, FOR_CALL,
     .field = "keep_queued"},
    {"quiet-period", "D", "accept jobs until it has been idle this long (default: 0)",
     option_duration, FOR_CALL, .field = "quiet_period_ms"},
    {"timeout", "D", "then end the jobs that still run; 0 is now", option_duration, FOR_CALL,
     .field = "timeout_ms"},
    {"wait", NULL, "then wait as 'execctl await' does", option_flag, FOR_CALL, .field = "wait"},
    {0},
};

const struct command shutdown_command = {
    .name = "shutdown",
    .usage = "[GROUP] [OPTIONS]",
    .summary = "Drain and stop a group, or every group and the daemon",
    .details = "Running and queued jobs finish first. A second request can bring the deadline\n"
               "forward. A group that is named stays down until 'execctl start GROUP'.",
    .example = "execctl shutdown --timeout 5m --wait",
    .options = {shutdown_options, json_options},
    MAY_TAKE_GROUP,
    .run = request_shutdown,
};

const struct command await_command = {
    .name = "await",
    .usage = "[GROUP] [--timeout D]",
    .summary = "Wait until a group or the daemon has terminated",
    .details = "It exits 0 if termination was clean, and 1 if a deadline cut something short.\n"
               "It also answers after the daemon has exited.",
    .example = "execctl shutdown && execctl await && echo drained",
    .options = {deadline_options, json_options},
    MAY_TAKE_GROUP,
    .run = await,
};
