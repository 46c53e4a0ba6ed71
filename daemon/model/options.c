#include "model/options.h"

#include <stdlib.h>

#include "common/resources.h"

static void *field_of(const struct options *options, const struct job_option *row)
{
    return (char *)options + row->offset;
}

static void read_entry(struct options *options, const char *entry)
{
    size_t length = strcspn(entry, "=");
    const struct job_option *row = job_option_find(entry, length);
    const char *value = entry + length + 1;

    if (!row || row->is_for_context || !entry[length])
        return;
    if (job_option_is_number(row))
        *(int64_t *)field_of(options, row) = strtoll(value, NULL, 10);
    else if (job_option_is_list(row))
        strings_add(field_of(options, row), value);
    else
        *(const char **)field_of(options, row) = value;
}

const char *options_read(struct options *options, const char *list)
{
    *options = (struct options){0};
    for (const struct job_option *row = job_option_table; row->field; row++)
        if (job_option_is_number(row) && !row->is_for_context)
            *(int64_t *)field_of(options, row) = OPTION_UNSET;
    if (!list)
        return NULL;
    for (; *list; list += strlen(list) + 1)
        read_entry(options, list);
    options->form.is_for_worker = options->worker == 1;
    return list + 1;
}

static bool is_inherited_text(const struct job_option *row)
{
    return row->type == OPTION_TEXT || row->type == OPTION_GROUP || row->type == OPTION_AMOUNT ||
           row->type == OPTION_AMOUNTS || row->type == OPTION_INPUT;
}

void options_inherit(struct options *options, const struct options *shared)
{
    bool has_time = options->delay_ms != OPTION_UNSET || options->start_at_ms != OPTION_UNSET;
    int64_t delay_ms = options->delay_ms, start_at_ms = options->start_at_ms;

    for (const struct job_option *row = job_option_table; row->field; row++) {
        void *own = field_of(options, row);

        if (row->is_for_context)
            continue;
        if (job_option_is_number(row) && *(int64_t *)own == OPTION_UNSET)
            *(int64_t *)own = *(int64_t *)field_of(shared, row);
        else if (is_inherited_text(row) && !*(const char **)own)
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

/* The values were checked when they came in. */
static void change_resources(struct bytes *text, int64_t cores, const char *memory,
                             const char *gpus, const char *use)
{
    if (cores == OPTION_UNSET && !memory && !gpus && !use)
        return;
    struct resources resources = resources_decode(bytes_text(text));
    struct problem unused;

    resources.cores = given_or(cores, resources.cores);
    if (memory)
        resources_set(&resources, "memory", memory, &unused);
    if (gpus)
        resources_set(&resources, "gpus", gpus, &unused);
    if (use)
        resources_set(&resources, "use", use, &unused);
    resources_encode(&resources, text);
}

void options_default_resources(const struct group_settings *group, struct bytes *resources)
{
    change_resources(resources, group->cores ? group->cores : OPTION_UNSET, group->memory.data,
                     group->gpus.data, group->use.data);
}

void options_apply_resources(const struct options *options, struct bytes *resources)
{
    change_resources(resources, options->cores, options->memory, options->gpus, options->use);
}

void options_apply(const struct options *options, struct job *job, int64_t now_ms)
{
    job->flags |= (options->shell == 1 ? JOB_SHELL : 0) | (options->hold == 1 ? JOB_HELD : 0) |
                  (options->clean_env == 1 ? JOB_CLEAN_ENV : 0);
    if (options->worker == 1)
        job->flags |= JOB_WORKER | (options->nul_ended == 1 ? JOB_NUL_ENDED : 0);
    if (options->leftovers)
        job->flags |=
            strcmp(options->leftovers, "end") == 0 ? JOB_ENDS_LEFTOVERS : JOB_AWAITS_LEFTOVERS;
    job->priority = (int32_t)given_or(options->priority, job->priority);
    job->slots = (int32_t)given_or(options->slots, job->slots);
    job->limits = (struct job_limits){
        .timeout_ms = given_or(options->timeout_ms, job->limits.timeout_ms),
        .retries = given_or(options->retries, job->limits.retries),
        .retry_delay_ms = given_or(options->retry_delay_ms, job->limits.retry_delay_ms),
    };
    if (options->first != OPTION_UNSET)
        job->flags = (job->flags & ~(uint32_t)JOB_FIRST) | (options->first ? JOB_FIRST : 0);
    options_apply_resources(options, &job->resources);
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
    bytes_free(&options->form.names);
    bytes_free(&options->item);
}
