#include "ctl/view/job_facts.h"

#include <inttypes.h>

#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/view/describe.h"

static void as_text(const json_t *value, struct bytes *output)
{
    wire_to_bytes(value, output);
}

static void as_number(const json_t *value, struct bytes *output)
{
    bytes_format(output, "%lld", json_integer_value(value));
}

static void as_time(const json_t *value, struct bytes *output)
{
    bytes_add_text(output, describe_time(json_integer_value(value)).text);
}

static void as_duration(const json_t *value, struct bytes *output)
{
    bytes_add_text(output, duration_format(json_integer_value(value)).text);
}

static void as_signal(const json_t *value, struct bytes *output)
{
    const char *name = sigabbrev_np((int)json_integer_value(value));

    as_number(value, output);
    if (name)
        bytes_format(output, " (SIG%s)", name);
}

static void as_failure(const json_t *value, struct bytes *output)
{
    bytes_add_text(output, "failed: ");
    as_text(value, output);
}

static void as_size(const json_t *value, struct bytes *output)
{
    bytes_add_text(output, describe_size(json_integer_value(value)).text);
}

static void as_fraction(const json_t *value, struct bytes *output)
{
    bytes_format(output, "%g", json_number_value(value));
}

static void as_words(const json_t *value, struct bytes *output)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        bytes_format(output, "%s%s", i ? " " : "", json_string_value(json_array_get(value, i)));
}

static void as_flag(const json_t *value, struct bytes *output)
{
    bytes_add_text(output, json_is_true(value) ? "yes" : "");
}

/* A fact is left out if it has no text, or the text that most jobs have. */
struct fact {
    const char *title;
    const char *field; /* NULL for the whole job */
    void (*describe)(const json_t *value, struct bytes *output);
    const char *usual;
};

static const struct fact first_facts[] = {
    {"Job", "id", as_number, ""},
    {"State", "state", as_text, ""},
    {"Reason", NULL, describe_reason, ""},
    {"Pid", "pid", as_number, ""},
    {"Exit code", "exit_code", as_number, ""},
    {"Signal", "signal", as_signal, ""},
    {"Waits for", "holders", describe_holders, ""},
    {"On finish", "on_finish_failure", as_failure, ""},
    {"Command", "argv", describe_command, ""},
    {"Worker", "worker", as_flag, ""},
    {"Item", "item", as_text, ""},
    {"Directory", "cwd", as_text, ""},
    {"Input bytes", "stdin_bytes", as_number, ""},
    {"User", "user", as_text, ""},
    {"Group", "group", as_text, ""},
    {"Name", "name", as_text, ""},
    {"Label", "label", as_text, ""},
};

static const struct fact option_facts[] = {
    {"Key", "key", as_text, ""},
    {"Priority", "priority", as_number, "0"},
    {"Slots", "slots", as_number, "1"},
    {"Cores", "cores", as_number, ""},
    {"Memory", "memory", as_size, ""},
    {"GPUs", "gpus", as_fraction, ""},
    {"Devices", "devices", as_text, ""},
    {"Uses", "use", as_words, ""},
    {"Held", "held", as_flag, ""},
    {"After", "after", as_text, ""},
    {"After any", "after_any", as_text, ""},
    {"Time limit", "timeout_ms", as_duration, "0s"},
    {"Retries", "retries", as_number, "0"},
};

static const struct fact time_facts[] = {
    {"Submitted", "submitted_at_ms", as_time, ""},
    {"Started", "started_at_ms", as_time, ""},
    {"Finished", "finished_at_ms", as_time, ""},
};

static void add_fact(struct table *table, const struct fact *fact, const json_t *value)
{
    AUTO_BYTES struct bytes text = {0};
    bool is_state = strcmp(fact->title, "State") == 0;

    fact->describe(value, &text);
    if (text.size == 0 || strcmp(text.data, fact->usual) == 0)
        return;
    table_add(table, fact->title);
    table_add_colored(table, is_state ? describe_color(text.data) : PLAIN, text.data);
}

static void add_facts(struct table *table, const struct fact *facts, size_t count,
                      const json_t *job)
{
    for (const struct fact *fact = facts; fact < facts + count; fact++)
        if (!fact->field || field_given(job, fact->field))
            add_fact(table, fact, fact->field ? json_object_get(job, fact->field) : job);
}

void job_facts_add_options(struct table *table, const json_t *object)
{
    add_facts(table, option_facts, LENGTH(option_facts), object);
}

void job_facts_add(struct table *table, const json_t *job)
{
    static const struct fact variable = {"Environment", "env", as_text, ""};

    add_facts(table, first_facts, LENGTH(first_facts), job);
    job_facts_add_options(table, job);
    add_facts(table, time_facts, LENGTH(time_facts), job);
    ELEMENTS_FOREACH(attempt, json_object_get(job, "history")) {
        if (!field_given(attempt, "output_lost"))
            continue;
        table_add(table, "Output lost");
        table_format(table, "attempt %" PRId64 ": %s", field_number(attempt, "attempt"),
                     field_text(attempt, "output_lost"));
    }
    ELEMENTS_FOREACH(entry, json_object_get(job, "env"))
        add_fact(table, &variable, entry);
}
