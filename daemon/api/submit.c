/* The methods that add jobs: Submit, and Stage for the parts of a large submission. */
#include <stdlib.h>

#include "api/input.h"
#include "api/input_files.h"
#include "api/job_options.h"
#include "api/message.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/worker_jobs.h"
#include "common/limits.h"
#include "common/template.h"
#include "common/wire.h"
#include "model/lack.h"

/* A submission, from its first part to its answer. */
struct staging {
    struct submission submission;
    struct options shared;
    struct template template; /* once an item has come */
    struct scheduler *scheduler;
    bool has_stored_parts;
    struct input_contents stdin_contents;
    struct input_file *stdin_file;
};

struct part {
    json_t *job, *items, *jobs, *input;
};

static void free_staging(struct request *request)
{
    struct staging *staging = CONTAINER_OF(request, struct staging, submission.request);

    template_free(&staging->template);
    options_free(&staging->shared);
    input_free(staging->submission.input);
    submission_free(&staging->submission);
    free(staging);
}

/* Parts that stay behind are deleted at the next start. */
static void discard(struct staging *staging)
{
    struct request *request = &staging->submission.request;

    input_contents_free(&staging->stdin_contents);
    input_file_close(staging->stdin_file,
                     staging->submission.ids.first && !staging->submission.existing);
    *request = (struct request){.kind = REQUEST_DISCARD,
                                .uid = staging->submission.context.uid,
                                .answered = free_staging,
                                .is_optional = true};
    if (staging->has_stored_parts && !status_of_daemon(staging->scheduler).is_stopping)
        scheduler_send(staging->scheduler, request);
    else
        free_staging(request);
}

/* Discarding can outlast the call. */
static void release(struct call *call)
{
    discard(call->state);
    call->state = NULL;
}

static void send_as(struct call *call, enum request_kind kind, void (*then)(struct call *call))
{
    struct staging *staging = call->state;

    staging->submission.request = (struct request){.kind = kind};
    call_send(call, &staging->submission.request, then);
}

static struct staging *take_staging(struct connection *connection)
{
    struct staging *staging = connection->staging;

    connection->staging = NULL;
    connection->staging_bytes = 0;
    return staging;
}

void submit_discard_staging(struct connection *connection)
{
    if (connection->staging)
        discard(take_staging(connection));
}

static struct staging *begin(struct call *call, const struct part *part, struct problem *problem)
{
    json_t *job = part->job;
    struct staging *staging = xalloc(sizeof(*staging));
    struct submission *submission = &staging->submission;

    staging->scheduler = call->server->scheduler;
    if (!part->input)
        input_contents_take_sealed(&staging->stdin_contents, call);
    if (input_contents_place(&staging->stdin_contents, job, problem))
        job_options_encode_shared(call, job, &submission->options, &submission->context, problem);
    options_read(&staging->shared, submission->options.data);
    staging->template.form = staging->shared.form;
    outline_add_outside(&submission->outline, &staging->shared, 0);
    return staging;
}

static bool outline_jobs(struct staging *staging, const struct options *options, int64_t count,
                         struct problem *problem)
{
    struct submission *submission = &staging->submission;
    int limit = submission->form == FORM_JOBS ? LIMIT_SUBMISSION_JOBS : LIMIT_SUBMISSION_ITEMS;
    const struct group_state *group =
        status_group_by_name(staging->scheduler, options->group, problem);

    if (!group)
        return false;
    if (!bytes_text(&options->argv)[0])
        return problem_set(problem, PROBLEM_INVALID, "the job has no command");
    if (submission->outline.jobs + count > limit)
        return problem_set(problem, PROBLEM_INVALID,
                           "a submission of this kind takes at most %d jobs", limit);
    AUTO_BYTES struct bytes resources = {0};

    options_default_resources(&group->settings, &resources);
    options_apply_resources(options, &resources);
    return lack_check_possible(status_ledger(staging->scheduler), group->id, bytes_text(&resources),
                               problem) &&
           outline_add(&submission->outline, options, group->id, count, problem);
}

static bool check_item(struct staging *staging, const struct bytes *strings, int64_t ordinal,
                       struct problem *problem)
{
    const struct options *shared = &staging->shared;
    struct item item = item_read(&shared->form, strings, ordinal);
    size_t values = item_form_values(&shared->form);

    if (!item_is_whole(&shared->form, strings))
        return problem_set(problem, PROBLEM_INVALID, "an item must have %s%zu value%s%s",
                           shared->form.max_items > 0 ? "up to " : "", values,
                           values == 1 ? "" : "s",
                           shared->form.numbered == 1 ? ", after its number" : "");
    if (!template_fit(&staging->template, &shared->argv, shared->shell == 1, &item, problem))
        return false;
    if (template_size_bound(&staging->template, strings->size) > 2 * (size_t)LIMIT_MESSAGE_BYTES)
        return problem_set(problem, PROBLEM_INVALID,
                           "an item of %zu bytes makes a command of over %d MiB", strings->size,
                           2 * LIMIT_MESSAGE_BYTES >> 20);
    if (shared->worker == 1 ? item_check_for_worker(&item, shared->nul_ended == 1, problem)
                            : template_check(&staging->template, &item, problem))
        return true;
    problem->ordinal = ordinal;
    return false;
}

