#include "ctl/cli/job_option_rows.h"

#include "common/clock.h"
#include "common/job_options.h"
#include "common/resources.h"
#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/view/describe.h"
#include "ctl/view/message.h"

static bool read_amount(const struct option_row *row, const char *text, json_t *job,
                        struct problem *problem)
{
    return resources_set(&(struct resources){0}, row->field, text, problem) &&
           json_object_set_new(job, row->field, json_string(text)) == 0;
}

bool job_option_rows_read_use(const struct option_row *row, const char *text, json_t *job,
                              struct problem *problem)
{
    if (!resources_set(&(struct resources){0}, row->field, text, problem))
        return false;
    field_append(job, row->field, json_string(text));
    return *text || problem_set(problem, PROBLEM_INVALID, "the value is empty; NAME=0 books none");
}

/* It may be empty, and need not be UTF-8. */
static bool read_item(const struct option_row *row, const char *text, json_t *job,
                      struct problem *problem)
{
    if (field_given(job, row->field))
        return problem_set(problem, PROBLEM_INVALID, "it is given twice; for many, give --each");
    return json_object_set_new(job, row->field, wire_from_bytes(text, strlen(text))) == 0;
}

static const struct {
    option_reader *read;
    enum candidates candidates;
} types[OPTION_TYPE_COUNT] = {
    [OPTION_FLAG] = {.read = option_flag},
    [OPTION_INTEGER] = {.read = option_number},
    [OPTION_DURATION] = {.read = option_duration},
    [OPTION_MOMENT] = {.read = option_moment},
    [OPTION_TEXT] = {.read = option_text},
    [OPTION_GROUP] = {.read = option_group, .candidates = CANDIDATES_GROUPS},
    [OPTION_PATH] = {.read = option_folder},
    [OPTION_INPUT] = {.read = option_path},
    [OPTION_IDS] = {.read = option_ids, .candidates = CANDIDATES_JOBS},
    [OPTION_VARIABLES] = {.read = option_variable},
    [OPTION_ITEM] = {.read = read_item},
    [OPTION_AMOUNT] = {.read = read_amount},
    [OPTION_AMOUNTS] = {.read = job_option_rows_read_use},
};

static struct option_row row_of(const struct job_option *option, bool for_edit)
{
    return (struct option_row){
        .name = option->name,
        .value_name = option->value_name,
        .help = option->help,
        .initial = for_edit ? NULL : option->initial,
        .read = types[option->type].read,
        .section = FOR_JOB,
        .field = option->field,
        .letter = option->letter,
        .minimum = option->minimum,
        .maximum = option->maximum,
        .candidates = types[option->type].candidates,
    };
}

static const struct option_row *fill_once(struct option_row *rows, bool only_editable)
{
    struct option_row *next = rows;

    if (rows->name)
        return rows;
    for (const struct job_option *option = job_option_table; option->field; option++)
        if (option->name && (only_editable ? option->editable : !option->is_for_edits))
            *next++ = row_of(option, only_editable);
    return rows;
}

const struct option_row *job_option_rows_all(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];

    return fill_once(rows, false);
}

const struct option_row *job_option_rows_editable(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];

    return fill_once(rows, true);
}

const struct option_row *job_option_rows_for_copy(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];

    fill_once(rows, false);
    for (struct option_row *row = rows; row->name; row++)
        row->initial = NULL;
    return rows;
}

const struct option_row *job_option_rows_for_schedule(void)
{
    static struct option_row rows[OPTION_ROWS_MAX];
    struct option_row *next = rows;

    for (const struct job_option *option = job_option_table; option->field; option++)
        if (option->name && option->schedulable)
            *next++ = row_of(option, false);
    return rows;
}

void job_option_rows_warn_of_past(const json_t *job)
{
    int64_t at_ms = field_number(job, "start_at_ms");

    if (field_given(job, "start_at_ms") && at_ms < clock_wall_ms())
        message("--at: %s has passed, so the job may start at once", describe_time(at_ms).text);
}
