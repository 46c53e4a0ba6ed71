/* `submit`: queues one job or many. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/limits.h"
#include "common/ranges.h"
#include "ctl/cli/job_rows.h"
#include "ctl/client/jobs.h"
#include "ctl/commands/commands.h"
#include "ctl/submit/batch.h"
#include "ctl/submit/request.h"
#include "ctl/view/results.h"

static const struct option_row options[] = {
    {"each", "FILE", "a job for each line of FILE; - is standard input", option_path,
     .field = "each"},
    {"null", NULL, "items of --each end with NUL and are exact bytes", option_flag, .field = "null",
     .letter = '0'},
    {"batch", "FILE", "a job for each line of JSON in FILE", option_path, .field = "batch"},
    {"max-fails", "N", "cancel the rest once N of these jobs have failed", option_number, FOR_CALL,
     "max_fails", .minimum = 1, .maximum = INT32_MAX},
    {"wait", NULL, "then wait as 'execctl wait' does", option_flag, .field = "wait"},
    {0},
};

static void check_form(const struct invocation *invocation, bool each, bool batch)
{
    if (each && batch)
        invocation_fail(invocation, "give --each or --batch, not both");
    if (!each && invocation_flag(invocation, "null"))
        invocation_fail(invocation, "-0 goes with --each");
    if (batch && invocation->operands.count > 0)
        invocation_fail(invocation, "--batch takes its commands from the file alone");
    if (!batch && invocation->operands.count == 0)
        invocation_fail(invocation, "give a command to run");
}

static void read_items(struct list_file *list, struct upload *upload)
{
    size_t size;

    for (const char *item; (item = list_file_next(list, &size));) {
        if (list->count > LIMIT_SUBMISSION_ITEMS)
            list_file_fail(list, list->count - 1, "a list holds at most %d items",
                           LIMIT_SUBMISSION_ITEMS);
        upload_add_item(upload, item, size);
    }
}

/* NULL if the file has no entries. */
static json_t *submit_file(struct invocation *invocation, json_t *request, bool batch)
{
    const char *path = field_text(invocation->given[FOR_EXECCTL], batch ? "batch" : "each");
    AUTO_LIST_FILE struct list_file list =
        list_file_open(path, invocation_flag(invocation, "null") ? '\0' : '\n');
    AUTO_UPLOAD struct upload upload = {
        .request = request, .field = batch ? "jobs" : "items", .list = &list};

    (batch ? batch_read : read_items)(&list, &upload);
    if (list.count > 0)
        return upload_send(&upload, &invocation->client);
    message("%s is empty, so nothing was submitted", list.name);
    return NULL;
}

static int report(struct invocation *invocation, const json_t *answer)
{
    AUTO_RANGES struct ranges range = {0};
    AUTO_BYTES struct bytes ids = {0};
    bool json = invocation_flag(invocation, "json");

    ranges_add(&range, field_number(answer, "first"), field_number(answer, "last"));
    ranges_format(&range, &ids);
    if (json)
        results_print_json(answer);
    else
        puts(ids.data);
    /* Only on a terminal, or cron would mail it whenever two runs overlap. */
    if (field_flag(answer, "existing") && isatty(STDERR_FILENO))
        message("this was already submitted, so nothing was added");
    if (!invocation_flag(invocation, "wait"))
        return EXIT_SUCCESS;
    results_flush();
    json_auto_t *selector = json_pack("{s:s}", "ids", ids.data);
    return jobs_wait(&invocation->client, selector, 0, json);
}

static int run(struct invocation *invocation)
{
    bool each = field_given(invocation->given[FOR_EXECCTL], "each");
    bool batch = field_given(invocation->given[FOR_EXECCTL], "batch");

    check_form(invocation, each, batch);
    json_t *request = request_build(invocation);
    json_auto_t *answer =
        each || batch ? submit_file(invocation, request, batch)
                      : upload_send(&(struct upload){.request = request}, &invocation->client);

    return answer ? report(invocation, answer) : EXIT_SUCCESS;
}

const struct command submit_command = {
    .name = "submit",
    .usage = "[OPTIONS] [--] COMMAND...",
    .summary = "Store a job, or one for each line of a file, and print the ids",
    .details = "With --each, {} stands for the item, {.} for it without its extension, {/} for\n"
               "its last part, {/.} for that without its extension, {//} for its folder and {#}\n"
               "for its number. Without any of these the item is appended. In the script of\n"
               "--shell or sh -c it stays text. A line of --batch reads like\n"
               "  {\"name\": \"test\", \"argv\": [\"make\", \"test\"], \"after\": [\"build\"]}\n"
               "and takes the job options by their long names. A file goes in whole or not at "
               "all.",
    .example = "find . -name '*.log' -print0 | execctl submit --each - -0 --wait gzip {}",
    .derive_options = job_rows_all,
    .options = {request_options, options, json_options},
    .most_operands = ANY_NUMBER,
    .operands = CANDIDATES_PROGRAMS,
    .options_first = true,
    .run = run,
};
