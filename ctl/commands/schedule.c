/* The commands that make, change and run schedules. */
#include <inttypes.h>
#include <stdio.h>

#include "common/duration.h"
#include "ctl/cli/job_option_rows.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/environment.h"
#include "ctl/submit/request.h"
#include "ctl/submit/upload.h"
#include "ctl/view/results.h"

static bool read_period(const struct option_row *row, const char *text, json_t *object,
                        struct problem *problem)
{
    const char *doubt = duration_doubt(text);

    return doubt ? problem_set(problem, PROBLEM_INVALID, "'%.80s' %s", text, doubt)
                 : option_duration(row, text, object, problem);
}

static const struct option_row add_options[] = {
    {"cron", "EXPR", "crontab's five fields, or @daily and the like", option_text, FOR_CALL,
     .field = "cron"},
    {"every", "D", "fire at this interval, from now", read_period, FOR_CALL, .field = "every_ms"},
    {"tz", "ZONE", "the time zone of --cron", option_text, FOR_CALL, "tz",
     .initial = "the machine's"},
    {"jitter", "D", "fire later, by a random time of up to this", option_duration, FOR_CALL,
     .field = "jitter_ms"},
    {"overlap", "WHAT", "skip or queue a firing while the last job is unfinished", option_text,
     FOR_CALL, "overlap", .initial = "skip"},
    {"missed", "WHAT", "make up for missed firings once, or skip them", option_text, FOR_CALL,
     "missed", .initial = "once"},
    {"keep", "N", "keep this many of its finished jobs", option_number, FOR_CALL, "keep",
     .minimum = 1, .maximum = 1000000, .initial = "100"},
    {0},
};

const struct option_row schedule_owner_options[] = {
    {"user", "USER", "that user's schedules (root only)", option_text, FOR_CALL, .field = "user"},
    {0},
};

json_t *schedule_parameters(struct invocation *invocation)
{
    struct problem problem;

    if (!option_text(&(struct option_row){.field = "name"}, invocation->operands.items[0],
                     invocation->given[FOR_CALL], &problem))
        fail(EX_USAGE, "the schedule's name: %s", problem.message);
    return invocation->given[FOR_CALL];
}

/* A request id makes the call safe to repeat. */
static json_t *call_with_id(struct invocation *invocation, json_t *parameters)
{
    json_object_set_new(parameters, "request_id", upload_make_request_id());
    return client_query(&invocation->client, invocation->command->method, json_incref(parameters));
}

/* A request only marks the place of the environment, until it is encoded. */
static json_t *with_environment(const json_t *request)
{
    AUTO_BYTES struct bytes text = {0};

    bytes_add_text(&text, "{");
    environment_encode_call(request, &text);
    bytes_add_text(&text, "}");
    return json_loads(text.data, 0, NULL);
}

static int add(struct invocation *invocation)
{
    const json_t *given = schedule_parameters(invocation);

    if (field_given(given, "cron") == field_given(given, "every_ms"))
        invocation_fail(invocation, "give either --cron or --every, between NAME and COMMAND");
    /* Or a forgotten name would be taken from the command, whose rest would fail at each firing. */
    if (!invocation->leading_operands_stand_apart)
        invocation_fail(invocation, "give the schedule a NAME, before the options");
    memmove(invocation->operands.items, invocation->operands.items + 1,
            --invocation->operands.count * sizeof(char *));
    json_auto_t *request = with_environment(request_build(invocation));
    json_auto_t *answer = call_with_id(invocation, request);

    if (invocation_flag(invocation, "json"))
        results_print_json(json_object_get(answer, "schedule"));
    return EXIT_SUCCESS;
}

static int run_now(struct invocation *invocation)
{
    json_auto_t *answer = call_with_id(invocation, schedule_parameters(invocation));

    if (invocation_flag(invocation, "json"))
        results_print_json(answer);
    else
        printf("%" PRId64 "\n", field_number(answer, "id"));
    return EXIT_SUCCESS;
}

static int change(struct invocation *invocation)
{
    struct call call = {.method = invocation->command->method,
                        .parameters = schedule_parameters(invocation),
                        .once = invocation->command == &schedule_remove_command};

    json_decref(client_demand(&invocation->client, &call));
    return EXIT_SUCCESS;
}

const struct command schedule_add_command = {
    .name = "schedule add",
    .usage = "NAME (--cron EXPR | --every D) [OPTIONS] [--] COMMAND...",
    .summary = "Submit a command again and again, by the calendar or at an interval",
    .details = "Each firing makes an ordinary job, labelled NAME, with this directory and\n"
               "environment and with EXECGROUP_SCHEDULED_AT. EXPR is minute, hour, day of month,\n"
               "month and day of week. A time that summer time skips fires once, after the gap;\n"
               "one that it repeats fires once. An EXPR for every hour keeps its pace.",
    .example = "execctl schedule add backup --cron '30 2 * * *' --retries 2 backup /srv",
    .derive_options = job_option_rows_for_schedule,
    .options = {add_options, json_options},
    .fewest_operands = 2,
    .most_operands = ANY_NUMBER,
    .operands = CANDIDATES_PROGRAMS,
    .options_first = true,
    .leading_operands = 1,
    .method = "AddSchedule",
    .run = add,
};

const struct command schedule_remove_command = {
    .name = "schedule remove",
    .usage = "NAME",
    .summary = "Remove a schedule; its jobs stay",
    .example = "execctl schedule remove backup",
    .options = {schedule_owner_options},
    TAKES_SCHEDULE,
    .method = "RemoveSchedule",
    .run = change,
};

const struct command schedule_pause_command = {
    .name = "schedule pause",
    .usage = "NAME",
    .summary = "Stop a schedule from firing",
    .example = "execctl schedule pause backup",
    .options = {schedule_owner_options},
    TAKES_SCHEDULE,
    .method = "PauseSchedule",
    .run = change,
};

const struct command schedule_resume_command = {
    .name = "schedule resume",
    .usage = "NAME",
    .summary = "Let a paused schedule fire again, from its next time",
    .example = "execctl schedule resume backup",
    .options = {schedule_owner_options},
    TAKES_SCHEDULE,
    .method = "ResumeSchedule",
    .run = change,
};

const struct command schedule_run_command = {
    .name = "schedule run",
    .usage = "NAME",
    .summary = "Submit a schedule's job now, and print its id",
    .example = "execctl wait \"$(execctl schedule run backup)\"",
    .options = {schedule_owner_options, json_options},
    TAKES_SCHEDULE,
    .method = "RunSchedule",
    .run = run_now,
};
