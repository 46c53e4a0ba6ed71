/* `logs`: prints or follows the output of jobs. */
#include <locale.h>
#include <unistd.h>

#include "common/problem.h"
#include "common/ranges.h"
#include "ctl/cli/selector.h"
#include "ctl/client/batch_output.h"
#include "ctl/client/jobs.h"
#include "ctl/client/output.h"
#include "ctl/commands/commands.h"

static const struct option_row options[] = {
    {"follow", NULL, "go on until the jobs end, and exit as 'execctl wait' does", option_flag,
     .field = "follow", .letter = 'f'},
    {"lines", "N", "only the last N lines of each stream of each job", option_number,
     .field = "lines", .letter = 'n', .maximum = INT32_MAX},
    {"grep", "REGEX", "only lines that match, as with grep -E", option_text, .field = "grep"},
    {"tag", NULL, "put the job's item, name or id and a tab before each line", option_flag,
     .field = "tag"},
    {"timestamps", NULL, "put the time at which it arrived before each line", option_flag,
     .field = "timestamps"},
    {"stdout", NULL, "only standard output", option_flag, .field = "stdout"},
    {"stderr", NULL, "only standard error, on standard output", option_flag, .field = "stderr"},
    {"attempt", "N", "this attempt of one job (default: the latest)", option_number,
     .field = "attempt", .minimum = 1, .maximum = INT32_MAX},
    {0},
};

/* The pattern lasts as long as the program. */
static const regex_t *compile(const char *text)
{
    static regex_t pattern;
    char cause[200];

    setlocale(LC_CTYPE, "");
    int error = regcomp(&pattern, text, REG_EXTENDED | REG_NOSUB);
    if (!error)
        return &pattern;
    regerror(error, &pattern, cause, sizeof(cause));
    fail(EX_USAGE, "--grep: '%s' is not a regular expression: %s", text, cause);
}

static struct print_options print_options_of(const json_t *given)
{
    struct print_options print = {
        .targets = {STDOUT_FILENO, STDERR_FILENO},
        .json = field_flag(given, "json"),
        .tags = field_flag(given, "tag"),
        .timestamps = field_flag(given, "timestamps"),
        .pattern = field_given(given, "grep") ? compile(field_text(given, "grep")) : NULL,
        .tail = field_given(given, "lines"),
        .tail_lines = field_number(given, "lines"),
    };

    print.ends_lines = print.tags || print.timestamps;
    if (field_flag(given, "stdout") != field_flag(given, "stderr")) {
        print.targets[STREAM_STDOUT] = field_flag(given, "stdout") ? STDOUT_FILENO : -1;
        print.targets[STREAM_STDERR] = field_flag(given, "stderr") ? STDOUT_FILENO : -1;
    }
    return print;
}

/* 0 unless the Selector is one id and nothing else. */
static int64_t single_id(const json_t *selector)
{
    AUTO_RANGES struct ranges ids = {0};

    ranges_add_text(&ids, field_text(selector, "ids"));
    ranges_merge(&ids);
    bool is_one = json_object_size(selector) == 1 && !ids.wants_last && ids.list.count == 1 &&
                  ids.list.items->first == ids.list.items->last;
    return is_one ? ids.list.items->first : 0;
}

/* A listing passes over pruned jobs. Wait refuses ids that include any, in its first reply. */
static void exit_if_pruned(struct client *client, json_t *selector)
{
    json_auto_t *parameters = json_pack("{s:O}", "select", selector);
    AUTO_REPLY struct reply reply = {0};

    do {
        if (client_connect(client, 0) != CALL_DONE)
            return;
        connection_send(&client->connection, "Wait", parameters, true);
    } while (client_receive(client, &reply, 0, -1) != RECEIPT_REPLY);
    if (reply.error && problem_kind_of(reply.error) == PROBLEM_NO_JOB)
        client_fail_refused(&reply);
}

static int print_many(struct invocation *invocation, json_t *selector, struct print_options print)
{
    bool follows = invocation_flag(invocation, "follow");
    bool wants_whole_ranges = field_given(selector, "ids") && !field_given(selector, "states");

    if (field_given(invocation->given[FOR_EXECCTL], "attempt"))
        invocation_fail(invocation, "--attempt takes one job, by its id");
    jobs_require_known_names(&invocation->client, selector);
    /* A job must not leave the selection by ending while an earlier one is followed. */
    if (follows && field_given(selector, "states"))
        jobs_pin_states(&invocation->client, selector);
    int code = batch_output_print(
        &invocation->client,
        &(struct batch_request){selector, follows ? BATCH_FOLLOW : BATCH_AS_IT_IS, .print = print});

    if (wants_whole_ranges)
        exit_if_pruned(&invocation->client, selector);
    return code;
}

static int run(struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL];
    const struct print_options print = print_options_of(given);
    json_t *selector = selector_build(invocation);

    if (json_object_size(selector) == 0)
        json_object_set_new(selector, "ids", json_string("last"));
    selector_pin_last(invocation);
    const struct output_request request = {
        .id = single_id(selector),
        .attempt = field_number(given, "attempt"),
        .one_attempt = field_given(given, "attempt"),
        .follow = field_flag(given, "follow"),
    };

    return request.id ? output_print(&invocation->client, &request, &print)
                      : print_many(invocation, selector, print);
}

const struct command logs_command = {
    .name = "logs",
    .usage = "[JOBS] [OPTIONS]",
    .summary = "Print the output of jobs, in id order",
    .details =
        JOBS_HELP "\n"
                  "Without JOBS it means last. -f waits for each job to start and follows it\n"
                  "through its retries. -n shows a line that redraws itself in its last state.",
    .example = "execctl logs --state failed --tag -n 3",
    .options = {options, selector_name_options, selector_options, json_options},
    TAKES_JOBS,
    .run = run,
};
