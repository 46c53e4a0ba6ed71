#include "ctl/submit/batch.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/limits.h"
#include "common/text.h"
#include "common/wire.h"
#include "ctl/cli/job_option_rows.h"
#include "ctl/cli/suggest.h"
#include "ctl/client/field.h"
#include "ctl/submit/request.h"
#include "ctl/submit/stored_input.h"

/* A job may name a later one, so a first pass collects the names. */
struct batch {
    struct list_file *list;
    int64_t position;
    json_t *positions; /* by name */
};

#define REFUSE(batch, ...) list_file_fail((batch)->list, (batch)->position, __VA_ARGS__)

static json_t *parse_line(const struct batch *batch, const char *line)
{
    json_error_t error;
    json_t *object = json_loads(line, JSON_REJECT_DUPLICATES, &error);

    if (!object)
        REFUSE(batch, "bad JSON at column %d: %s (each line must be one whole object)",
               error.column, error.text);
    if (!json_is_object(object))
        REFUSE(batch, "expected an object such as {\"argv\": [\"make\"]}");
    return object;
}

/* A string or a number, as it would stand on a command line. Valid until the next call. */
static const char *as_text(const struct batch *batch, const char *key, const json_t *value)
{
    static char digits[48];

    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_integer(value))
        snprintf(digits, sizeof(digits), "%lld", json_integer_value(value));
    else if (json_is_real(value))
        snprintf(digits, sizeof(digits), "%.15g", json_real_value(value));
    else
        REFUSE(batch, "%s: expected a string or a number", key);
    return digits;
}

static void note_name(const struct batch *batch, const json_t *value)
{
    const char *name = as_text(batch, "name", value);

    if (field_given(batch->positions, name))
        REFUSE(batch, "the name '%s' is already used on line %" PRId64, name,
               list_file_line(batch->list, field_number(batch->positions, name)));
    field_set_number(batch->positions, name, batch->position);
}

static void collect_name(const struct batch *batch, const char *line)
{
    json_auto_t *object = parse_line(batch, line);
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value)
        if (text_spells(key, "name") && !json_is_null(value))
            note_name(batch, value);
}

static const struct option_row *find_row(const struct option_row *rows, const char *key)
{
    for (const struct option_row *row = rows; row->name; row++)
        if (text_spells(key, row->name))
            return row;
    return NULL;
}

static _Noreturn void refuse_key(const struct batch *batch, const char *key)
{
    const struct option_row *misplaced = find_row(request_options, key);
    struct suggestion suggestion = {.typed = key};

    if (misplaced)
        REFUSE(batch, "%s is for a whole submission; give --%s to execctl", key, misplaced->name);
    suggest_consider(&suggestion, "argv");
    for (const struct option_row *row = job_option_rows_all(); row->name; row++)
        suggest_consider(&suggestion, row->name);
    if (suggestion.best)
        REFUSE(batch, "unknown key '%s' (did you mean '%s'?)", key, suggestion.best);
    REFUSE(batch, "unknown key '%s'; a line takes argv and the long options of submit", key);
}

/* A number is an id. A string is a name in the file if there is one, else ids. */
static void add_dependency(const struct batch *batch, const struct option_row *row,
                           const json_t *value, json_t *job)
{
    struct problem problem;
    const char *text = as_text(batch, row->name, value);
    json_t *position = json_is_string(value) ? json_object_get(batch->positions, text) : NULL;
    char field[32];

    snprintf(field, sizeof(field), "%s_positions", row->field);
    if (position)
        field_append(job, field, json_incref(position));
    else if (!*text || !row->read(row, text, job, &problem))
        REFUSE(batch, "%s: '%s' is neither a name in this file nor a job id", row->name, text);
}

static void add_text(const struct batch *batch, const struct option_row *row, const char *text,
                     json_t *job)
{
    struct problem problem;

    if (!row->read(row, text, job, &problem))
        REFUSE(batch, "%s: %s", row->name, problem.message);
}

static void add_value(const struct batch *batch, const struct option_row *row, const json_t *value,
                      json_t *job)
{
    if (row->read == option_ids)
        add_dependency(batch, row, value, job);
    else if (row->value_name)
        add_text(batch, row, as_text(batch, row->name, value), job);
    else if (json_is_boolean(value))
        json_object_set_new(job, row->field, json_boolean(json_is_true(value)));
    else
        REFUSE(batch, "%s: expected true or false", row->name);
}

static void add_variables(const struct batch *batch, const struct option_row *row,
                          json_t *variables, json_t *job)
{
    const char *name;
    json_t *value;

    json_object_foreach(variables, name, value) {
        AUTO_FREE char *entry = xformat("%s=%s", name, as_text(batch, row->name, value));

        if (strchr(name, '='))
            REFUSE(batch, "%s: the name '%s' has an = in it", row->name, name);
        add_text(batch, row, entry, job);
    }
}

static void add_option(const struct batch *batch, const struct option_row *row, json_t *value,
                       json_t *job)
{
    bool repeats = row->read == option_ids || row->read == option_variable ||
                   row->read == job_option_rows_read_use;

    if (json_is_array(value) && repeats) {
        ELEMENTS_FOREACH(element, value)
            add_value(batch, row, element, job);
    } else if (json_is_object(value) && row->read == option_variable) {
        add_variables(batch, row, value, job);
    } else if (!json_is_null(value)) {
        add_value(batch, row, value, job);
    }
}

static void add_command(const struct batch *batch, json_t *argv, json_t *job)
{
    AUTO_BYTES struct bytes words = {0};

    if (!wire_to_strings(argv, &words) || words.size == 0)
        REFUSE(batch, "argv: expected a list of strings such as [\"make\", \"test\"]");
    json_object_set(job, "argv", argv);
}

static void refuse_repetition(const struct batch *batch, json_t *seen, const char *name)
{
    if (field_given(seen, name))
        REFUSE(batch, "%s is set twice, in two spellings", name);
    json_object_set_new(seen, name, json_true());
}

static void add_job(const struct batch *batch, const char *line, struct bytes *jobs)
{
    json_auto_t *object = parse_line(batch, line);
    json_auto_t *job = json_object();
    json_auto_t *seen = json_object();
    struct problem problem;
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value) {
        const struct option_row *row = find_row(job_option_rows_all(), key);

        if (row)
            add_option(batch, row, value, job);
        else if (text_spells(key, "argv"))
            add_command(batch, value, job);
        else
            refuse_key(batch, key);
        refuse_repetition(batch, seen, row ? row->name : "argv");
    }
    if (!field_given(job, "argv"))
        REFUSE(batch, "argv is missing");
    if (!stored_input_gather(job, &problem))
        REFUSE(batch, "stdin: %s", problem.message);
    wire_encode(job, jobs);
}

void batch_read(struct list_file *list, struct bytes *jobs)
{
    AUTO_BYTES struct bytes lines = {0};
    json_auto_t *positions = json_object();
    struct batch batch = {.list = list, .positions = positions};
    size_t size;

    for (const char *line; (line = list_file_next(list, &size)); batch.position++) {
        if (list->count > LIMIT_SUBMISSION_JOBS)
            REFUSE(&batch, "a batch holds at most %d jobs", LIMIT_SUBMISSION_JOBS);
        collect_name(&batch, line);
        strings_add(&lines, line);
    }
    batch.position = 0;
    STRINGS_FOREACH(line, &lines) {
        add_job(&batch, line, jobs);
        batch.position++;
    }
}
