#include "ctl/submit/submission.h"

#include "common/limits.h"
#include "common/shell_command.h"
#include "common/wire.h"
#include "ctl/submit/batch.h"
#include "ctl/submit/dry_run.h"
#include "ctl/submit/existing_jobs.h"
#include "ctl/submit/request.h"
#include "ctl/submit/sweep.h"
#include "ctl/submit/upload.h"

/* The inputs of all three kinds keep the order in which they were given. */
static bool option_input(const struct option_row *row, const char *text, json_t *object,
                         struct problem *problem)
{
    json_t *input = json_object();

    field_append(object, "inputs", input);
    return option_path(row, text, input, problem);
}

const struct option_row submission_options[] = {
    {"each", "FILE", "a job for each line of FILE; - is standard input", option_input,
     .field = "each"},
    {"param", "NAME=LIST", "a job for each value, as in lr=0.1,0.01 or seed=1..5", option_input,
     .field = "param"},
    {"table", "FILE", "a job for each row of CSV or TSV with a header", option_input,
     .field = "table"},
    {"link", NULL, "pair several inputs up, in place of every combination", option_flag,
     .field = "link"},
    {"max-items", "N", "give each job up to N items", option_number, .field = "max_items",
     .minimum = 1, .maximum = LIMIT_MAX_ITEMS},
    {"replace", "TEXT", "make TEXT the only placeholder, for the item", option_text,
     .field = "replace", .letter = 'I'},
    {"after-each", "JOBS", "start job k once job k of these has succeeded", option_ids,
     .field = "after_each", .candidates = CANDIDATES_JOBS},
    {"batch", "FILE", "a job for each line of JSON in FILE", option_path, .field = "batch"},
    {"max-fails", "N", "cancel the rest once N of these jobs have failed", option_number, FOR_CALL,
     "max_fails", .minimum = 1, .maximum = INT32_MAX},
    {"skip-done", NULL, "leave out what has succeeded or is unfinished under --label", option_flag,
     .field = "skip_done"},
    {"dry-run", NULL, "print each command and submit nothing", option_flag, .field = "dry_run"},
    {0},
};

bool submission_is_batch(const struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL];

    return field_given(given, "inputs") || field_given(given, "batch");
}

static void check_worker(const struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL], *job = invocation->given[FOR_JOB];
    bool is_worker = field_flag(job, "worker"), has_item = field_given(job, "item");

    if (has_item && submission_is_batch(invocation))
        invocation_fail(invocation,
                        "--item is for one job, without --each, --param, --table or --batch");
    if (has_item && !is_worker)
        invocation_fail(invocation, "--item goes with --worker");
    if (is_worker && !has_item && !submission_is_batch(invocation))
        invocation_fail(invocation, "--worker needs --item, --each, --param or --table");
    if (is_worker && (field_given(job, "stdin") || field_flag(given, "tty")))
        invocation_fail(invocation,
                        "a worker's input is its items, so it takes no --stdin or --tty");
    if (is_worker && invocation->operands.count == 0 && !field_given(given, "batch"))
        invocation_fail(invocation, "give the worker's command");
}

static void check_inputs(const struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL], *job = invocation->given[FOR_JOB];
    int lists = 0, from_standard_input = 0;

    ELEMENTS_FOREACH(input, json_object_get(given, "inputs")) {
        lists += field_given(input, "each");
        from_standard_input += field_is(input, "each", "-") || field_is(input, "table", "-");
    }
    if (lists == 0 && field_given(job, "nul_ended") && !field_flag(job, "worker"))
        invocation_fail(invocation, "-0 goes with --each or --worker");
    if (from_standard_input > 1)
        invocation_fail(invocation, "only one input can be standard input");
    if (!field_given(given, "inputs") &&
        (field_given(given, "link") || field_given(given, "max_items") ||
         field_given(given, "replace") || field_given(given, "after_each")))
        invocation_fail(
            invocation,
            "--link, --max-items, -I and --after-each go with --each, --param or --table");
}

static void check_form(const struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL], *job = invocation->given[FOR_JOB];
    bool has_inputs = field_given(given, "inputs"), has_file = field_given(given, "batch");

    if (has_inputs && has_file)
        invocation_fail(invocation, "give --each or --batch, not both; so too --param and --table");
    check_worker(invocation);
    check_inputs(invocation);
    if (has_file && invocation->operands.count > 0)
        invocation_fail(invocation, "--batch takes its commands from the file alone");
    if (!has_file && invocation->operands.count == 0 && !(has_inputs && field_flag(job, "shell")))
        invocation_fail(invocation, has_inputs
                                        ? "give a command to run, or --shell to run each item"
                                        : "give a command to run");
    if (field_given(given, "skip_done") && has_file)
        invocation_fail(invocation,
                        "--skip-done does not go with --batch, whose jobs name each other");
    if (field_given(given, "skip_done") && !field_given(job, "label"))
        invocation_fail(invocation, "--skip-done needs the --label under which to look");
}

