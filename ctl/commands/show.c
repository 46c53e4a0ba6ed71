/* `show`: the details of one job. */
#include <stdio.h>
#include <stdlib.h>

#include "ctl/cli/selector.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/job_facts.h"
#include "ctl/view/results.h"
#include "ctl/view/table.h"

static const struct option_row options[] = {
    {"env", NULL, "include its environment", option_flag, FOR_CALL, .field = "env"},
    {0},
};

static void print_facts(const json_t *job)
{
    static const struct column columns[] = {{.title = ""}, {.title = ""}, {0}};
    AUTO_TABLE struct table table = {.columns = columns};

    job_facts_add(&table, job);
    table_print(&table);
}

static void add_attempt(struct table *table, const json_t *attempt)
{
    const char *state = field_text(attempt, "state");
    bool measured = field_given(attempt, "finished_at_ms");

    table_add_number(table, field_number(attempt, "attempt"));
    table_add_colored(table, describe_color(state), state);
    if (field_given(attempt, "child"))
        table_add_number(table, field_number(attempt, "child"));
    else
        table_add(table, "");
    table_add(table, describe_elapsed(attempt).text);
    table_add(table, measured ? duration_format(field_number(attempt, "cpu_ms")).text : "");
    table_add(table,
              measured ? describe_size(field_number(attempt, "peak_memory_kb") * 1024).text : "");
    table_add(table, describe_size(field_number(attempt, "stdout_bytes")).text);
    table_add(table, describe_size(field_number(attempt, "stderr_bytes")).text);
    table_add(table, field_text(attempt, "reason"));
}

static void print_attempts(const json_t *history)
{
    static const struct column columns[] = {
        {"ATTEMPT", .to_right = true}, {.title = "STATE"},
        {"CHILD", .to_right = true},   {"TIME", .to_right = true},
        {"CPU", .to_right = true},     {"PEAK MEMORY", .to_right = true},
        {"STDOUT", .to_right = true},  {"STDERR", .to_right = true},
        {.title = "REASON"},           {0},
    };
    AUTO_TABLE struct table table = {.columns = columns};

    if (json_array_size(history) > 0)
        putchar('\n');
    ELEMENTS_FOREACH(attempt, history)
        add_attempt(&table, attempt);
    table_print(&table);
}

static int run(struct invocation *invocation)
{
    json_t *parameters = invocation->given[FOR_CALL];

    field_set_number(parameters, "id", selector_single_id(invocation));
    json_auto_t *answer = client_query(&invocation->client, "Show", json_incref(parameters));
    const json_t *job = json_object_get(answer, "job");

    if (invocation_flag(invocation, "json")) {
        results_print_json(job);
    } else {
        print_facts(job);
        print_attempts(json_object_get(job, "history"));
    }
    return EXIT_SUCCESS;
}

const struct command show_command = {
    .name = "show",
    .usage = "ID [--env]",
    .summary = "Show one job: its attempts, and why it waits or how it ended",
    .example = "execctl show last",
    .options = {options, json_options},
    TAKES_ONE_JOB,
    .run = run,
};
