#include "api/job_options.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "api/user_names.h"
#include "common/limits.h"
#include "common/resource_limits.h"
#include "common/resources.h"
#include "common/wire.h"

#define DEFAULT_UMASK 022

static void add_entry(struct bytes *list, const struct job_option *row, const char *value)
{
    bytes_add_text(list, row->field);
    bytes_add_text(list, "=");
    strings_add(list, value);
}

static bool check_number(const struct job_option *row, const json_t *value, struct problem *problem)
{
    int64_t number = json_integer_value(value);

    if (row->type == OPTION_FLAG && !json_is_boolean(value))
        return problem_set(problem, PROBLEM_INVALID, "%s must be true or false", row->field);
    if (row->type != OPTION_FLAG &&
        (!json_is_integer(value) || number < row->minimum || number > row->maximum))
        return problem_set(problem, PROBLEM_INVALID,
                           "%s must be a whole number from %" PRId64 " to %" PRId64, row->field,
                           row->minimum, row->maximum);
    return true;
}

static bool encode_number(const struct job_option *row, const json_t *value, struct bytes *list,
                          struct problem *problem)
{
    int64_t number = json_is_true(value) ? 1 : json_integer_value(value);

    if (!check_number(row, value, problem))
        return false;
    bytes_format(list, "%s=%" PRId64 "%c", row->field, number, '\0');
    return true;
}

static bool encode_text(const struct job_option *row, const json_t *value, struct bytes *list,
                        struct problem *problem)
{
    AUTO_RANGES struct ranges ids = {0};

    if (!json_is_string(value))
        return problem_set(problem, PROBLEM_INVALID, "%s must be a string", row->field);
    if (row->type != OPTION_IDS && json_string_length(value) > LIMIT_TEXT_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "the %s is longer than %d bytes", row->field,
                           LIMIT_TEXT_BYTES);
    if (row->type == OPTION_IDS && !ranges_parse(&ids, json_string_value(value), problem))
        return false;
    add_entry(list, row, json_string_value(value));
    return true;
}

static bool read_path(const json_t *value, struct bytes *path, struct problem *problem)
{
    return (wire_to_bytes(value, path) && bytes_text(path)[0] == '/' &&
            strlen(path->data) == path->size) ||
           problem_set(problem, PROBLEM_INVALID, "cwd must be an absolute path");
}

static bool encode_path(const struct job_option *row, const json_t *value, struct bytes *list,
                        struct problem *problem)
{
    AUTO_BYTES struct bytes path = {0};

    if (!read_path(value, &path, problem))
        return false;
    add_entry(list, row, path.data);
    return true;
}

static bool encode_positions(const struct job_option *row, const json_t *value, struct bytes *list,
                             struct problem *problem)
{
    AUTO_RANGES struct ranges ordinals = {0};
    AUTO_BYTES struct bytes text = {0};
    bool is_valid = json_is_array(value);
    size_t index;
    const json_t *each;

    json_array_foreach(value, index, each) {
        int64_t position = json_is_integer(each) ? json_integer_value(each) : -1;

        is_valid = is_valid && position >= 0 && position < LIMIT_SUBMISSION_JOBS;
        if (is_valid)
            ranges_add(&ordinals, position + 1, position + 1);
    }
    if (!is_valid)
        return problem_set(problem, PROBLEM_INVALID, "%s must be a list of positions of jobs",
                           row->field);
    ranges_merge(&ordinals);
    ranges_format(&ordinals, &text);
    add_entry(list, row, bytes_text(&text));
    return true;
}

static bool read_list(const struct job_option *row, const json_t *value, struct bytes *strings,
                      struct problem *problem)
{
    return wire_to_strings(value, strings) ||
           problem_set(problem, PROBLEM_INVALID, "%s must be a list of strings without NUL bytes",
                       row->field);
}

