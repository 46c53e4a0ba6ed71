/* Show and Output. */
#include <stdlib.h>

#include "api/deadlocks.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"
#include "common/wire.h"
#include "core/child.h"

_Static_assert(STREAM_COUNT <= SOCKET_DESCRIPTORS_MAX, "a reply carries a file for each stream");

struct inspector {
    struct inspection inspection;
    struct call *call;
    bool with_env, waits;
};

static struct inspector *inspector_of(struct request *request)
{
    return CONTAINER_OF(request, struct inspector, inspection.request);
}

static void clear_answer(struct inspection *inspection)
{
    job_view_free(&inspection->view);
    inspection->attempt = (struct attempt_record){0};
    inspection->request.finished = false;
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        cleanup_close(&inspection->descriptors[stream]);
        bytes_free(&inspection->data[stream]);
    }
}

static void inspector_free(struct inspector *inspector)
{
    clear_answer(&inspector->inspection);
    selector_free(&inspector->inspection.selector);
    free(inspector);
}

static struct inspector *inspector_new(struct call *call, int64_t id, struct request request)
{
    struct inspector *inspector = xalloc(sizeof(*inspector));

    request.uid = call->caller->uid;
    inspector->inspection = (struct inspection){
        .request = request,
        .selector = parameters_one_job(call, id),
        .descriptors = {-1, -1},
    };
    inspector->call = call;
    call->state = inspector;
    return inspector;
}

static void look(struct call *call)
{
    struct inspector *inspector = call->state;

    call->abandon = NULL;
    scheduler_send(call->server->scheduler, &inspector->inspection.request);
}

static void on_shown(struct request *request)
{
    struct inspector *inspector = inspector_of(request);
    struct call *call = inspector->call;

    if (!request_is_over(request)) {
        look(call);
        return;
    }
    if (request->problem.kind)
        call_fail(call, &request->problem);
    else
        call_reply(call, json_pack("{s:o}", "job",
                                   render_job_in_detail(call->server, &inspector->inspection.view,
                                                        inspector->with_env)));
    inspector_free(inspector);
}

void inspect_show(struct call *call, json_t *parameters)
{
    int64_t id = 0;
    bool with_env = false;

    if (!parameters_read(call, parameters, INTEGER("id", &id, 1, JOB_ID_MAX),
                         BOOL("env", &with_env)))
        return;
    struct inspector *inspector =
        inspector_new(call, id, (struct request){.kind = REQUEST_SHOW, .stepped = on_shown});
    inspector->with_env = with_env;
    look(call);
}

static bool has_ended(const struct inspection *inspection)
{
    return inspection->attempt.number ? inspection->attempt.state != JOB_RUNNING
                                      : phase_in(inspection->view.job.phase, PHASES_FINAL);
}

static void reply_with_output(struct call *call, struct inspection *inspection)
{
    static const char *const names[STREAM_COUNT] = {"stdout", "stderr"};
    struct connection *connection = call->connection;
    const struct result *result = &inspection->attempt.result;
    const struct job *job = &inspection->view.job;
    json_t *reply = json_pack(
        "{s:o,s:i,s:b,s:I,s:I,s:o}", "job", render_job(call->server, &inspection->view), "attempt",
        inspection->attempt.number, "ended", has_ended(inspection), "stdout_bytes",
        (json_int_t)result->output_bytes[STREAM_STDOUT], "stderr_bytes",
        (json_int_t)result->output_bytes[STREAM_STDERR], "output_lost", render_output_loss(result));

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        const struct bytes *data = &inspection->data[stream];

        if (!inspection->wants_descriptors)
            render_set(reply, names[stream], wire_from_bytes(data->data, data->size));
        if (inspection->descriptors[stream] >= 0 && !call->oneway && !connection->is_deaf)
            connection->descriptors.items[connection->descriptors.count++] =
                descriptor_take(&inspection->descriptors[stream]);
    }
    connection_pin(connection, (struct range){job->id, job->id},
                   phase_in(job->phase, PHASES_FINAL));
    call_reply(call, reply);
}