static bool add_items(struct staging *staging, const json_t *items, struct problem *problem)
{
    struct submission *submission = &staging->submission;
    struct bytes *entries = &submission->entries;
    int64_t count = 0;

    if (!worker_jobs_check_input(&staging->shared, problem))
        return false;
    if (!wire_to_strings(items, entries))
        return problem_set(problem, PROBLEM_INVALID, "items must be strings without NUL bytes");
    for (size_t at = 0; at < entries->size;) {
        struct bytes item =
            item_cut(&staging->shared.form, entries->data + at, entries->data + entries->size);

        if (!check_item(staging, &item, submission->outline.jobs + ++count, problem))
            return false;
        at += item.size + 1;
    }
    submission->outline.text_bytes += (int64_t)entries->size;
    return outline_jobs(staging, &staging->shared, count, problem);
}

static bool check_own_item(struct staging *staging, const struct options *own,
                           struct problem *problem)
{
    if (own->shell != OPTION_UNSET || own->worker != OPTION_UNSET || own->nul_ended != OPTION_UNSET)
        return problem_set(problem, PROBLEM_INVALID, "a job with an item has the shared command");
    if (staging->shared.worker == 1 && (own->cwd || own->env.size > 0))
        return problem_set(problem, PROBLEM_INVALID,
                           "the items of one worker share its directory and environment");
    return check_item(staging, &(struct bytes){.data = own->item.data, .size = own->item.size - 1},
                      staging->submission.outline.jobs + 1, problem);
}

static bool add_job(struct staging *staging, json_t *job, struct problem *problem)
{
    struct submission *submission = &staging->submission;
    AUTO_OPTIONS struct options own = {0};
    size_t start = submission->entries.size;

    if (!input_contents_place(&staging->stdin_contents, job, problem) ||
        !job_options_encode(job, OPTIONS_OF_ONE_JOB, &submission->entries, NULL, problem))
        return false;
    strings_add(&submission->entries, "");
    options_read(&own, submission->entries.data + start);
    bool fills_template = own.item.size > 0 && own.argv.size == 0;

    if (fills_template && !check_own_item(staging, &own, problem))
        return false;
    options_inherit(&own, &staging->shared);
    if (!(fills_template ? worker_jobs_check_input : worker_jobs_check)(&own, problem))
        return false;
    submission->outline.has_keys |= own.unique != NULL;
    submission->outline.text_bytes += (int64_t)own.env.size;
    outline_add_outside(&submission->outline, &own, submission->outline.jobs + 1);
    return outline_jobs(staging, &own, 1, problem);
}

static bool add_part(struct staging *staging, const struct part *part, struct problem *problem)
{
    struct submission *submission = &staging->submission;
    enum submission_form form = part->items ? FORM_ITEMS : FORM_JOBS;
    size_t index;
    json_t *job;

    if (!part->items && !part->jobs)
        return true;
    if ((part->items && part->jobs) || (submission->form && submission->form != form))
        return problem_set(problem, PROBLEM_INVALID, "a submission takes items or jobs, not both");
    if (staging->shared.item.size > 0)
        return problem_set(problem, PROBLEM_INVALID, "the jobs of a batch cannot share an item");
    submission->form = form;
    json_array_foreach(part->jobs, index, job) {
        int64_t ordinal = submission->outline.jobs + 1;

        if (!add_job(staging, job, problem)) {
            problem->ordinal = ordinal;
            return false;
        }
    }
    return !part->items || add_items(staging, part->items, problem);
}

/* Adds a part to a new submission or to the connection's. If it fails, the call has ended. */
static struct staging *extend(struct call *call, const struct part *part, bool is_new)
{
    struct problem problem = {0};
    struct staging *staging = is_new ? begin(call, part, &problem) : take_staging(call->connection);

    if (!staging) {
        call_refuse(call, PROBLEM_INVALID, "nothing is staged; begin with a Stage that has `job`");
        return NULL;
    }
    call->state = staging;
    call->release = release;
    if (!problem.kind && add_part(staging, part, &problem))
        return staging;
    call_fail(call, &problem);
    return NULL;
}

