#include "ctl/client/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/job_state.h"
#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/client/jobs.h"
#include "ctl/view/message.h"
#include "ctl/view/results.h"

enum {
    JSON_PIECE_BYTES = 64 << 10
};

/* How far it has got. The offsets are ours, so a reconnection repeats and skips nothing. */
struct reader {
    struct client *client;
    const struct output_request *request;
    json_t *parameters; /* of the call, should it be repeated */
    struct reply reply;
    int64_t attempt;
    int64_t offsets[STREAM_COUNT];
    bool tail;
    bool has_missed;
};

static void update_parameters(const struct reader *reader)
{
    field_set_number(reader->parameters, "attempt", reader->attempt);
    field_set_number(reader->parameters, "stdout_offset", reader->offsets[STREAM_STDOUT]);
    field_set_number(reader->parameters, "stderr_offset", reader->offsets[STREAM_STDERR]);
}

static ssize_t print_json(const struct reader *reader, const char *name, const struct piece *piece,
                          int64_t offset)
{
    AUTO_BYTES struct bytes data = {0};
    ssize_t size = piece_read(piece, offset, JSON_PIECE_BYTES, &data);

    if (size <= 0)
        return size;
    json_auto_t *line = json_pack("{s:I,s:I,s:s,s:o}", "id", (json_int_t)reader->request->id,
                                  "attempt", (json_int_t)reader->attempt, "stream", name, "data",
                                  wire_from_bytes(data.data, data.size));
    results_print_json(line);
    results_flush();
    return size;
}

/* It stops short if the file has been cut since the reply. */
static void print_piece(struct reader *reader, enum stream_kind kind, const char *name,
                        const struct piece *piece)
{
    const struct output_request *request = reader->request;
    int64_t *offset = &reader->offsets[kind];

    for (ssize_t size = -1; size != 0 && *offset < piece->end;) {
        size = request->json ? print_json(reader, name, piece, *offset)
                             : piece_copy(piece, *offset, request->targets[kind]);
        int error = size < 0 ? errno : 0;

        if (error == EPIPE && request->on_broken_pipe)
            request->on_broken_pipe(request->waiting.context);
        if (error && error != EINTR)
            results_fail(error);
        *offset += error ? 0 : size;
        if (request->waiting.meanwhile)
            request->waiting.meanwhile(request->waiting.context);
    }
}

/* Moves on to `target`, and reports the bytes before it that were not printed. */
static void pass_gap(struct reader *reader, const char *name, int64_t *offset, int64_t target)
{
    const char *cause = field_text(reader->reply.parameters, "output_lost");

    if (*offset >= target)
        return;
    message("job %" PRId64 ": %" PRId64 " bytes of its %s are missing here: %s",
            reader->request->id, target - *offset, name,
            *cause ? cause : "they were dropped before they could be read");
    reader->has_missed = true;
    *offset = target;
}

static void print_stream(struct reader *reader, enum stream_kind kind)
{
    const struct stream stream = stream_of(&reader->reply, kind);
    int64_t *offset = &reader->offsets[kind];

    if (reader->request->targets[kind] < 0)
        *offset = MAX(*offset, stream.size);
    else if (reader->tail)
        *offset = stream_tail(&stream, reader->request->tail_lines, 0);
    for (size_t i = 0; i < stream.count; i++) {
        pass_gap(reader, stream.name, offset, stream.pieces[i].start);
        print_piece(reader, kind, stream.name, &stream.pieces[i]);
    }
    if (!reader->reply.continues || field_flag(reader->reply.parameters, "ended"))
        pass_gap(reader, stream.name, offset, stream.size);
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
    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++)
        print_stream(reader, kind);
    reader->tail = false;
    if (field_flag(answer, "end_lost")) {
        message("job %" PRId64 ": the end of its output is missing: %s", reader->request->id,
                field_text(answer, "output_lost"));
        reader->has_missed = true;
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
        (!field_is(job, "state", "failed") || !field_given(job, "exit_code") || not_started))
        jobs_explain_end(id, job);
    return code;
}

static int report_attempt_end(const struct reader *reader)
{
    int64_t id = reader->request->id;
    json_auto_t *answer =
        client_query(reader->client, "Show", json_pack("{s:I}", "id", (json_int_t)id));
    const json_t *job = json_object_get(answer, "job");

    ELEMENTS_FOREACH(attempt, json_object_get(job, "history"))
        if (field_number(attempt, "attempt") == reader->attempt)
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

static int conclude(const struct reader *reader)
{
    const struct output_request *request = reader->request;
    const json_t *job = json_object_get(reader->reply.parameters, "job");
    bool is_last =
        field_given(job, "finished_at_ms") && field_number(job, "attempts") <= reader->attempt;

    if (reader->attempt == 0)
        return without_attempt(request, job);
    if (!request->follow)
        return EXIT_SUCCESS;
    return is_last ? report_end(request->id, job) : report_attempt_end(reader);
}

int output_print(struct client *client, const struct output_request *request)
{
    json_auto_t *parameters =
        json_pack("{s:I,s:b}", "id", (json_int_t)request->id, "one_attempt", request->one_attempt);
    struct reader reader = {client, request, parameters, .attempt = request->attempt};
    const struct call call = {.method = "Logs",
                              .parameters = parameters,
                              .on_page = request->follow ? print_reply : NULL,
                              .waiting = request->waiting,
                              .context = &reader};

    update_parameters(&reader);
    reader.tail = request->tail && (!request->follow || has_earlier_output(&reader));
    if (client_perform(client, &call, &reader.reply) != CALL_DONE)
        jobs_fail_left_behind(client);
    if (!request->follow)
        print_reply(reader.reply.parameters, &reader);
    int code = conclude(&reader);
    reply_free(&reader.reply);
    return reader.has_missed ? EX_IOERR : code;
}