static bool encode_list(const struct job_option *row, const json_t *value, struct bytes *list,
                        struct problem *problem)
{
    AUTO_BYTES struct bytes strings = {0};

    if (!read_list(row, value, &strings, problem))
        return false;
    STRINGS_FOREACH(string, &strings)
        add_entry(list, row, string);
    return true;
}

static bool encode_item(const struct job_option *row, const json_t *value, struct bytes *list,
                        struct problem *problem)
{
    json_auto_t *values = json_is_array(value) ? NULL : json_pack("[O]", value);

    return encode_list(row, values ? values : value, list, problem);
}

/* Appends a number or a string as a user would write it. */
static bool add_amount(const json_t *value, struct bytes *text)
{
    if (json_is_number(value))
        bytes_format(text, "%.15g", json_number_value(value));
    else if (json_is_string(value))
        bytes_format(text, "%s%s", text->size ? " " : "", json_string_value(value));
    return json_is_number(value) || json_is_string(value);
}

static bool encode_amounts(const struct job_option *row, const json_t *value, struct bytes *list,
                           struct problem *problem)
{
    AUTO_BYTES struct bytes text = {0};
    bool is_list = row->type == OPTION_AMOUNTS;
    bool is_valid = is_list ? json_is_array(value) : add_amount(value, &text);

    for (size_t i = 0; is_valid && i < json_array_size(value); i++)
        is_valid =
            json_is_string(json_array_get(value, i)) && add_amount(json_array_get(value, i), &text);
    if (!is_valid || text.size > LIMIT_TEXT_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "%s must be %s", row->field,
                           is_list ? "a short list of strings" : "a number or a short string");
    add_entry(list, row, bytes_text(&text));
    return resources_set(&(struct resources){0}, row->field, bytes_text(&text), problem);
}

typedef bool encoder(const struct job_option *row, const json_t *value, struct bytes *list,
                     struct problem *problem);

static encoder *const encoders[OPTION_TYPE_COUNT] = {
    [OPTION_FLAG] = encode_number,         [OPTION_INTEGER] = encode_number,
    [OPTION_DURATION] = encode_number,     [OPTION_MOMENT] = encode_number,
    [OPTION_TEXT] = encode_text,           [OPTION_GROUP] = encode_text,
    [OPTION_PATH] = encode_path,           [OPTION_IDS] = encode_text,
    [OPTION_POSITIONS] = encode_positions, [OPTION_WORDS] = encode_list,
    [OPTION_VARIABLES] = encode_list,      [OPTION_INPUT] = encode_text,
    [OPTION_AMOUNT] = encode_amounts,      [OPTION_AMOUNTS] = encode_amounts,
    [OPTION_ITEM] = encode_item,
};

static bool is_for_one_job(const struct job_option *row)
{
    return row->type == OPTION_POSITIONS || row->offset == offsetof(struct options, unique);
}

static bool is_for_submission(const struct job_option *row)
{
    size_t form = offsetof(struct options, form);

    return row->is_for_context ||
           (row->offset >= form && row->offset < form + sizeof(struct item_form));
}

static bool check_use(const struct job_option *row, enum options_use use, struct problem *problem)
{
    if (use == OPTIONS_TO_EDIT && !row->editable)
        return problem_set(problem, PROBLEM_INVALID, "a job's %s cannot be edited", row->field);
    if (use != OPTIONS_TO_EDIT && row->is_for_edits)
        return problem_set(problem, PROBLEM_INVALID, "%s is for an edit", row->field);
    if (use == OPTIONS_SHARED && is_for_one_job(row))
        return problem_set(problem, PROBLEM_INVALID, "%s is for the entries of `jobs`", row->field);
    if (use == OPTIONS_OF_ONE_JOB && is_for_submission(row))
        return problem_set(problem, PROBLEM_INVALID, "%s is for a submission as a whole",
                           row->field);
    return true;
}

