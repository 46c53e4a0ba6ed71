/* `events`: prints state changes as they happen. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/text.h"
#include "ctl/commands/commands.h"
#include "ctl/view/bookings.h"
#include "ctl/view/results.h"

static const struct option_row options[] = {
    {"group", "GROUP", "only this group and its jobs", option_group, FOR_CALL, "group",
     .letter = 'g', .candidates = CANDIDATES_GROUPS},
    {0},
};

static void print_booking(const json_t *event)
{
    AUTO_BYTES struct bytes text = {0};
    AUTO_BYTES struct bytes escaped = {0};

    describe_booking(json_object_get(event, "booked"), true, &text);
    text_escape(&escaped, text.data, text.size);
    printf(", %s %s", field_is(event, "state", "running") ? "takes" : "frees",
           bytes_text(&escaped));
}

static void print_change(const json_t *event)
{
    static const struct {
        const char *field, *words;
    } details[] = {{"child", "child"}, {"exit_code", "exit code"}, {"signal", "signal"}};

    if (field_is(event, "type", "job"))
        printf("job %" PRId64 " in ", field_number(event, "id"));
    else
        fputs("group ", stdout);
    printf("%s: ", field_text(event, "group"));
    if (field_given(event, "suspended"))
        fputs(field_flag(event, "suspended") ? "suspended" : "continued", stdout);
    else
        printf("%s%s%s", field_text(event, "previous"),
               field_given(event, "previous") ? " -> " : "", field_text(event, "state"));
    for (size_t i = 0; i < LENGTH(details); i++)
        if (field_given(event, details[i].field))
            printf(", %s %" PRId64, details[i].words, field_number(event, details[i].field));
    if (field_given(event, "booked"))
        print_booking(event);
    putchar('\n');
}

static void print_firing(const json_t *event)
{
    AUTO_BYTES struct bytes text = {0}, escaped = {0};

    bytes_format(&text, "schedule %s: %s", field_text(event, "schedule"),
                 field_text(event, "state"));
    if (field_given(event, "id"))
        bytes_format(&text, ", job %" PRId64, field_number(event, "id"));
    if (field_number(event, "count") > 1)
        bytes_format(&text, " %" PRId64 " times", field_number(event, "count"));
    if (field_given(event, "cause"))
        bytes_format(&text, ": %s", field_text(event, "cause"));
    text_escape(&escaped, text.data, text.size);
    puts(escaped.data);
}

static void print_event(const json_t *event)
{
    int64_t at_ms = field_number(event, "time_at_ms");

    printf("%s.%03d  ", describe_time(at_ms).text, (int)(at_ms % 1000));
    if (field_is(event, "type", "lost"))
        printf("lost %" PRId64 " events: this reader fell behind\n", field_number(event, "count"));
    else if (field_is(event, "type", "schedule"))
        print_firing(event);
    else if (field_given(event, "state"))
        print_change(event);
    else
        puts(field_text(event, "type"));
}

static int run(struct invocation *invocation)
{
    AUTO_REPLY struct reply reply = {0};
    struct client *client = &invocation->client;
    void (*print)(const json_t *) =
        invocation_flag(invocation, "json") ? results_print_json : print_event;

    client_demand_connection(client);
    connection_send(&client->connection, "Events", invocation->given[FOR_CALL], true);
    while (client_receive(client, &reply, 0, -1) == RECEIPT_REPLY) {
        if (reply.error)
            client_fail_refused(&reply);
        ELEMENTS_FOREACH(event, json_object_get(reply.parameters, "events"))
            print(event);
        results_flush();
    }
    if (!client_daemon_has_terminated(client))
        fail(EX_UNAVAILABLE, "the daemon at %s went away, so later events are missed",
             client->socket_path);
    message("the daemon has shut down");
    return EXIT_SUCCESS;
}

const struct command events_command = {
    .name = "events",
    .usage = "[-g GROUP] [--json]",
    .summary = "Stream the state changes of jobs, groups and schedules",
    .details = "A reader that falls behind is told how many events it lost. The stream ends with\n"
               "the daemon: exit code 0 after a shutdown, else 69.",
    .example = "execctl events --json | jq 'select(.state == \"failed\")'",
    .options = {options, json_options},
    .run = run,
};