static bool has_news(struct inspection *inspection)
{
    const struct job *job = &inspection->view.job;

    if (!inspection->wanted_attempt && phase_in(job->phase, PHASES_QUEUED)) {
        inspection->wanted_attempt = job->attempts + 1;
        return false;
    }
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (inspection->attempt.result.output_bytes[stream] > inspection->offsets[stream])
            return true;
    if (inspection->attempt.number)
        inspection->wanted_attempt = inspection->attempt.number;
    return has_ended(inspection);
}

static void abandon(struct call *call)
{
    inspector_free(call->state);
    call_end(call);
}

/* `child` runs the attempt, or is NULL. */
static void await_news(struct call *call, struct inspection *inspection, struct child *child)
{
    const int64_t *bytes = inspection->attempt.result.output_bytes;
    int64_t id = selector_single_id(&inspection->selector);

    if (child)
        child_watch_output(child, bytes[STREAM_STDOUT] + bytes[STREAM_STDERR]);
    clear_answer(inspection);
    connection_pin(call->connection, (struct range){id, id}, false);
    call->abandon = abandon;
    deadlocks_watch(call, &call->connection->pin.selector);
    if (!call->is_waiting)
        call_wait_in(call, &call->server->follows);
    if (call->connection->is_deaf)
        connection_wake(call->connection);
}

static void on_output(struct request *request)
{
    struct inspector *inspector = inspector_of(request);
    struct inspection *inspection = &inspector->inspection;
    struct call *call = inspector->call;

    if (!request_is_over(request)) {
        look(call);
        return;
    }
    if (!request->problem.kind && inspector->waits && !has_news(inspection)) {
        const struct group *group =
            group_by_id(call->server->scheduler, inspection->view.job.group);

        if (group && group_life(group) != LIFE_TERMINATED) {
            await_news(call, inspection,
                       inspection->attempt.number
                           ? group_child_of_job(group, inspection->view.job.id)
                           : NULL);
            return;
        }
        wait_describe_stranding(group, &request->problem);
    }
    if (request->problem.kind)
        call_fail(call, &request->problem);
    else
        reply_with_output(call, inspection);
    inspector_free(inspector);
}

/* The child that runs this attempt of a job of the caller's own, or NULL. */
static struct child *child_running(const struct call *call, struct ticket ticket)
{
    GROUPS_FOREACH(group, call->server->scheduler) {
        struct child *child = group->running ? group_child_of_job(group, ticket.id) : NULL;

        if (child && ticket_equals(child->claim->ticket, ticket) &&
            child->claim->context.uid == call->caller->uid)
            return child;
    }
    return NULL;
}

void inspect_output(struct call *call, json_t *parameters)
{
    int64_t id = 0, attempt = 0, offsets[STREAM_COUNT] = {0};
    bool waits = false, wants_descriptors = false;

    if (!parameters_read(call, parameters, INTEGER("id", &id, 1, JOB_ID_MAX),
                         INTEGER("attempt", &attempt, 0, INT32_MAX),
                         INTEGER("stdout_offset", &offsets[STREAM_STDOUT], 0, INT64_MAX),
                         INTEGER("stderr_offset", &offsets[STREAM_STDERR], 0, INT64_MAX),
                         BOOL("wait", &waits), BOOL("descriptors", &wants_descriptors)))
        return;
    if (!id) {
        parameters_refuse(call, "id");
        return;
    }
    struct inspector *inspector =
        inspector_new(call, id, (struct request){.kind = REQUEST_OUTPUT, .stepped = on_output});
    inspector->waits = waits;
    inspector->inspection.wanted_attempt = (int32_t)attempt;
    inspector->inspection.wants_descriptors = wants_descriptors;
    memcpy(inspector->inspection.offsets, offsets, sizeof(offsets));
    /* Its runner will say when there is a first byte. A look now would cost a quick job a commit.
     */
    struct child *child =
        waits && !offsets[STREAM_STDOUT] && !offsets[STREAM_STDERR]
            ? child_running(call, (struct ticket){id, (int32_t)attempt, ANY_CHILD})
            : NULL;
    if (child)
        await_news(call, &inspector->inspection, child);
    else
        look(call);
}

/* 0 while the store has its request. */
static int64_t job_awaited_by(const struct call *call)
{
    const struct inspector *inspector = call->state;

    return call->abandon ? selector_single_id(&inspector->inspection.selector) : 0;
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
