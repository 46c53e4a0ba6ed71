#include "ctl/client/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/job_state.h"
#include "common/wire.h"
#include "ctl/client/field.h"
#include "ctl/client/jobs.h"
#include "ctl/view/message.h"
#include "ctl/view/results.h"

#define PAST_ALL_OUTPUT (INT64_C(1) << 52)

enum {
    JSON_PIECE_BYTES = 64 << 10,
    RETRY_PAUSE_MS = 1000,
};

/* How far it has got. The offsets are ours, so a reconnection repeats and skips nothing. */
struct reader {
    struct client *client;
    const struct output_request *request;
    int64_t attempt;
    int64_t offsets[STREAM_COUNT];
    bool tail;
    /* A draining daemon may finish the job and exit while we are held up, by a slow reader say. So
     * this holds a call that only the attempt's end answers, with the files. */
    struct connection *witness;
    bool has_witness; /* for this attempt */
};

static json_t *output_parameters(const struct reader *reader, json_int_t stdout_offset,
                                 json_int_t stderr_offset)
{
    json_t *parameters = json_pack("{s:I,s:I,s:I,s:b,s:b}", "id", (json_int_t)reader->request->id,
                                   "stdout_offset", stdout_offset, "stderr_offset", stderr_offset,
                                   "wait", reader->request->follow, "descriptors", true);

    if (reader->attempt)
        field_set_number(parameters, "attempt", reader->attempt);
    return parameters;
}

static bool wants_witness(const struct reader *reader)
{
    return reader->request->follow &&
           (!reader->has_witness || connection_is_hung_up(reader->witness));
}

static bool hear_witness(struct reader *reader, struct reply *reply, int64_t deadline_ms)
{
    if (!reader->has_witness ||
        connection_receive(reader->witness, reply, deadline_ms, -1) != RECEIPT_REPLY)
        return false;
    reader->has_witness = false;
    return field_flag(reply->parameters, "ended") &&
           field_number(reply->parameters, "attempt") == reader->attempt;
}

/* A user at the limit of connections gets no second one, and then has only the witness. */
static bool perform(struct reader *reader, struct call *call, struct reply *reply)
{
    for (;;) {
        call->may_be_put_off = reader->has_witness && !connection_is_hung_up(reader->witness);
        enum call_result result = client_perform(reader->client, call, reply);
        int64_t deadline_ms = result == CALL_PUT_OFF ? clock_steady_ms() + RETRY_PAUSE_MS : 0;

        if (result == CALL_DONE || hear_witness(reader, reply, deadline_ms))
            return true;
        if (result != CALL_PUT_OFF)
            return false;
    }
}

/* The witness's call goes out with the first, so that no moment is left uncovered. It then keeps
 * that connection, and later calls make another. */
static void fetch(struct reader *reader, struct reply *reply)
{
    struct client *client = reader->client;
    json_auto_t *parameters =
        output_parameters(reader, reader->offsets[STREAM_STDOUT], reader->offsets[STREAM_STDERR]);
    json_auto_t *until_end =
        wants_witness(reader) ? output_parameters(reader, PAST_ALL_OUTPUT, PAST_ALL_OUTPUT) : NULL;
    struct call call = {.method = "Output",
                        .parameters = parameters,
                        .sequel = until_end,
                        .meanwhile = reader->request->meanwhile,
                        .on_slow = reader->request->on_slow,
                        .context = reader->request->context};

    if (!perform(reader, &call, reply))
        jobs_fail_left_behind(client);
    reader->attempt = field_number(reply->parameters, "attempt");
    /* A restart during the call has taken the witness that we had. */
    if (!until_end && client->connection.open && wants_witness(reader)) {
        until_end = output_parameters(reader, PAST_ALL_OUTPUT, PAST_ALL_OUTPUT);
        connection_send(&client->connection, call.method, until_end, false);
    }
    if (!until_end)
        return;
    connection_close(reader->witness);
    *reader->witness = client->connection;
    client->connection = (struct connection){0};
    reader->has_witness = reader->witness->open;
}

/* After an attempt's end, its connection serves again once its call is answered. */
static void dismiss_witness(struct reader *reader)
{
    AUTO_REPLY struct reply reply = {0};

    if (reader->client->connection.open)
        return;
    hear_witness(reader, &reply, clock_steady_ms() + RETRY_PAUSE_MS);
    if (reader->has_witness)
        return;
    reader->client->connection = *reader->witness;
    *reader->witness = (struct connection){0};
}

static ssize_t print_piece(const struct reader *reader, const struct stream *stream, int64_t offset)
{
    AUTO_BYTES struct bytes data = {0};
    ssize_t size = stream_read(stream, offset, JSON_PIECE_BYTES, &data);

    if (size <= 0)
        return size;
    json_auto_t *piece = json_pack("{s:I,s:I,s:s,s:o}", "id", (json_int_t)reader->request->id,
                                   "attempt", (json_int_t)reader->attempt, "stream", stream->name,
                                   "data", wire_from_bytes(data.data, data.size));
    results_print_json(piece);
    results_flush();
    return size;
}

