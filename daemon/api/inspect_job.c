/* The methods that read one job: Show, and Logs and Output, which can follow it as it runs. */

#include "api/deadlocks.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"
#include "common/wire.h"

_Static_assert((1 + OUTPUT_TAIL_PIECES) * STREAM_COUNT + 1 <= SOCKET_DESCRIPTORS_MAX,
               "a reply carries a file for each piece, and the index");

struct inspector {
    struct inspection inspection;
    bool with_env, waits, wants_descriptors;
    bool gives_pieces, one_attempt; /* for Logs */
    bool has_ending;                /* the reply that waits for room is an attempt's last */
};

static void clear_answer(struct inspection *inspection)
{
    job_view_free(&inspection->view);
    inspection->attempt = (struct attempt_record){0};
    inspection->request.finished = false;
    if (inspection->index > 0)
        cleanup_close(&inspection->index);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        kept_stream_close(&inspection->kept[stream]);
        bytes_free(&inspection->data[stream]);
    }
}

static void release(struct call *call)
{
    struct inspector *inspector = call->state;

    clear_answer(&inspector->inspection);
    selector_free(&inspector->inspection.selector);
}

static void on_output(struct call *call);

static void look(struct call *call)
{
    struct inspector *inspector = call->state;

    call_send(call, &inspector->inspection.request, on_output);
}

/* NULL unless the attempt runs. */
static const struct claim *claim_of(const struct call *call, const struct job *job,
                                    const struct attempt_record *attempt)
{
    return attempt->state == JOB_RUNNING
               ? status_running_job(call->server->scheduler, job->group, job->id)
               : NULL;
}

/* The store hears of a loss only with the result. */
static void note_live_loss(const struct call *call, const struct job *job,
                           struct attempt_record *attempt)
{
    const struct claim *claim = claim_of(call, job, attempt);

    if (claim && claim->output_error)
        attempt->result.output_error = claim->output_error;
}

static void on_shown(struct call *call)
{
    const struct inspector *inspector = call->state;
    const struct job_view *view = &inspector->inspection.view;

    ARRAY_FOREACH(attempt, view->history)
        note_live_loss(call, &view->job, attempt);
    call_reply(call, json_pack("{s:o}", "job",
                               render_job_in_detail(call->server, view, inspector->with_env)));
}

void inspect_show(struct call *call, json_t *parameters)
{
    struct inspector *inspector = call_add_state(call, sizeof(*inspector), release);
    int64_t id = 0;

    if (!parameters_read(call, parameters, INTEGER("id", &id, 1, JOB_ID_MAX),
                         BOOL("env", &inspector->with_env)))
        return;
    inspector->inspection.request.kind = REQUEST_SHOW;
    inspector->inspection.selector = parameters_one_job(call, id);
    call_send(call, &inspector->inspection.request, on_shown);
}

static bool has_ended(const struct inspection *inspection)
{
    return inspection->attempt.number ? inspection->attempt.state != JOB_RUNNING
                                      : phase_in(inspection->view.job.phase, PHASES_FINAL);
}

static const char *const stream_names[STREAM_COUNT] = {"stdout", "stderr"};

/* Sends the file with the next reply. Gives its index there. */
static json_int_t attach(struct call *call, int *file)
{
    struct descriptors *descriptors = &call->connection->descriptors;

    if (call->oneway || call->connection->cannot_write)
        return 0;
    descriptors->items[descriptors->count] = descriptor_take(file);
    return (json_int_t)descriptors->count++;
}

/* The method Output gives only the start of each stream. */
static void add_heads(json_t *reply, struct call *call, struct inspection *inspection)
{
    static const char *const sizes[STREAM_COUNT] = {"stdout_bytes", "stderr_bytes"};

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct bytes *data = &inspection->data[stream];
        int64_t size = kept_stream_head(&inspection->kept[stream]).size;

        render_set(reply, sizes[stream], json_integer(size));
        if (inspection->wants_data)
            render_set(reply, stream_names[stream], wire_from_bytes(data->data, data->size));
        else if (size > 0)
            attach(call, &inspection->kept[stream].pieces[0].file);
    }
}

/* Renders the pieces that reach past the offset, and moves the offset to their end. */
static json_t *render_pieces(struct call *call, struct kept_stream *kept, int64_t *offset)
{
    json_t *pieces = json_array();

    for (struct output_piece *piece = kept->pieces; piece < kept->pieces + kept->count; piece++) {
        if (piece->size == 0 || piece_end(piece) <= *offset)
            continue;
        json_array_append_new(
            pieces, json_pack("{s:I,s:I,s:I}", "offset", (json_int_t)piece->offset, "size",
                              (json_int_t)piece->size, "descriptor", attach(call, &piece->file)));
        *offset = piece_end(piece);
    }
    return json_pack("{s:I,s:o}", "size", (json_int_t)kept->size, "pieces", pieces);
}