static void on_staged(struct call *call)
{
    struct staging *staging = call->state;
    struct connection *connection = call->connection;
    const struct submission *submission = &staging->submission;

    call->state = NULL;
    call->release = NULL;
    staging->has_stored_parts = true;
    connection->staging = staging;
    connection->staging_bytes = outline_bytes(&submission->outline) + submission->context.env.size +
                                submission->context.set_env.size + submission->options.size +
                                staging->stdin_contents.text.size;
    call_reply(call, NULL);
}

void submit_stage(struct call *call, json_t *parameters)
{
    struct connection *connection = call->connection;
    struct part part = {0};
    bool is_valid = parameters_read(call, parameters, OBJECT("job", &part.job),
                                    LIST("items", &part.items), LIST("jobs", &part.jobs));

    if (!is_valid || part.job)
        submit_discard_staging(connection);
    if (is_valid && extend(call, &part, part.job != NULL))
        send_as(call, REQUEST_STAGE, on_staged);
}

static void on_submitted(struct call *call)
{
    struct staging *staging = call->state;
    const struct submission *submission = &staging->submission;

    staging->has_stored_parts &= submission->existing;
    connection_pin(call->connection, submission->ids, true);
    submit_lock_release(call->connection);
    message_add_submitted(&call->reply, submission->ids, submission->existing);
    call_end(call);
}

static bool set_name(struct bytes *target, const char *what, const char *name,
                     struct problem *problem)
{
    if (name && (!*name || strlen(name) > LIMIT_TEXT_BYTES))
        return problem_set(problem, PROBLEM_INVALID, "the %s must have 1 to %d bytes", what,
                           LIMIT_TEXT_BYTES);
    bytes_add_text(target, name ? name : "");
    return true;
}

static bool complete(struct staging *staging, bool is_staged, struct problem *problem)
{
    if (staging->submission.input && staging->stdin_contents.is_used)
        return problem_set(problem, PROBLEM_INVALID, "a job takes input or stdin, not both");
    if (staging->submission.input && staging->shared.worker == 1)
        return problem_set(problem, PROBLEM_INVALID, WORKER_TAKES_NO_INPUT);
    if (staging->submission.form == FORM_SINGLE && !is_staged)
        return worker_jobs_check(&staging->shared, problem) &&
               outline_jobs(staging, &staging->shared, 1, problem);
    return staging->submission.outline.jobs > 0 ||
           problem_set(problem, PROBLEM_INVALID, "the submission has no jobs");
}

static void send_submission(struct call *call)
{
    struct staging *staging = call->state;
    struct submission *submission = &staging->submission;
    const struct outline *outline = &submission->outline;

    submission->outline.terminal = identity_terminal(call->caller);
    ARRAY_FOREACH(share, outline->shares)
        job_options_note_closed(call, status_group_by_id(staging->scheduler, share->group),
                                &submission->closed_groups);
    /* Checks can take several rounds, in which a later call must not get ahead. */
    call->overlaps &=
        outline->outside.count == 0 && !outline->wants_last && !outline->looks_forward;
    send_as(call, REQUEST_SUBMIT, on_submitted);
}

static void store_input_and_send(struct call *call, struct staging *staging)
{
    if (!staging->stdin_contents.is_used) {
        send_submission(call);
        return;
    }
    call->overlaps = false;
    call_charge(call, staging->stdin_contents.text.size);
    staging->stdin_file = input_file_write(&staging->stdin_contents, call, send_submission);
    staging->submission.context.input.file = input_file_number(staging->stdin_file);
}

void submit_submit(struct call *call, json_t *parameters)
{
    struct part part = {0};
    struct problem problem = {0};
    const char *request_id = NULL, *unique = NULL;
    int64_t max_fails = 0;
    bool is_staged = false;

    if (!parameters_read(call, parameters, OBJECT("job", &part.job), LIST("items", &part.items),
                         LIST("jobs", &part.jobs), BOOL("staged", &is_staged),
                         OBJECT("input", &part.input), TEXT("request_id", &request_id),
                         TEXT("unique", &unique), INTEGER("max_fails", &max_fails, 0, INT32_MAX)))
        return;
    if (is_staged && part.job) {
        call_refuse(call, PROBLEM_INVALID, "a staged submission has its options from Stage");
        return;
    }
    if (part.input && (is_staged || part.items || part.jobs)) {
        call_refuse(call, PROBLEM_INVALID, "input is for a submission of a single job");
        return;
    }
    struct staging *staging = extend(call, &part, !is_staged);
    if (!staging || (part.input && !input_take(call, part.input, &staging->submission.input)))
        return;
    staging->submission.max_fails = max_fails;
    staging->submission.takes_terminal =
        part.input && staging->submission.input->source.is_terminal;
    if (set_name(&staging->submission.request_id, "request id", request_id, &problem) &&
        set_name(&staging->submission.unique, "unique name", unique, &problem) &&
        complete(staging, is_staged, &problem))
        store_input_and_send(call, staging);
    else
        call_fail(call, &problem);
}
