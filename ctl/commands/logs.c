/* `logs`: prints or follows a job's output. */
#include <unistd.h>

#include "ctl/cli/selector.h"
#include "ctl/client/output.h"
#include "ctl/commands/commands.h"

static const struct option_row options[] = {
    {"follow", NULL, "go on until the job ends, and exit with its code", option_flag,
     .field = "follow", .letter = 'f'},
    {"lines", "N", "only the last N lines of each stream", option_number, .field = "lines",
     .letter = 'n', .maximum = INT32_MAX},
    {"stdout", NULL, "only its standard output", option_flag, .field = "stdout"},
    {"stderr", NULL, "only its standard error, on standard output", option_flag, .field = "stderr"},
    {"attempt", "N", "this attempt (default: the latest)", option_number, .field = "attempt",
     .minimum = 1, .maximum = INT32_MAX},
    {0},
};

static int run(struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL];
    struct output_request request = {
        .id = selector_single_id(invocation),
        .attempt = field_number(given, "attempt"),
        .one_attempt = field_given(given, "attempt"),
        .follow = field_flag(given, "follow"),
        .tail = field_given(given, "lines"),
        .tail_lines = field_number(given, "lines"),
        .targets = {STDOUT_FILENO, STDERR_FILENO},
        .json = field_flag(given, "json"),
    };

    if (field_flag(given, "stdout") != field_flag(given, "stderr")) {
        request.targets[STREAM_STDOUT] = field_flag(given, "stdout") ? STDOUT_FILENO : -1;
        request.targets[STREAM_STDERR] = field_flag(given, "stderr") ? STDOUT_FILENO : -1;
    }
    return output_print(&invocation->client, &request);
}

const struct command logs_command = {
    .name = "logs",
    .usage = "ID [OPTIONS]",
    .summary = "Print a job's output",
    .details = "-f waits for the job to start and follows it through its retries.",
    .example = "execctl logs last -f -n 20",
    .options = {options, json_options},
    TAKES_ONE_JOB,
    .run = run,
};
