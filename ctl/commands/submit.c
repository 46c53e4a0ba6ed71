/* `submit`: queues one job or many. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/ranges.h"
#include "ctl/cli/job_option_rows.h"
#include "ctl/client/jobs.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/request.h"
#include "ctl/submit/submission.h"
#include "ctl/view/results.h"

static const struct option_row options[] = {
    {"wait", NULL, "then wait as 'execctl wait' does", option_flag, .field = "wait"},
    {0},
};

static void print_ids(const struct invocation *invocation, const json_t *answer, struct range made)
{
    AUTO_BYTES struct bytes ids = {0};

    ranges_format(&(struct ranges){.list = {&made, 1, 1}}, &ids);
    if (invocation_flag(invocation, "json"))
        results_print_json(answer);
    else
        puts(ids.data);
    /* Only on a terminal, or cron would mail it whenever two runs overlap. */
    if (field_flag(answer, "existing") && isatty(STDERR_FILENO))
        message("this was already submitted, so nothing was added");
}

int submit_await(struct invocation *invocation, struct ranges *jobs)
{
    AUTO_BYTES struct bytes ids = {0};

    if (jobs->list.count == 0)
        return EXIT_SUCCESS;
    results_flush();
    ranges_merge(jobs);
    ranges_format(jobs, &ids);
    json_auto_t *selector = json_pack("{s:s}", "ids", ids.data);
    return jobs_wait(&invocation->client, selector, 0, invocation_flag(invocation, "json"));
}

int submit_report(struct invocation *invocation, const json_t *answer, struct ranges *awaited)
{
    if (answer) {
        const struct range ids = {field_number(answer, "first"), field_number(answer, "last")};

        print_ids(invocation, answer, ids);
        ranges_add(awaited, ids.first, ids.last);
    }
    return invocation_flag(invocation, "wait") ? submit_await(invocation, awaited) : EXIT_SUCCESS;
}

static int run(struct invocation *invocation)
{
    AUTO_RANGES struct ranges awaited = {0};
    json_auto_t *answer = submission_send(invocation, NULL, &awaited);

    return submit_report(invocation, answer, &awaited);
}

const struct command submit_command = {
    .name = "submit",
    .usage = "[OPTIONS] [--] COMMAND...",
    .summary = "Store a job, or one for each item of a batch, and print the ids",
    .details = "In a batch, {} stands for the item, {.} for it without its extension, {/} for\n"
               "its last part, {/.} for that without its extension, {//} for its folder and {#}\n"
               "for its number. {1}, {2/.} and so on are those of each --each, and {NAME} is a\n"
               "parameter or column. Without any of these the item is appended. They also work\n"
               "in --name, --label, --key, --unique, --cwd, --env and --stdin. In the script of\n"
               "--shell or sh -c an item stays text. --shell with no command runs each item as a\n"
               "line. A line of --batch reads like\n"
               "  {\"name\": \"test\", \"argv\": [\"make\", \"test\"], \"after\": [\"build\"]}\n"
               "and takes the job options by their long names. A file goes in whole or not at "
               "all.\n"
               "With --worker, the command starts once on each child and reads an item a line.\n"
               "It ends each job with an exit code and a newline on descriptor 3.",
    .example = "find . -name '*.log' -print0 | execctl submit --each - -0 --wait gzip {}",
    .derive_options = job_option_rows_all,
    .options = {request_options, submission_options, options, json_options},
    .most_operands = ANY_NUMBER,
    .operands = CANDIDATES_PROGRAMS,
    .options_first = true,
    .run = run,
};
