#include "ctl/submit/request.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/job_options.h"
#include "common/wire.h"
#include "ctl/cli/job_rows.h"

const struct option_row request_options[] = {
    {"request-id", "ID", "submitting the same ID again adds nothing", option_text, FOR_CALL,
     .field = "request_id"},
    {"unique", "NAME", "add nothing while a job of yours with NAME is unfinished", option_text,
     FOR_CALL, .field = "unique"},
    {0},
};

/* What a service manager tells a service is not meant for the jobs that it submits. */
static bool is_inherited(const char *entry)
{
    static const char *const withheld[] = {
        "NOTIFY_SOCKET=",  "LISTEN_",           "WATCHDOG_", "INVOCATION_ID=",
        "JOURNAL_STREAM=", "SYSTEMD_EXEC_PID=", "MAINPID=",  "MANAGERPID=",
    };

    for (size_t i = 0; i < LENGTH(withheld); i++)
        if (*entry == *withheld[i] && strncmp(entry, withheld[i], strlen(withheld[i])) == 0)
            return false;
    return *entry != '=' && strchr(entry, '=');
}

static void inherit_environment(json_t *job)
{
    json_t *variables = json_array();

    if (!field_flag(job, "clean_env"))
        for (char **entry = environ; *entry; entry++)
            if (is_inherited(*entry))
                json_array_append_new(variables, wire_from_bytes(*entry, strlen(*entry)));
    json_array_extend(variables, json_object_get(job, "env"));
    json_object_set_new(job, "env", variables);
    json_object_del(job, "clean_env");
}

static void inherit_folder(json_t *job)
{
    struct problem problem;

    if (!field_given(job, "cwd") &&
        !option_folder(&(struct option_row){.field = "cwd"}, ".", job, &problem))
        fail(EX_USAGE, "%s; change to another, or give --cwd", problem.message);
}

/* `--after "$(a submit that failed)"` must not start the job at once. */
static void refuse_empty_dependencies(const json_t *job)
{
    for (const struct job_option *option = job_option_table; option->field; option++)
        if (option->type == OPTION_IDS && field_given(job, option->field) &&
            field_is(job, option->field, ""))
            fail(EX_USAGE, "--%s: the value is empty", option->name);
}

/* Some queues give every command to a shell. Only a guess, as a program's name may hold a blank. */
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
    job_rows_warn_of_past(job);
    ARRAY_FOREACH(word, invocation->operands)
        field_append(job, "argv", wire_from_bytes(*word, strlen(*word)));
    inherit_folder(job);
    inherit_environment(job);
    /* Reading it means setting it, which is harmless: execctl creates no files. */
    field_set_number(job, "umask", umask(077));
    json_object_set(invocation->given[FOR_CALL], "job", job);
    return invocation->given[FOR_CALL];
}
