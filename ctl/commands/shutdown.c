/* `shutdown` and `await`: asking for termination, and waiting on its promise. */
#include <inttypes.h>
#include <stdlib.h>

#include "ctl/client/termination.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"

static int report_outcome(struct invocation *invocation, struct call call)
{
    json_auto_t *outcome = termination_await(&invocation->client, call);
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