static void add_pieces(json_t *reply, struct call *call, struct inspection *inspection)
{
    const struct result *result = &inspection->attempt.result;
    bool has_gap = false;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        has_gap |= result->output_bytes[stream] < inspection->kept[stream].size;
        render_set(reply, stream_names[stream],
                   render_pieces(call, &inspection->kept[stream], &inspection->offsets[stream]));
    }
    if (inspection->index > 0 && call->connection->descriptors.count > 0)
        render_set(reply, "index", json_integer(attach(call, &inspection->index)));
    render_set(reply, "descriptors", json_integer((json_int_t)call->connection->descriptors.count));
    render_set(
        reply, "end_lost",
        json_boolean(result->output_error && !has_gap && (has_ended(inspection) || !call->more)));
}

static json_t *render_output(struct call *call, struct inspector *inspector)
{
    struct inspection *inspection = &inspector->inspection;

    note_live_loss(call, &inspection->view.job, &inspection->attempt);
    json_t *reply = json_pack("{s:i,s:b,s:o}", "attempt", inspection->attempt.number, "ended",
                              has_ended(inspection), "output_lost",
                              render_output_loss(&inspection->attempt.result));
    (inspector->gives_pieces ? add_pieces : add_heads)(reply, call, inspection);
    return reply;
}

static void reply_with_output(struct call *call, struct inspector *inspector)
{
    const struct job_view *view = &inspector->inspection.view;
    json_t *reply = render_output(call, inspector);

    render_set(reply, "job", render_job(call->server, view));
    connection_pin(call->connection, (struct range){view->job.id, view->job.id},
                   phase_in(view->job.phase, PHASES_FINAL));
    call_reply(call, reply);
}

static bool has_news(struct inspector *inspector)
{
    struct inspection *inspection = &inspector->inspection;
    const struct job *job = &inspection->view.job;

    if (!inspection->wanted_attempt && phase_in(job->phase, PHASES_QUEUED)) {
        inspection->wanted_attempt = job->attempts + 1;
        return false;
    }
    if (inspection->attempt.number)
        inspection->wanted_attempt = inspection->attempt.number;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct kept_stream *kept = &inspection->kept[stream];

        if ((inspector->gives_pieces ? kept_stream_end(kept) : kept_stream_head(kept).size) >
            inspection->offsets[stream])
            return true;
    }
    return has_ended(inspection);
}

/* `claim` is that of the attempt if it runs, else NULL. */
static void await_news(struct call *call, struct inspection *inspection, const struct claim *claim)
{
    const struct kept_stream *kept = inspection->kept;
    int64_t id = selector_single_id(&inspection->selector);

    if (claim)
        scheduler_watch_output(call->server->scheduler, claim,
                               kept_stream_end(&kept[STREAM_STDOUT]) +
                                   kept_stream_end(&kept[STREAM_STDERR]));
    clear_answer(inspection);
    connection_pin(call->connection, (struct range){id, id}, false);
    deadlocks_watch(call, &call->connection->pin.selector);
    if (!call->is_waiting)
        call_wait_in(call, &call->server->follows);
    if (call->connection->cannot_write)
        connection_wake(call->connection);
}

static void look_if_room(struct call *call)
{
    const struct inspector *inspector = call->state;

    if (connection_has_room(call->connection, inspector->has_ending))
        look(call);
}

static bool is_last_attempt(const struct inspector *inspector)
{
    const struct job *job = &inspector->inspection.view.job;
    int32_t number = inspector->inspection.attempt.number;

    return inspector->one_attempt || !number ||
           (phase_in(job->phase, PHASES_FINAL) && job->attempts <= number);
}

static void follow_next_attempt(struct call *call, struct inspection *inspection)
{
    inspection->wanted_attempt = inspection->attempt.number + 1;
    memset(inspection->offsets, 0, sizeof(inspection->offsets));
    await_news(call, inspection, NULL);
    look(call);
}

/* An attempt's end goes out even to a client that is behind, as the daemon may soon exit. */
static void stream_news(struct call *call, struct inspector *inspector)
{
    struct inspection *inspection = &inspector->inspection;

    inspector->has_ending = has_ended(inspection);
    if (!connection_has_room(call->connection, inspector->has_ending)) {
        await_news(call, inspection, NULL);
        call->resume = look_if_room;
    } else if (!inspector->has_ending) {
        call_stream(call, render_output(call, inspector));
        await_news(call, inspection, claim_of(call, &inspection->view.job, &inspection->attempt));
    } else if (is_last_attempt(inspector)) {
        reply_with_output(call, inspector);
    } else {
        call_stream(call, render_output(call, inspector));
        follow_next_attempt(call, inspection);
    }
}

