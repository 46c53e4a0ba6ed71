#include "ctl/submit/submission.h"

#include "common/limits.h"
#include "ctl/submit/batch.h"
#include "ctl/submit/request.h"

const struct option_row submission_options[] = {
    {"each", "FILE", "a job for each line of FILE; - is standard input", option_path,
     .field = "each"},
    {"null", NULL, "items of --each end with NUL and are exact bytes", option_flag, .field = "null",
     .letter = '0'},
    {"batch", "FILE", "a job for each line of JSON in FILE", option_path, .field = "batch"},
    {"max-fails", "N", "cancel the rest once N of these jobs have failed", option_number, FOR_CALL,
     "max_fails", .minimum = 1, .maximum = INT32_MAX},
    {0},
};

bool submission_is_batch(const struct invocation *invocation)
{
    const json_t *given = invocation->given[FOR_EXECCTL];

    return field_given(given, "each") || field_given(given, "batch");
}

static void check_form(const struct invocation *invocation)
{
    bool each = field_given(invocation->given[FOR_EXECCTL], "each");
    bool batch = field_given(invocation->given[FOR_EXECCTL], "batch");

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

static json_t *send_upload(struct invocation *invocation, struct upload *upload,
                           void (*before_sending)(void))
{
    if (before_sending)
        before_sending();
    return upload_send(upload, &invocation->client);
}

static json_t *submit_file(struct invocation *invocation, json_t *request,
                           void (*before_sending)(void))
{
    bool batch = field_given(invocation->given[FOR_EXECCTL], "batch");
    const char *path = field_text(invocation->given[FOR_EXECCTL], batch ? "batch" : "each");
    AUTO_LIST_FILE struct list_file list =
        list_file_open(path, invocation_flag(invocation, "null") ? '\0' : '\n');
    AUTO_UPLOAD struct upload upload = {
        .request = request, .field = batch ? "jobs" : "items", .list = &list};

    (batch ? batch_read : read_items)(&list, &upload);
    if (list.count > 0)
        return send_upload(invocation, &upload, before_sending);
    message("%s is empty, so nothing was submitted", list.name);
    return NULL;
}

json_t *submission_send(struct invocation *invocation, void (*before_sending)(void))
{
    check_form(invocation);
    json_t *request = request_build(invocation);

    return submission_is_batch(invocation)
               ? submit_file(invocation, request, before_sending)
               : send_upload(invocation, &(struct upload){.request = request}, before_sending);
}
