#include "ctl/client/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/job_state.h"
#include "ctl/client/field.h"
#include "ctl/client/jobs.h"
#include "ctl/client/playback.h"
#include "ctl/view/message.h"

/* How far it has got. The offsets are ours, so a reconnection repeats and skips nothing. */
struct reader {
    struct client *client;
    const struct output_request *request;
    struct printer *printer;
    json_t *parameters; /* of the call, should it be repeated */
    struct reply reply;
    int64_t attempt;
    int64_t offsets[STREAM_COUNT];
    bool tail;
};

static void update_parameters(const struct reader *reader)
{
    field_set_number(reader->parameters, "attempt", reader->attempt);
    field_set_number(reader->parameters, "stdout_offset", reader->offsets[STREAM_STDOUT]);
    field_set_number(reader->parameters, "stderr_offset", reader->offsets[STREAM_STDERR]);
}

static void print_streams(struct reader *reader)
{
    const struct reply *reply = &reader->reply;
    const struct playback playback = {
        .streams = {stream_of(reply, STREAM_STDOUT), stream_of(reply, STREAM_STDERR)},
        .index = stream_index_of(reply),
        .loss_cause = field_text(reply->parameters, "output_lost"),
        .is_last = !reply->continues || field_flag(reply->parameters, "ended"),
        .tail = reader->tail,
    };

    reader->printer->attempt = reader->attempt;
    playback_print(&playback, reader->printer, reader->offsets);
    printer_flush(reader->printer);
    reader->tail = false;
}

/* It is announced only on a terminal, as elsewhere stderr is the job's own. */
static void await_retry(struct reader *reader)
{
    if (isatty(STDERR_FILENO))
        message("job %" PRId64 ": attempt %" PRId64 " did not succeed; another follows",
                reader->request->id, reader->attempt);
    reader->attempt++;
    memset(reader->offsets, 0, sizeof(reader->offsets));
}

static void print_reply(const json_t *answer, void *context)
{
    struct reader *reader = context;

    reader->attempt = field_number(answer, "attempt");
    print_streams(reader);
    if (field_flag(answer, "end_lost")) {
        message("job %" PRId64 ": the end of its output is missing: %s", reader->request->id,
                field_text(answer, "output_lost"));
        reader->printer->has_missed = true;
    }
    if (reader->reply.continues && field_flag(answer, "ended"))
        await_retry(reader);
    update_parameters(reader);
}

/* Gives the exit code, and explains any end but an exit of the command itself. */
static int report_end(int64_t id, const json_t *job)
{
    int code = jobs_exit_code(job);
    bool not_started = code == EXIT_CANNOT_RUN || code == EXIT_NOT_FOUND;

    if (code != EXIT_SUCCESS &&
        (!field_is(job, "state", "failed") || !field_given(job, "exit_code") || not_started ||
         field_flag(job, "worker_fault")))
        jobs_explain_end(id, job);
    return code;
}

static json_t *show_job(struct client *client, int64_t id)
{
    return client_query(client, "Show", json_pack("{s:I}", "id", (json_int_t)id));
}

static int report_attempt_end(struct client *client, int64_t id, int64_t number)
{
    json_auto_t *answer = show_job(client, id);
    const json_t *job = json_object_get(answer, "job");

    ELEMENTS_FOREACH(attempt, json_object_get(job, "history"))
        if (field_number(attempt, "attempt") == number)
            return report_end(id, attempt);
    return report_end(id, job);
}

static int without_attempt(const struct output_request *request, const json_t *job)
{
    if (request->one_attempt)
        fail(EX_NOINPUT, "job %" PRId64 " has no attempt %" PRId64 "; it has made %" PRId64,
             request->id, request->attempt, field_number(job, "attempts"));
    if (request->follow)
        return report_end(request->id, job);
    jobs_explain_wait(job);
    return EXIT_SUCCESS;
}

/* Whether the attempt that is to be followed has written anything yet. What it writes once we
 * wait for it is new, and no tail may cut that. */
static bool has_earlier_output(const struct reader *reader)
{
    json_auto_t *answer = client_query(reader->client, "Logs", json_incref(reader->parameters));
    bool follows_next =
        !reader->attempt && field_is(json_object_get(answer, "job"), "state", "queued");

    return !follows_next && field_number(answer, "descriptors") > 0;
}

json_t *output_fetch(struct client *client, const struct output_request *request,
                     struct printer *printer)
{
    json_auto_t *parameters =
        json_pack("{s:I,s:b}", "id", (json_int_t)request->id, "one_attempt", request->one_attempt);
    struct reader reader = {client, request, printer, parameters, .attempt = request->attempt};
    const struct call call = {.method = "Logs",
                              .parameters = parameters,
                              .on_page = request->follow ? print_reply : NULL,
                              .waiting = printer->options->waiting,
                              .context = &reader};

    update_parameters(&reader);
    reader.tail = printer->options->tail && (!request->follow || has_earlier_output(&reader));
    if (client_perform(client, &call, &reader.reply) != CALL_DONE)
        jobs_fail_left_behind(client);
    if (!request->follow)
        print_reply(reader.reply.parameters, &reader);
    json_t *answer = json_incref(reader.reply.parameters);
    reply_free(&reader.reply);
    return answer;
}

static int conclude(struct client *client, const struct output_request *request,
                    const json_t *answer)
{
    const json_t *job = json_object_get(answer, "job");
    int64_t attempt = field_number(answer, "attempt");
    bool is_last = field_given(job, "finished_at_ms") && field_number(job, "attempts") <= attempt;

    if (attempt == 0)
        return without_attempt(request, job);
    if (!request->follow)
        return EXIT_SUCCESS;
    return is_last ? report_end(request->id, job)
                   : report_attempt_end(client, request->id, attempt);
}

static const json_t *tag_of(const json_t *job)
{
    return json_object_get(job, field_given(job, "item") ? "item" : "name");
}

int output_print(struct client *client, const struct output_request *request,
                 const struct print_options *options)
{
    AUTO_PRINTER struct printer printer = {.options = options};
    json_auto_t *shown = options->tags ? show_job(client, request->id) : NULL;

    printer_begin_job(&printer, request->id, tag_of(json_object_get(shown, "job")));
    json_auto_t *answer = output_fetch(client, request, &printer);
    int code = conclude(client, request, answer);

    return printer.has_missed ? EX_IOERR : code;
}
