#include "core/options.h"

#include <stdlib.h>

#include "common/duration.h"
#include "common/limits.h"
#include "common/memory.h"

#define FIELD(field, option_type) .offset = offsetof(struct options, field), .type = (option_type)
#define NUMBER(field, least, most)                                                                 \
    FIELD(field, OPTION_INTEGER), .minimum = (least), .maximum = (most)

static const struct option_row rows[] = {
    {"argv", FIELD(argv, OPTION_LIST)},
    {"env", FIELD(env, OPTION_LIST)},
    {"cwd", FIELD(cwd, OPTION_PATH)},
    {"umask", NUMBER(umask, 0, 0777)},
    {"shell", FIELD(shell, OPTION_FLAG)},
    {"clean_env", FIELD(clean_env, OPTION_FLAG)},
    {"hold", FIELD(hold, OPTION_FLAG)},
    {"name", FIELD(name, OPTION_TEXT)},
    {"key", FIELD(key, OPTION_TEXT)},
    {"group", FIELD(group, OPTION_TEXT), .editable = true},
    {"label", FIELD(label, OPTION_TEXT), .editable = true},
    {"after", FIELD(after[AFTER_SUCCESS], OPTION_IDS), .editable = true},
    {"after_any", FIELD(after[AFTER_ANY], OPTION_IDS), .editable = true},
    {"after_positions", FIELD(after_ordinals[AFTER_SUCCESS], OPTION_POSITIONS)},
    {"after_any_positions", FIELD(after_ordinals[AFTER_ANY], OPTION_POSITIONS)},
    {"priority", NUMBER(priority, -LIMIT_PRIORITY, LIMIT_PRIORITY), .editable = true},
    {"slots", NUMBER(slots, 1, LIMIT_CHILDREN), .editable = true},
    {"delay_ms", NUMBER(delay_ms, 0, DURATION_MAX_MS), .editable = true},
    {"start_at_ms", NUMBER(start_at_ms, -DURATION_MAX_MS, 100 * DURATION_MAX_MS), .editable = true},
    {"timeout_ms", NUMBER(limits.timeout_ms, 0, DURATION_MAX_MS), .editable = true},
    {"retries", NUMBER(limits.retries, 0, LIMIT_RETRIES), .editable = true},
    {"retry_delay_ms", NUMBER(limits.retry_delay_ms, 0, DURATION_MAX_MS), .editable = true},
};

static bool is_number(const struct option_row *row)
{
    return row->type == OPTION_FLAG || row->type == OPTION_INTEGER;
}

static void *field_of(const struct options *options, const struct option_row *row)
{
    return (char *)options + row->offset;
}

const struct option_row *option_find(const char *name, size_t length)
{
    for (const struct option_row *row = rows; row < rows + LENGTH(rows); row++)
        if (row->name[0] == name[0] && strncmp(row->name, name, length) == 0 && !row->name[length])
            return row;
    return NULL;
}

static void read_entry(struct options *options, const char *entry)
{
    size_t length = strcspn(entry, "=");
    const struct option_row *row = option_find(entry, length);
    const char *value = entry + length + 1;

    if (!row || !entry[length])
        return;
    if (is_number(row))
        *(int64_t *)field_of(options, row) = strtoll(value, NULL, 10);
    else if (row->type == OPTION_LIST)
        strings_add(field_of(options, row), value);
    else
        *(const char **)field_of(options, row) = value;
}

const char *options_read(struct options *options, const char *list)
{
    *options = (struct options){0};
    for (const struct option_row *row = rows; row < rows + LENGTH(rows); row++)
        if (is_number(row))
            *(int64_t *)field_of(options, row) = OPTION_UNSET;
    if (!list)
        return NULL;
    for (; *list; list += strlen(list) + 1)
        read_entry(options, list);
    return list + 1;
}

void options_inherit(struct options *options, const struct options *shared)
{
    bool has_time = options->delay_ms != OPTION_UNSET || options->start_at_ms != OPTION_UNSET;
    int64_t delay_ms = options->delay_ms, start_at_ms = options->start_at_ms;

    for (const struct option_row *row = rows; row < rows + LENGTH(rows); row++) {
        void *own = field_of(options, row);

        if (is_number(row) && *(int64_t *)own == OPTION_UNSET)
            *(int64_t *)own = *(int64_t *)field_of(shared, row);
        else if (row->type == OPTION_TEXT && !*(const char **)own)
            *(const char **)own = *(const char **)field_of(shared, row);
    }
    if (has_time) {
        options->delay_ms = delay_ms;
        options->start_at_ms = start_at_ms;
    }
    options->borrows_argv = options->argv.size == 0;
    if (options->borrows_argv)
        options->argv = shared->argv;
}

static int64_t given_or(int64_t option, int64_t current)
{
    return option == OPTION_UNSET ? current : option;
}

static void replace_text(struct bytes *text, const char *option)
{
    if (!option)
        return;
    bytes_clear(text);
    bytes_add_text(text, option);
}

static void apply_time(const struct options *options, struct job *job, int64_t now_ms)
{
    bool is_delay = options->delay_ms != OPTION_UNSET;

    if (!is_delay && options->start_at_ms == OPTION_UNSET)
        return;
    /* now_ms is rounded down, and a delay must never fall short. */
    int64_t due = !is_delay           ? options->start_at_ms
                  : options->delay_ms ? now_ms + 1 + options->delay_ms
                                      : 0;
    job->due_at_ms = due > now_ms ? due : 0;
    job->flags &= ~(uint32_t)(JOB_BACKS_OFF | JOB_DUE_IS_DELAY);
    job->flags |= is_delay ? JOB_DUE_IS_DELAY : 0;
}

void options_apply(const struct options *options, struct job *job, int64_t now_ms)
{
    job->flags |= (options->shell == 1 ? JOB_SHELL : 0) | (options->hold == 1 ? JOB_HELD : 0) |
                  (options->clean_env == 1 ? JOB_CLEAN_ENV : 0);
    job->priority = (int32_t)given_or(options->priority, job->priority);
    job->slots = (int32_t)given_or(options->slots, job->slots);
    job->limits = (struct job_limits){
        .timeout_ms = given_or(options->limits.timeout_ms, job->limits.timeout_ms),
        .retries = given_or(options->limits.retries, job->limits.retries),
        .retry_delay_ms = given_or(options->limits.retry_delay_ms, job->limits.retry_delay_ms),
    };
    replace_text(&job->key, options->key);
    replace_text(&job->label, options->label);
    apply_time(options, job, now_ms);
}

bool options_have_dependencies(const struct options *options)
{
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        if (options->after[kind] || options->after_ordinals[kind])
            return true;
    return false;
}

void options_free(struct options *options)
{
    if (!options->borrows_argv)
        bytes_free(&options->argv);
    bytes_free(&options->env);
}
