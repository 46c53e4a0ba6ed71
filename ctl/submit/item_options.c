#include "ctl/submit/item_options.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/placeholder.h"
#include "common/text.h"
#include "common/wire.h"

/* An item need not be UTF-8, and a name is only shown. */
static bool option_name(const struct option_row *row, const char *text, json_t *object,
                        struct problem *problem)
{
    AUTO_BYTES struct bytes escaped = {0};

    if (text_is_utf8(text, strlen(text)))
        return option_text(row, text, object, problem);
    text_escape(&escaped, text, strlen(text));
    return option_text(row, escaped.data, object, problem);
}

static const struct varying_option {
    struct option_row row; /* for a job's own options */
    enum section section;  /* these two say where the request has it */
    const char *field;
    bool delivers_item;
} varying_options[] = {
    {{"name", .read = option_name, .field = "name"}, FOR_JOB, "name", false},
    {{"label", .read = option_text, .field = "label"}, FOR_JOB, "label", false},
    {{"key", .read = option_text, .field = "key"}, FOR_JOB, "key", false},
    {{"unique", .read = option_text, .field = "unique"}, FOR_CALL, "unique", false},
    {{"cwd", .read = option_folder, .field = "cwd"}, FOR_JOB, "cwd", true},
    {{"stdin", .read = option_path, .field = "stdin"}, FOR_JOB, "stdin", true},
    {{"env", .read = option_variable, .field = "env"}, FOR_JOB, "set_env", true},
};

#define VARYING_FOREACH(option)                                                                    \
    for (const struct varying_option *(option) = varying_options;                                  \
         (option) < varying_options + LENGTH(varying_options); (option)++)

/* The request has a folder in full, but braces in the name of the current one are plain text. */
static const char *less_current_folder(const char *path)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    size_t length = here && here[1] ? strlen(here) : 0;

    if (!here || strncmp(path, here, length) != 0 || (path[length] && path[length] != '/'))
        return path;
    return path + length + (path[length] == '/');
}

/* Appends its values to a string list. */
static void add_typed(const struct invocation *invocation, const struct varying_option *option,
                      struct bytes *texts)
{
    const json_t *value = json_object_get(invocation->given[option->section], option->field);
    AUTO_BYTES struct bytes text = {0};

    if (json_is_array(value))
        wire_to_strings(value, texts);
    else if (value && wire_to_bytes(value, &text))
        strings_add(texts,
                    option->row.read == option_folder ? less_current_folder(text.data) : text.data);
}

void item_options_add_text(const struct invocation *invocation, struct bytes *text)
{
    AUTO_BYTES struct bytes texts = {0};

    VARYING_FOREACH(option)
        add_typed(invocation, option, &texts);
    STRINGS_FOREACH(typed, &texts)
        bytes_format(text, " %s", typed);
}

/* NULL if it has no placeholder. */
static json_t *read_templates(const struct bytes *texts, const struct item_form *form)
{
    json_auto_t *templates = json_array();
    size_t placeholders = 0;

    STRINGS_FOREACH(typed, texts) {
        AUTO_BYTES struct bytes text = {0};

        placeholder_encode_marker(form, typed, &text);
        placeholders += placeholder_count(form, text.data);
        json_array_append_new(templates, json_string_nocheck(text.data));
    }
    return placeholders > 0 ? json_incref(templates) : NULL;
}

void item_options_take(struct item_options *options, struct invocation *invocation,
                       const struct item_form *form)
{
    options->templates = json_object();
    VARYING_FOREACH(option) {
        AUTO_BYTES struct bytes texts = {0};

        add_typed(invocation, option, &texts);
        json_t *templates = read_templates(&texts, form);
        if (!templates)
            continue;
        json_object_set_new(options->templates, option->row.field, templates);
        if (option->delivers_item && form->is_for_worker)
            fail(EX_USAGE,
                 "a placeholder in --%s would give each item a worker of its own; put that value "
                 "in the item, or leave out --worker",
                 option->row.name);
        json_object_del(invocation->given[option->section], option->field);
    }
}

static void add_last_submission(struct ranges *ids, struct client *client)
{
    json_auto_t *listing = client_query(
        client, "ListBrief", json_pack("{s:{s:s},s:i}", "select", "ids", "last", "limit", 1));
    const json_t *job = json_array_get(json_object_get(listing, "jobs"), 0);
    json_auto_t *shown =
        client_query(client, "Show", json_pack("{s:I}", "id", (json_int_t)field_number(job, "id")));

    ranges_add_text(ids, field_text(json_object_get(shown, "job"), "submission"));
}

void item_options_take_after(struct item_options *options, struct invocation *invocation,
                             int64_t jobs)
{
    const char *text = field_text(invocation->given[FOR_EXECCTL], "after_each");
    double named = 0;

    ranges_add_text(&options->after, text);
    if (options->after.wants_last && options->after.list.count > 0)
        fail(EX_USAGE, "--after-each takes ids or last, not both");
    if (options->after.wants_last && invocation_flag(invocation, "dry_run"))
        return;
    if (options->after.wants_last)
        add_last_submission(&options->after, &invocation->client);
    ARRAY_FOREACH(range, options->after.list)
        named += (double)(range->last - range->first + 1);
    if (named != (double)jobs)
        fail(EX_USAGE,
             "--after-each needs one job for each new one, but '%s' names %.15g for %" PRId64, text,
             named, jobs);
}

void item_options_free(struct item_options *options)
{
    json_decref(options->templates);
    ranges_free(&options->after);
}

bool item_options_exist(const struct item_options *options)
{
    return json_object_size(options->templates) > 0 || options->after.list.count > 0;
}

bool item_options_deliver_item(const struct item_options *options)
{
    VARYING_FOREACH(option)
        if (option->delivers_item && field_given(options->templates, option->row.field))
            return true;
    return false;
}

static int64_t after_id(struct item_options *options, int64_t ordinal)
{
    if (ordinal <= options->after_passed)
        options->after_passed = (int64_t)(options->after_index = 0);
    for (;; options->after_index++) {
        const struct range *range = &options->after.list.items[options->after_index];
        int64_t id = range->first + ordinal - options->after_passed - 1;

        if (id <= range->last)
            return id;
        options->after_passed += range->last - range->first + 1;
    }
}

static void fill(const struct option_row *row, const char *template, const struct items *items,
                 json_t *own)
{
    AUTO_BYTES struct bytes text = {0};
    struct problem problem;

    placeholder_replace_all(&text, &items->form, template, &items->item);
    if (row->read(row, bytes_text(&text), own, &problem))
        return;
    AUTO_FREE char *cause = xformat("--%s: %s", row->name, problem.message);
    items_fail(items, cause);
}

json_t *item_options_fill(struct item_options *options, const struct items *items)
{
    json_t *own = json_object();

    VARYING_FOREACH(option)
        ELEMENTS_FOREACH(template, json_object_get(options->templates, option->row.field))
            fill(&option->row, json_string_value(template), items, own);
    if (options->after.list.count > 0)
        json_object_set_new(own, "after",
                            json_sprintf("%" PRId64, after_id(options, items->item.ordinal)));
    return own;
}
