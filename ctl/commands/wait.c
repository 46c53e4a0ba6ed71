/* `wait`: waits until jobs have ended. */
#include "ctl/cli/selector.h"
#include "ctl/client/jobs.h"
#include "ctl/commands/commands.h"

static const struct option_row options[] = {
    {"all", NULL, "every job", option_flag, .field = "all"},
    {0},
};

static int run(struct invocation *invocation)
{
    int64_t deadline_ms = invocation_deadline(invocation);
    json_t *selector = selector_build(invocation);

    if (json_object_size(selector) == 0 && !invocation_flag(invocation, "all"))
        invocation_fail(invocation, "say which jobs: ids, last, a filter or --all");
    selector_pin_last(invocation);
    return jobs_wait(&invocation->client, selector, deadline_ms,
                     invocation_flag(invocation, "json"));
}

const struct command wait_command = {
    .name = "wait",
    .usage = "JOBS [OPTIONS]",
    .summary = "Wait until jobs have ended",
    .details = JOBS_HELP "\nFor a single id it exits with that job's code. Otherwise it exits 0 if "
                         "every match\nsucceeded, those that had already ended too, and 1 if not. "
                         "A label or name that\nno job has is an error, 66.",
    .example = "execctl wait --label nightly --timeout 2h",
    .options = {selector_name_options, selector_options, options, deadline_options, json_options},
    TAKES_JOBS,
    .run = run,
};