static bool read_limits(const json_t *value, struct bytes *text, struct problem *problem)
{
    if (!json_is_string(value) || json_string_length(value) > LIMIT_TEXT_BYTES ||
        !resource_limits_parse(json_string_value(value), &(struct resource_limits){0}))
        return problem_set(problem, PROBLEM_INVALID,
                           "limits must read like core=0:unlimited,nofile=1024:4096");
    bytes_add_text(text, json_string_value(value));
    return true;
}

static bool read_into_context(const struct job_option *row, const json_t *value,
                              struct context *context, struct problem *problem)
{
    if (row->type == OPTION_VARIABLES)
        return read_list(row, value, &context->set_env, problem);
    if (row->type == OPTION_TEXT)
        return read_limits(value, &context->limits, problem);
    if (strcmp(row->field, "nice") == 0)
        context->nice = (int32_t)json_integer_value(value);
    else
        context->umask = (uint32_t)json_integer_value(value);
    return check_number(row, value, problem);
}

static bool check_leftovers(const json_t *value, struct problem *problem)
{
    const char *text = json_is_string(value) ? json_string_value(value) : "";

    return strcmp(text, "wait") == 0 || strcmp(text, "end") == 0 ||
           problem_set(problem, PROBLEM_INVALID, "leftovers must be wait or end");
}

static bool encode(const struct job_option *row, const json_t *value, struct bytes *list,
                   struct context *context, struct problem *problem)
{
    if (context && row->is_for_context)
        return read_into_context(row, value, context, problem);
    if (context && row->offset == offsetof(struct options, env))
        return read_list(row, value, &context->env, problem);
    if (context && row->offset == offsetof(struct options, cwd))
        return read_path(value, &context->cwd, problem);
    if (row->offset == offsetof(struct options, leftovers) && !check_leftovers(value, problem))
        return false;
    return encoders[row->type](row, value, list, problem);
}

bool job_options_encode(json_t *object, enum options_use use, struct bytes *list,
                        struct context *context, struct problem *problem)
{
    const char *name;
    json_t *value;

    if (object && !json_is_object(object))
        return problem_set(problem, PROBLEM_INVALID, "a job must be an object");
    if (json_is_integer(json_object_get(object, "delay_ms")) &&
        json_is_integer(json_object_get(object, "start_at_ms")))
        return problem_set(problem, PROBLEM_INVALID, "a job takes a delay or a time, not both");
    json_object_foreach(object, name, value) {
        const struct job_option *row = job_option_find(name, strlen(name));

        if (!row)
            return problem_set(problem, PROBLEM_INVALID, "a job has no option '%.100s'", name);
        if (!json_is_null(value) &&
            (!check_use(row, use, problem) || !encode(row, value, list, context, problem)))
            return false;
    }
    return true;
}

bool job_options_encode_shared(const struct call *call, json_t *object, struct bytes *list,
                               struct context *context, struct problem *problem)
{
    *context = (struct context){
        .uid = call->caller->uid,
        .gid = call->caller->gid,
        .umask = DEFAULT_UMASK,
        .nice = PRIO_MIN,
        .groups = bytes_copy(&call->caller->groups),
    };
    strings_add(list, "group=" DEFAULT_GROUP);
    if (geteuid() != 0 && call->caller->uid != geteuid())
        return problem_set(problem, PROBLEM_FORBIDDEN, "this daemon runs only its own user's jobs");
    if (!job_options_encode(object, OPTIONS_SHARED, list, context, problem))
        return false;
    if (context->cwd.size == 0)
        bytes_add_text(&context->cwd, "/");
    return true;
}

void job_options_note_closed(const struct call *call, const struct group_state *group,
                             struct ranges *closed)
{
    if (!group || group->settings.allow.size == 0 || identity_is_admin(call->caller) ||
        user_names_list_includes(&call->server->names, &group->settings.allow, call->caller))
        return;
    ranges_add(closed, group->id, group->id);
    ranges_merge(closed);
}