static void on_output(struct call *call)
{
    struct inspector *inspector = call->state;
    struct inspection *inspection = &inspector->inspection;
    const struct scheduler *scheduler = call->server->scheduler;
    const struct group_state *group = status_group_by_id(scheduler, inspection->view.job.group);
    bool must_wait = inspector->waits && !has_news(inspector);

    if (must_wait && group && status_of_group(scheduler, group->id).life != LIFE_TERMINATED)
        await_news(call, inspection, claim_of(call, &inspection->view.job, &inspection->attempt));
    else if (must_wait)
        wait_fail_terminated(call, group);
    else if (inspector->gives_pieces && call->more)
        stream_news(call, inspector);
    else
        reply_with_output(call, inspector);
}

/* What Logs and Output both ask for. */
struct position {
    int64_t id, attempt, offsets[STREAM_COUNT];
};

#define POSITION(position)                                                                         \
    INTEGER("id", &(position).id, 1, JOB_ID_MAX),                                                  \
        INTEGER("attempt", &(position).attempt, 0, INT32_MAX),                                     \
        INTEGER("stdout_offset", &(position).offsets[STREAM_STDOUT], 0, INT64_MAX),                \
        INTEGER("stderr_offset", &(position).offsets[STREAM_STDERR], 0, INT64_MAX)

/* A runner says when there is a first byte. A look before that would cost a quick job a commit. */
static const struct claim *claim_to_await(const struct call *call, const struct position *position)
{
    const struct ticket ticket = {position->id, (int32_t)position->attempt, ANY_CHILD};
    const struct claim *claim = status_running_job(call->server->scheduler, 0, ticket.id);

    if (position->offsets[STREAM_STDOUT] || position->offsets[STREAM_STDERR] || !claim)
        return NULL;
    return ticket_equals(claim->ticket, ticket) && claim->context.uid == call->caller->uid ? claim
                                                                                           : NULL;
}

static void begin_reading(struct call *call, struct inspector *inspector,
                          const struct position *position)
{
    struct inspection *inspection = &inspector->inspection;
    const struct claim *claim = inspector->waits ? claim_to_await(call, position) : NULL;

    inspection->request.kind = REQUEST_OUTPUT;
    inspection->selector = parameters_one_job(call, position->id);
    inspection->wanted_attempt = (int32_t)position->attempt;
    inspection->wants_data = !inspector->wants_descriptors;
    memcpy(inspection->offsets, position->offsets, sizeof(position->offsets));
    if (!position->id)
        parameters_refuse(call, "id");
    else if (claim)
        await_news(call, inspection, claim);
    else
        look(call);
}

void inspect_logs(struct call *call, json_t *parameters)
{
    struct inspector *inspector = call_add_state(call, sizeof(*inspector), release);
    struct position position = {0};

    inspector->gives_pieces = inspector->wants_descriptors = true;
    inspector->inspection.wants_index = true;
    inspector->waits = call->more;
    if (parameters_read(call, parameters, POSITION(position),
                        BOOL("one_attempt", &inspector->one_attempt)))
        begin_reading(call, inspector, &position);
}

void inspect_output(struct call *call, json_t *parameters)
{
    struct inspector *inspector = call_add_state(call, sizeof(*inspector), release);
    struct position position = {0};

    if (parameters_read(call, parameters, POSITION(position), BOOL("wait", &inspector->waits),
                        BOOL("descriptors", &inspector->wants_descriptors)))
        begin_reading(call, inspector, &position);
}

/* 0 while the store has its request. */
static int64_t job_awaited_by(const struct call *call)
{
    const struct inspector *inspector = call->state;

    return call->is_with_store ? 0 : selector_single_id(&inspector->inspection.selector);
}

void inspect_wake_followers(struct server *server, int64_t job)
{
    CALLS_FOREACH(call, &server->follows)
        if (job_awaited_by(call) && (!job || job_awaited_by(call) == job))
            look(call);
}

void inspect_note_changes(struct server *server, const struct round *round)
{
    AUTO_RANGES struct ranges changed = {0};

    if (LIST_EMPTY(&server->follows))
        return;
    ARRAY_FOREACH(change, round->changes)
        ranges_add(&changed, change->after.id, change->after.id);
    ranges_merge(&changed);
    CALLS_FOREACH(call, &server->follows)
        if (ranges_contain(&changed, job_awaited_by(call)))
            look(call);
}
