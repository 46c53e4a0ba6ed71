/* `suspend`, `continue`, `signal` and `requeue`: the commands for running jobs. */
#include "ctl/cli/signal_name.h"
#include "ctl/commands/change.h"
#include "ctl/commands/commands.h"

#define IF_QUEUED [JOB_QUEUED] = ", not running"

static const struct change suspend_change = {
    .method = "Suspend",
    .done = "suspended",
    .others = "the rest were not running, or suspended already",
    .if_state = {[JOB_QUEUED] = "; 'execctl hold' keeps it from starting",
                 [JOB_RUNNING] = " and suspended already"},
    .repeatable = true,
};

static const struct change continue_change = {
    .method = "Continue",
    .done = "continued",
    .others = "the rest were not suspended",
    .if_state = {IF_QUEUED, [JOB_RUNNING] = " and not suspended"},
    .repeatable = true,
};

static const struct change requeue_change = {
    .method = "Requeue",
    .done = "requeued",
    .others = "the rest were not running",
    .if_state = {IF_QUEUED, [JOB_RUNNING] = " and being requeued already"},
    .if_ended = "; 'execctl retry' queues a job again that did not succeed",
};

static const struct change signal_change = {
    .method = "Signal",
    .done = "signalled",
    .others = "the rest were not running",
    .if_state = {IF_QUEUED},
};

static int send_signal(struct invocation *invocation)
{
    char **operands = invocation->operands.items;
    int number = signal_number(operands[0]);

    if (!number)
        fail(EX_USAGE, "'%s' is not a signal; write a name such as TERM, or its number",
             operands[0]);
    field_set_number(invocation->given[FOR_CALL], "signal", number);
    memmove(operands, operands + 1, --invocation->operands.count * sizeof(*operands));
    return change_named_jobs(invocation);
}

const struct command suspend_command = {
    .name = "suspend",
    .usage = "JOBS",
    .summary = "Freeze running jobs",
    .details =
        OWN_JOBS_HELP "\nA suspended job stays running and keeps its child and resources. Its "
                      "time limit\nstands still. A shutdown continues it.",
    .example = "execctl suspend --label backup",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .change = &suspend_change,
    .run = change_named_jobs,
};

const struct command continue_command = {
    .name = "continue",
    .usage = "JOBS",
    .summary = "Let suspended jobs run on",
    .details = OWN_JOBS_HELP,
    .example = "execctl continue --label backup",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .change = &continue_change,
    .run = change_named_jobs,
};

const struct command signal_command = {
    .name = "signal",
    .usage = "NAME JOBS",
    .summary = "Send a signal to the main process of running jobs",
    .details = "NAME reads TERM, SIGTERM, usr1, RTMIN+2 or 15.\n" OWN_JOBS_HELP,
    .example = "execctl signal USR1 42",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .fewest_operands = 1,
    .first_operand = CANDIDATES_SIGNALS,
    .change = &signal_change,
    .run = send_signal,
};

const struct command requeue_command = {
    .name = "requeue",
    .usage = "JOBS",
    .summary = "End running jobs and queue them again",
    .details =
        OWN_JOBS_HELP "\nThe attempt is ended as by cancel, and uses none of the job's retries.",
    .example = "execctl requeue 42",
    .options = {selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .change = &requeue_change,
    .run = change_named_jobs,
};
