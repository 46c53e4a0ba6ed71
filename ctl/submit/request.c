#include "ctl/submit/request.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/job_options.h"
#include "common/resource_limits.h"
#include "common/wire.h"
#include "ctl/cli/job_option_rows.h"
#include "ctl/submit/environment.h"

/* What was given with --env becomes set_env, which overrides a group's. */
static void inherit_environment(json_t *job)
{
    if (field_given(job, "env"))
        json_object_set(job, "set_env", json_object_get(job, "env"));
    if (field_flag(job, "clean_env"))
        json_object_set_new(job, "env", json_array());
    else
        environment_inherit(job);
    json_object_del(job, "clean_env");
}

static void inherit_folder(json_t *job)
{
    struct problem problem;

    if (!field_given(job, "cwd") &&
        !option_folder(&(struct option_row){.field = "cwd"}, ".", job, &problem))
        fail(EX_USAGE, "%s; change to another, or give --cwd", problem.message);
}

static void inherit_limits(json_t *job)
{
    struct resource_limits limits = resource_limits_own();
    AUTO_BYTES struct bytes text = {0};

    resource_limits_format(&limits, &text);
    json_object_set_new(job, "limits", json_string_nocheck(text.data));
}

const struct option_row request_options[] = {
    {"request-id", "ID", "submitting the same ID again adds nothing", option_text, FOR_CALL,
     .field = "request_id"},
    {"unique", "NAME", "add nothing while a job of yours with NAME is unfinished", option_text,
     FOR_CALL, .field = "unique"},
    {0},
};

/* `--after "$(a submit that failed)"` must not start the job at once. */
static void refuse_empty_dependencies(const json_t *job)
{
    for (const struct job_option *option = job_option_table; option->field; option++)
        if (option->type == OPTION_IDS && field_given(job, option->field) &&
            field_is(job, option->field, ""))
            fail(EX_USAGE, "--%s: the value is empty", option->name);
}

/* One word with a blank is most likely a script, but a program's name may hold a blank too. */
static void warn_of_script(const struct invocation *invocation)
{
    if (invocation->operands.count != 1 || field_flag(invocation->given[FOR_JOB], "shell"))
        return;
    const char *word = invocation->operands.items[0];

    if (strchr(word, ' ') && isatty(STDERR_FILENO) && access(word, F_OK) != 0)
        message("'%s' is taken as one program's name; for a shell command, give --shell", word);
}

json_t *request_build(struct invocation *invocation)
{
    json_t *job = invocation->given[FOR_JOB];

    refuse_empty_dependencies(job);
    warn_of_script(invocation);
    job_option_rows_warn_of_past(job);
    ARRAY_FOREACH(word, invocation->operands)
        field_append(job, "argv", wire_from_bytes(*word, strlen(*word)));
    inherit_folder(job);
    inherit_environment(job);
    inherit_limits(job);
    field_set_number(job, "nice", getpriority(PRIO_PROCESS, 0));
    /* Reading it means setting it, which is harmless: execctl creates no files. */
    field_set_number(job, "umask", umask(077));
    json_object_set(invocation->given[FOR_CALL], "job", job);
    return invocation->given[FOR_CALL];
}
