/* `schedule list` and `schedule show`. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/wire.h"
#include "ctl/client/schedules.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/job_facts.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

static void add_when(struct table *table, const json_t *schedule)
{
    if (field_given(schedule, "cron"))
        table_format(table, "%s%s%s", field_text(schedule, "cron"),
                     field_given(schedule, "tz") ? " in " : "", field_text(schedule, "tz"));
    else
        table_format(table, "every %s", duration_format(field_number(schedule, "every_ms")).text);
}

static void add_time(struct table *table, const json_t *schedule, const char *field,
                     const char *otherwise)
{
    const struct phrase time = describe_time(field_number(schedule, field));

    table_add(table, field_given(schedule, field) ? time.text : otherwise);
}

static void add_result(struct table *table, const json_t *schedule)
{
    const json_t *result = json_object_get(schedule, "last_result");
    const char *state = field_text(result, "state");
    AUTO_FREE char *text = xformat("%s (job %" PRId64 ")", state, field_number(result, "job"));

    table_add_colored(table, *state ? describe_color(state) : PLAIN, *state ? text : "-");
}

static void add_count(struct table *table, const json_t *object, const char *field)
{
    if (field_number(object, field) > 0)
        table_add_number(table, field_number(object, field));
    else
        table_add(table, "");
}

static void add_row(struct table *table, const json_t *schedule)
{
    const json_t *firings = json_object_get(schedule, "firings");

    table_add(table, field_text(schedule, "name"));
    table_add(table, field_text(schedule, "user"));
    add_when(table, schedule);
    add_time(table, schedule, "next_at_ms", field_flag(schedule, "paused") ? "paused" : "never");
    add_result(table, schedule);
    add_time(table, schedule, "last_success_at_ms", "never");
    add_count(table, schedule, "unfinished");
    add_count(table, firings, "skipped");
    add_count(table, firings, "missed");
    add_count(table, firings, "refused");
}

static int list(struct invocation *invocation)
{
    static const struct column columns[] = {
        {.title = "NAME"},
        {"USER", .may_fold = true},
        {.title = "WHEN"},
        {.title = "NEXT"},
        {.title = "LAST RESULT"},
        {.title = "LAST SUCCESS"},
        {"UNFINISHED", .to_right = true},
        {"SKIPPED", .to_right = true},
        {"MISSED", .to_right = true},
        {"REFUSED", .to_right = true},
        {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};
    json_auto_t *schedules = schedules_fetch(&invocation->client, invocation->given[FOR_CALL]);

    ELEMENTS_FOREACH(schedule, schedules) {
        if (invocation_flag(invocation, "json"))
            results_print_json(schedule);
        else
            add_row(&table, schedule);
    }
    table_print(&table);
    return EXIT_SUCCESS;
}

static void add_fact(struct table *table, const char *title, const char *text)
{
    table_add(table, title);
    table_add(table, text);
}

static void add_job(struct table *table, const json_t *schedule)
{
    AUTO_BYTES struct bytes command = {0}, folder = {0};

    bytes_add_text(&command, field_flag(schedule, "shell") ? "--shell " : "");
    describe_command(json_object_get(schedule, "argv"), &command);
    wire_to_bytes(json_object_get(schedule, "cwd"), &folder);
    add_fact(table, "Command", bytes_text(&command));
    add_fact(table, "Directory", bytes_text(&folder));
    add_fact(table, "User", field_text(schedule, "user"));
    add_fact(table, "Group", field_text(schedule, "group"));
    job_facts_add_options(table, schedule);
}

static void add_settings(struct table *table, const json_t *schedule)
{
    add_fact(table, "Schedule", field_text(schedule, "name"));
    table_add(table, "When");
    add_when(table, schedule);
    if (field_number(schedule, "jitter_ms"))
        add_fact(table, "Jitter", duration_format(field_number(schedule, "jitter_ms")).text);
    add_job(table, schedule);
    add_fact(table, "Overlap", field_text(schedule, "overlap"));
    add_fact(table, "Missed", field_text(schedule, "missed"));
    table_add(table, "Keeps");
    table_format(table, "%" PRId64 " finished jobs", field_number(schedule, "keep"));
}

static void add_history(struct table *table, const json_t *schedule)
{
    const json_t *firings = json_object_get(schedule, "firings");
    const json_t *problem = json_object_get(schedule, "last_problem");

    table_add(table, "Firings");
    table_format(table,
                 "%" PRId64 " fired, %" PRId64 " skipped, %" PRId64 " missed, %" PRId64 " refused",
                 field_number(firings, "fired"), field_number(firings, "skipped"),
                 field_number(firings, "missed"), field_number(firings, "refused"));
    table_add(table, "Unfinished");
    table_add_number(table, field_number(schedule, "unfinished"));
    table_add(table, "Last result");
    add_result(table, schedule);
    table_add(table, "Last success");
    add_time(table, schedule, "last_success_at_ms", "never");
    if (!json_is_object(problem))
        return;
    table_add(table, "Last problem");
    table_format(table, "%s %s: %s", describe_time(field_number(problem, "at_ms")).text,
                 field_text(problem, "outcome"), field_text(problem, "cause"));
}

/* By the clocks of the schedule's own zone. */
static void add_next_times(struct table *table, const json_t *schedule)
{
    const json_t *times = json_object_get(schedule, "next_times_at_ms");
    const json_t *offsets = json_object_get(schedule, "next_utc_offsets_s");

    if (field_flag(schedule, "paused"))
        add_fact(table, "Paused", "yes");
    for (size_t i = 0; i < json_array_size(times); i++) {
        const long offset = (long)json_integer_value(json_array_get(offsets, i));
        const time_t local = json_integer_value(json_array_get(times, i)) / 1000 + offset;
        struct phrase text = {""};
        struct tm time = {0};

        gmtime_r(&local, &time);
        time.tm_gmtoff = offset;
        strftime(text.text, sizeof(text.text), "%a %F %T %z", &time);
        add_fact(table, i == 0 ? "Next" : "", text.text);
    }
}

static int show(struct invocation *invocation)
{
    static const struct column columns[] = {{.title = ""}, {.title = ""}, {0}};
    AUTO_TABLE struct table table = {.columns = columns};
    json_auto_t *answer = client_query(&invocation->client, "ShowSchedule",
                                       json_incref(schedule_parameters(invocation)));
    const json_t *schedule = json_object_get(answer, "schedule");

    if (invocation_flag(invocation, "json")) {
        results_print_json(schedule);
        return EXIT_SUCCESS;
    }
    add_settings(&table, schedule);
    add_history(&table, schedule);
    add_next_times(&table, schedule);
    table_print(&table);
    return EXIT_SUCCESS;
}

const struct command schedule_list_command = {
    .name = "schedule list",
    .usage = "[--json]",
    .summary = "List schedules, with their last results and the firings that made no job",
    .example = "execctl schedule list",
    .options = {schedule_owner_options, json_options},
    .run = list,
};

const struct command schedule_show_command = {
    .name = "schedule show",
    .usage = "NAME [--json]",
    .summary = "Show one schedule and its next five times",
    .example = "execctl schedule show backup",
    .options = {schedule_owner_options, json_options},
    TAKES_SCHEDULE,
    .run = show,
};