/* The argv that a job without an item runs, for the caller to own. */
static json_t *command_of(const json_t *job, bool shell)
{
    AUTO_BYTES struct bytes words = {0}, argv = {0};

    wire_to_strings(json_object_get(job, "argv"), &words);
    if (shell)
        shell_command_build(&words, &argv);
    return wire_from_strings(shell ? &argv : &words);
}

struct batch_file {
    struct list_file *list;
    struct bytes *jobs;
    const char *next;
};

static void rewind_file(void *context)
{
    struct batch_file *file = context;

    file->next = file->jobs->data;
}

static bool add_line(void *context, struct bytes *part)
{
    struct batch_file *file = context;

    if (!file->next)
        return false;
    upload_add_json(part, file->next);
    file->next = strings_next(file->jobs, file->next);
    return true;
}

static void locate_line(void *context, int64_t position, struct bytes *place)
{
    list_file_locate(((struct batch_file *)context)->list, position, place);
}

static void print_line(const struct invocation *invocation, const char *line)
{
    json_auto_t *own = json_loads(line, 0, NULL);
    bool shell = field_flag(field_given(own, "shell") ? own : invocation->given[FOR_JOB], "shell");
    json_auto_t *argv = command_of(own, shell);

    dry_run_print(invocation, argv, own);
}

static json_t *send_file(struct invocation *invocation, struct upload upload)
{
    AUTO_LIST_FILE struct list_file list =
        list_file_open(field_text(invocation->given[FOR_EXECCTL], "batch"), '\n');
    AUTO_BYTES struct bytes jobs = {0};
    struct batch_file file = {.list = &list, .jobs = &jobs};

    upload.entries = (struct upload_entries){"jobs", &file, rewind_file, add_line, locate_line};

    batch_read(&list, &jobs);
    if (list.count == 0)
        message("%s is empty, so nothing was submitted", list.name);
    else if (!invocation_flag(invocation, "dry_run"))
        return upload_send(&upload, &invocation->client);
    STRINGS_FOREACH(line, &jobs)
        print_line(invocation, line);
    return NULL;
}

static bool is_done(struct invocation *invocation, json_t *argv, struct ranges *awaited)
{
    json_auto_t *job = json_copy(invocation->given[FOR_JOB]);
    struct existing_jobs existing = {.input_counts = field_given(job, "stdin"),
                                     .items_count = field_flag(job, "worker")};

    json_object_set(job, "argv", argv);
    if (awaited)
        existing_jobs_lock(&invocation->client, job);
    existing_jobs_load_done(&existing, &invocation->client, field_text(job, "label"));
    bool found = existing_jobs_have_done(&existing, job, awaited);

    existing_jobs_free(&existing);
    if (found)
        message("this has succeeded or is unfinished, so nothing was submitted");
    return found;
}

static json_t *send_one(struct invocation *invocation, struct upload upload, struct ranges *awaited)
{
    const json_t *job = invocation->given[FOR_JOB];
    bool is_dry = invocation_flag(invocation, "dry_run");
    bool skips_done = invocation_flag(invocation, "skip_done");
    json_auto_t *argv = is_dry || skips_done ? command_of(job, field_flag(job, "shell")) : NULL;

    if (skips_done && is_done(invocation, argv, is_dry ? NULL : awaited))
        return NULL;
    if (!is_dry)
        return upload_send(&upload, &invocation->client);
    dry_run_print(invocation, argv, NULL);
    return NULL;
}

json_t *submission_send(struct invocation *invocation, void (*before_sending)(void),
                        struct ranges *awaited)
{
    check_form(invocation);
    struct upload upload = {.request = request_build(invocation), .before_sending = before_sending};
    json_t *answer = field_given(invocation->given[FOR_EXECCTL], "inputs")
                         ? sweep_send(invocation, upload, awaited)
                     : submission_is_batch(invocation) ? send_file(invocation, upload)
                                                       : send_one(invocation, upload, awaited);

    if (!answer)
        client_close(&invocation->client); /* which gives up the lock of --skip-done */
    return answer;
}
