#include "api/call.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/message.h"

struct call *call_new(struct connection *connection, const json_t *message, size_t bytes)
{
    struct call *call = xalloc(sizeof(*call));

    *call = (struct call){
        .connection = connection,
        .server = connection->server,
        .caller = &connection->identity,
        .more = json_is_true(json_object_get(message, "more")),
        .oneway = json_is_true(json_object_get(message, "oneway")),
    };
    TAILQ_INSERT_TAIL(&connection->calls, call, link);
    connection->call_count++;
    connection->user->calls++;
    call_charge(call, bytes);
    return call;
}

void *call_add_state(struct call *call, size_t size, void (*release)(struct call *call))
{
    call->release = release;
    return call->state = xalloc(size);
}

void call_charge(struct call *call, size_t bytes)
{
    call->bytes += bytes;
    call->connection->user->bytes += (int64_t)bytes;
}

void call_wait_in(struct call *call, struct call_list *list)
{
    LIST_INSERT_HEAD(list, call, waiting);
    call->is_waiting = true;
}

void call_stop_waiting(struct call *call)
{
    if (call->is_waiting)
        LIST_REMOVE(call, waiting);
    call->is_waiting = false;
}

static bool is_heard(const struct call *call)
{
    return !call->oneway && !call->connection->cannot_write;
}

void call_end(struct call *call)
{
    struct connection *connection = call->connection;

    call_stop_waiting(call);
    if (call->release)
        call->release(call);
    free(call->state);
    json_decref(call->prepared);
    call->has_ended = true;
    for (call = TAILQ_FIRST(&connection->calls); call && call->has_ended;) {
        struct call *next = TAILQ_NEXT(call, link);

        if (is_heard(call))
            bytes_add(&connection->output, call->reply.data, call->reply.size);
        TAILQ_REMOVE(&connection->calls, call, link);
        connection->call_count--;
        connection->user->calls--;
        connection->user->bytes -= (int64_t)call->bytes;
        bytes_free(&call->reply);
        free(call);
        call = next;
    }
    connection_wake(connection);
}

void call_stream(struct call *call, json_t *parameters)
{
    if (is_heard(call))
        message_add_reply(&call->connection->output, parameters, true);
    else
        json_decref(parameters);
    connection_wake(call->connection);
}

void call_reply(struct call *call, json_t *parameters)
{
    message_add_reply(&call->reply, parameters, false);
    call_end(call);
}

void call_error(struct call *call, const char *error, json_t *parameters)
{
    message_add_error(&call->reply, error, parameters);
    call_end(call);
}

void call_fail(struct call *call, const struct problem *problem)
{
    message_add_problem(&call->reply, problem);
    call_end(call);
}

void call_refuse(struct call *call, enum problem_kind kind, const char *format, ...)
{
    struct problem problem = {.kind = kind};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem.message, sizeof(problem.message), format, arguments);
    va_end(arguments);
    call_fail(call, &problem);
}

static void on_answered(struct request *request)
{
    struct call *call = request->owner;

    call->is_with_store = false;
    if (request->problem.kind && request != &call->barrier)
        call_fail(call, &request->problem);
    else
        call->answered(call);
}

static void await_answer(struct call *call, struct request *request,
                         void (*then)(struct call *call))
{
    request->uid = call->caller->uid;
    request->owner = call;
    request->answered = on_answered;
    call->answered = then;
    call->resume = NULL;
    call->is_with_store = true;
}

void call_send(struct call *call, struct request *request, void (*then)(struct call *call))
{
    await_answer(call, request, then);
    scheduler_send(call->server->scheduler, request);
}

void call_after_round(struct call *call, void (*then)(struct call *call))
{
    call->barrier.kind = REQUEST_BARRIER;
    call_send(call, &call->barrier, then);
}

void call_after_gpus(struct call *call, void (*then)(struct call *call))
{
    call->barrier.kind = REQUEST_BARRIER;
    await_answer(call, &call->barrier, then);
    scheduler_send_after_gpus(call->server->scheduler, &call->barrier);
}

void call_reply_prepared(struct call *call)
{
    call_reply(call, json_incref(call->prepared));
}

static void reply_if_stored(struct call *call)
{
    const struct problem *problem = &call->barrier.problem;

    if (problem->kind)
        call_refuse(call, problem->kind, "the change is in force, but not stored yet: %s",
                    problem->message);
    else
        call_reply_prepared(call);
}

void call_reply_when_stored(struct call *call)
{
    call_after_round(call, reply_if_stored);
}
