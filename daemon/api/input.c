#include "api/input.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/methods.h"
#include "api/parameters.h"

struct counted_input {
    struct input input; /* its descriptor is -1 if there was no room for it */
    struct server *server;
    struct user *user;
};

static void count(struct counted_input *counted, int64_t change)
{
    if (counted->input.source.descriptor < 0)
        return;
    counted->user->inputs += change;
    counted->server->connection_count += change;
}

void input_free(struct input *input)
{
    if (!input)
        return;
    struct counted_input *counted = CONTAINER_OF(input, struct counted_input, input);

    count(counted, -1);
    cleanup_close(&input->source.descriptor);
    free(counted);
}

/* Inputs can outlast their clients, so they leave half of the room to connections. */
static bool has_room(const struct server *server, const struct user *user)
{
    return user->inputs < status_of_daemon(server->scheduler).settings->max_connections_per_user &&
           user->inputs <= server->connection_max / 2 &&
           server->connection_count < server->connection_max;
}

static struct input *input_new(struct connection *connection, struct descriptors *along)
{
    struct counted_input *counted = xalloc(sizeof(*counted));
    bool is_kept = has_room(connection->server, connection->user);

    *counted = (struct counted_input){
        .input = {.uid = connection->identity.uid,
                  .source = {is_kept ? along->items[--along->count] : -1, .offset = -1,
                             .pipe_bytes = -1},
                  .release = input_free},
        .server = connection->server,
        .user = connection->user,
    };
    count(counted, 1);
    descriptors_close(along);
    return &counted->input;
}

void input_receive(struct connection *connection, struct descriptors *along, const char *bytes,
                   size_t size)
{
    size_t ends = 0;

    for (size_t i = 0; i + 1 < size; i++)
        ends += bytes[i] == '\0';
    struct input **place = ends ? &connection->later_input : &connection->next_input;

    input_free(*place);
    *place = input_new(connection, along);
    connection->messages_before_later_input = ends;
}

void input_pass_message(struct connection *connection)
{
    input_free(connection->next_input);
    connection->next_input = NULL;
    if (connection->later_input && --connection->messages_before_later_input == 0) {
        connection->next_input = connection->later_input;
        connection->later_input = NULL;
    }
}

void input_drop_received(struct connection *connection)
{
    input_free(connection->next_input);
    input_free(connection->later_input);
    connection->next_input = connection->later_input = NULL;
}

bool input_take(struct call *call, json_t *description, struct input **taken)
{
    struct input *input = call->connection->next_input;

    if (!input) {
        call_refuse(call, PROBLEM_INVALID, "no descriptor came with the call for its input");
    } else if (input->source.descriptor < 0) {
        call_refuse(
            call, PROBLEM_UNAVAILABLE,
            "too many unfinished jobs hold a standard input, for max_connections_per_user or "
            "the daemon's limit of open files; if this one needs none, give it </dev/null");
    } else if (parameters_read(call, description,
                               INTEGER("offset", &input->source.offset, 0, INT64_MAX),
                               INTEGER("pipe_bytes", &input->source.pipe_bytes, 0, INT32_MAX),
                               BOOL("terminal", &input->source.is_terminal),
                               BOOL("pipes_stdout", &input->source.is_piped[STREAM_STDOUT]),
                               BOOL("pipes_stderr", &input->source.is_piped[STREAM_STDERR]))) {
        call->connection->next_input = NULL;
        *taken = input;
        return true;
    }
    return false;
}

/* A GiveInput that waits for a look at its job. */
struct input_request {
    struct inspection inspection;
    struct input *input; /* until the scheduler takes it */
};

static void release(struct call *call)
{
    struct input_request *giving = call->state;

    input_free(giving->input);
    job_view_free(&giving->inspection.view);
    selector_free(&giving->inspection.selector);
}

static void on_shown(struct call *call)
{
    struct input_request *giving = call->state;
    const struct job *job = &giving->inspection.view.job;

    if (job->uid != call->caller->uid || !(job->flags & JOB_TAKES_INPUT) ||
        !phase_in(job->phase, PHASES_UNFINISHED)) {
        call_refuse(call, PROBLEM_INVALID,
                    "job %" PRId64 " is not an unfinished job of yours that takes input", job->id);
        return;
    }
    inputs_add(call->server->scheduler, job->id, giving->input);
    giving->input = NULL;
    call_reply(call, NULL);
}

void input_give(struct call *call, json_t *parameters)
{
    struct input_request *giving = call_add_state(call, sizeof(*giving), release);
    json_t *description = NULL;
    int64_t id = 0;

    if (!parameters_read(call, parameters, INTEGER("id", &id, 1, JOB_ID_MAX),
                         OBJECT("input", &description)) ||
        (!id && !parameters_refuse(call, "id")))
        return;
    const struct input *known = inputs_find(call->server->scheduler, id);
    giving->inspection.request.kind = REQUEST_SHOW;
    giving->inspection.selector = parameters_one_job(call, id);
    if (known && known->uid == call->caller->uid)
        call_reply(call, NULL);
    else if (input_take(call, description, &giving->input))
        call_send(call, &giving->inspection.request, on_shown);
}
