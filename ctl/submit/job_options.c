#include "ctl/submit/job_options.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/limits.h"
#include "common/wire.h"

const struct option_row job_options[] = {
    {"group", "GROUP", "the group to run in (default: default)", option_group, FOR_JOB, "group",
     .letter = 'g', .candidates = CANDIDATES_GROUPS, .editable = true},
    {"label", "L", "a label to select jobs by", option_text, FOR_JOB, "label", .editable = true},
    {"name", "NAME", "a name to show in listings", option_text, FOR_JOB, .field = "name"},
    {"priority", "N", "higher goes first (default: 0)", option_number, FOR_JOB, "priority",
     .minimum = -LIMIT_PRIORITY, .maximum = LIMIT_PRIORITY, .editable = true},
    {"after", "JOBS", "start once all of these have succeeded", option_ids, FOR_JOB, "after",
     .candidates = CANDIDATES_JOBS, .editable = true},
    {"after-any", "JOBS", "start once all of these have ended", option_ids, FOR_JOB, "after_any",
     .candidates = CANDIDATES_JOBS, .editable = true},
    {"delay", "D", "start no sooner than this from now", option_duration, FOR_JOB, "delay_ms",
     .editable = true},
    {"at", "TIME", "start no sooner than 22:00, '2030-01-31 22:00' or RFC 3339", option_moment,
     FOR_JOB, "start_at_ms", .editable = true},
    {"hold", NULL, "start only after 'execctl release'", option_flag, FOR_JOB, .field = "hold"},
    {"timeout", "D", "end an attempt that runs longer; 0 for no limit", option_duration, FOR_JOB,
     "timeout_ms", .editable = true},
    {"retries", "N", "try again up to N times", option_number, FOR_JOB, "retries",
     .maximum = LIMIT_RETRIES, .editable = true},
    {"retry-delay", "D", "wait before the first retry; it doubles each time", option_duration,
     FOR_JOB, "retry_delay_ms", .editable = true},
    {"key", "K", "jobs with one key run one at a time, in order", option_text, FOR_JOB,
     .field = "key"},
    {"slots", "N", "take this many children", option_number, FOR_JOB, "slots", .minimum = 1,
     .maximum = LIMIT_CHILDREN, .editable = true},
    {"cwd", "DIR", "the working directory (default: this one)", option_folder, FOR_JOB,
     .field = "cwd"},
    {"env", "K=V", "set a variable; may be repeated", option_variable, FOR_JOB, .field = "env"},
    {"clean-env", NULL, "pass on no variables but those of --env", option_flag, FOR_JOB,
     .field = "clean_env"},
    {"shell", NULL, "give the command to /bin/sh -c", option_flag, FOR_JOB, .field = "shell"},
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
        if (strncmp(entry, withheld[i], strlen(withheld[i])) == 0)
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
    for (const struct option_row *row = job_options; row->name; row++)
        if (row->read == option_ids && field_given(job, row->field) &&
            field_is(job, row->field, ""))
            fail(EX_USAGE, "--%s: the value is empty", row->name);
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

json_t *job_options_request(struct invocation *invocation)
{
    json_t *job = invocation->given[FOR_JOB];

    refuse_empty_dependencies(job);
    warn_of_script(invocation);
    ARRAY_FOREACH(word, invocation->operands)
        field_append(job, "argv", wire_from_bytes(*word, strlen(*word)));
    inherit_folder(job);
    inherit_environment(job);
    /* Reading it means setting it, which is harmless: execctl creates no files. */
    field_set_number(job, "umask", umask(077));
    json_object_set(invocation->given[FOR_CALL], "job", job);
    return invocation->given[FOR_CALL];
}