static void print_stream(struct reader *reader, const struct stream *stream, int target,
                         int64_t offset)
{
    const struct output_request *request = reader->request;

    while (offset < stream->size) {
        ssize_t size = stream->file < 0 ? 0
                       : request->json  ? print_piece(reader, stream, offset)
                                        : stream_copy(stream, offset, target);
        int error = size < 0 ? errno : 0;

        if (error == EPIPE && request->on_broken_pipe)
            request->on_broken_pipe(request->context);
        if (error && error != EINTR)
            results_fail(error);
        if (size == 0) {
            message("job %" PRId64 ": %" PRId64 " bytes of its %s are missing from the disk",
                    request->id, stream->size - offset, stream->name);
            return;
        }
        offset += error ? 0 : size;
        if (request->meanwhile)
            request->meanwhile(request->context);
    }
}

static void print_streams(struct reader *reader, const struct reply *reply)
{
    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++) {
        struct stream stream = stream_of(reply, kind);
        int64_t *offset = &reader->offsets[kind];
        int target = reader->request->targets[kind];

        if (reader->tail)
            *offset = stream_tail(&stream, reader->request->tail_lines, 0);
        if (target >= 0)
            print_stream(reader, &stream, target, *offset);
        if (stream.size > *offset)
            *offset = stream.size;
    }
    reader->tail = false;
}

static bool has_ended(const json_t *job)
{
    enum job_state state;

    return job_state_parse(field_text(job, "state"), &state) && job_state_is_final(state);
}

/* A command that exited by itself has had its say. Any other end needs explaining. */
static int judge(int64_t id, const json_t *job)
{
    int code = jobs_exit_code(job);
    bool not_started = code == EXIT_CANNOT_RUN || code == EXIT_NOT_FOUND;

    if (code != EXIT_SUCCESS &&
        (!field_is(job, "state", "failed") || !field_given(job, "exit_code") || not_started))
        jobs_explain_end(id, job);
    return code;
}

static int judge_attempt(const struct reader *reader)
{
    int64_t id = reader->request->id;
    json_auto_t *answer =
        client_query(reader->client, "Show", json_pack("{s:I}", "id", (json_int_t)id));
    const json_t *job = json_object_get(answer, "job");

    ELEMENTS_FOREACH(attempt, json_object_get(job, "history"))
        if (field_number(attempt, "attempt") == reader->attempt)
            return judge(id, attempt);
    return judge(id, job);
}

static int without_attempt(const struct output_request *request, const json_t *job)
{
    if (request->one_attempt)
        fail(EX_NOINPUT, "job %" PRId64 " has no attempt %" PRId64 "; it has made %" PRId64,
             request->id, request->attempt, field_number(job, "attempts"));
    if (request->follow)
        return judge(request->id, job);
    jobs_explain_wait(job);
    return EXIT_SUCCESS;
}

/* Whether the attempt that is to be followed has written anything yet. What it writes once we
 * wait for it is new, and no tail may cut that. */
static bool has_earlier_output(const struct reader *reader)
{
    json_t *parameters = output_parameters(reader, 0, 0);

    json_object_del(parameters, "wait");
    json_auto_t *answer = client_query(reader->client, "Output", parameters);
    bool follows_next =
        !reader->attempt && field_is(json_object_get(answer, "job"), "state", "queued");

    return !follows_next &&
           field_number(answer, "stdout_bytes") + field_number(answer, "stderr_bytes") > 0;
}

/* Only on a terminal, as elsewhere stderr is the job's own. */
static void announce_retry(const struct reader *reader, const json_t *job)
{
    bool is_retried =
        field_is(job, "state", "queued") || field_number(job, "attempts") > reader->attempt;

    if (is_retried && isatty(STDERR_FILENO))
        message("job %" PRId64 ": attempt %" PRId64 " did not succeed; another follows",
                reader->request->id, reader->attempt);
}

int output_print(struct client *client, const struct output_request *request)
{
    AUTO_REPLY struct reply reply = {0};
    AUTO_CONNECTION struct connection witness = {0};
    struct reader reader = {client, request, request->attempt, .tail = request->tail,
                            .witness = &witness};

    if (request->tail && request->follow)
        reader.tail = has_earlier_output(&reader);
    for (;;) {
        fetch(&reader, &reply);
        const json_t *answer = reply.parameters, *job = json_object_get(answer, "job");

        if (reader.attempt == 0)
            return without_attempt(request, job);
        print_streams(&reader, &reply);
        if (request->follow && !field_flag(answer, "ended"))
            continue;
        if (field_given(answer, "output_lost"))
            message("job %" PRId64 ": some output was not kept: %s", request->id,
                    field_text(answer, "output_lost"));
        if (!request->follow)
            return EXIT_SUCCESS;
        if (has_ended(job) && field_number(job, "attempts") <= reader.attempt)
            return judge(request->id, job);
        dismiss_witness(&reader);
        if (request->one_attempt)
            return judge_attempt(&reader);
        announce_retry(&reader, job);
        reader = (struct reader){client, request, reader.attempt + 1, .witness = &witness};
    }
}
