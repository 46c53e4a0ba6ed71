#include "ctl/submit/request.h"

#include <unistd.h>

#include "common/job_options.h"
#include "common/wire.h"
#include "ctl/cli/job_rows.h"
#include "ctl/submit/inherit.h"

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
    inherit_from_process(job);
    json_object_set(invocation->given[FOR_CALL], "job", job);
    return invocation->given[FOR_CALL];
}
