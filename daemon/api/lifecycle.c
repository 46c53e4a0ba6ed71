/* The methods that shut down, await the end of a shutdown, reload and restart. */

#include "api/deadlocks.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"
#include "common/duration.h"
#include "scheduler/drain.h"

static json_t *render_answer(const struct call *call, int64_t group)
{
    return json_pack("{s:o}", "outcome",
                     render_outcome(status_outcome(call->server->scheduler, group)));
}

/* After a round, so that no crash takes the termination back; but a failing disk does not stop it.
 */
static void answer(struct call *call, int64_t group)
{
    call_stop_waiting(call);
    call->prepared = render_answer(call, group);
    call_after_round(call, call_reply_prepared);
}

static void await(struct call *call, const struct group_state *group)
{
    if (group && group->drain.life == LIFE_TERMINATED) {
        answer(call, group->id);
        return;
    }
    call_wait_in(call, &call->server->awaits);
    deadlocks_watch(call, &(struct selector){.group = group ? group->id : 0,
                                             .phases = PHASE_BIT(PHASE_RUNNING),
                                             .uid = EVERY_USER});
}

void lifecycle_answer_awaits(struct server *server, const struct group_state *group)
{
    CALLS_FOREACH(call, &server->awaits) {
        if (!group)
            call_reply(call, render_answer(call, call->awaited.group));
        else if (call->awaited.group == group->id)
            answer(call, group->id);
    }
}

void lifecycle_await(struct call *call, json_t *parameters)
{
    const char *name = NULL;
    const struct group_state *group;

    if (parameters_read(call, parameters, TEXT("group", &name)) &&
        parameters_group(call, name, &group))
        await(call, group);
}

void lifecycle_shutdown(struct call *call, json_t *parameters)
{
    struct shutdown_order order = {.durable = true, .quiet_ms = NEVER, .timeout_ms = NEVER};
    const char *name = NULL;
    bool waits = false;
    const struct group_state *group;

    if (!parameters_read(call, parameters, TEXT("group", &name), BOOL("wait", &waits),
                         BOOL("keep_queued", &order.keep_queued),
                         INTEGER("quiet_period_ms", &order.quiet_ms, 0, DURATION_MAX_MS),
                         INTEGER("timeout_ms", &order.timeout_ms, 0, DURATION_MAX_MS)) ||
        !parameters_group(call, name, &group))
        return;
    drain_request(call->server->scheduler, group ? group->id : 0, &order);
    if (waits)
        await(call, group);
    else
        call_after_round(call, call_reply_prepared);
}

static void begin_task(struct call *call, json_t *parameters, uint64_t (*begin)(void *self))
{
    uint64_t *number = call_add_state(call, sizeof(*number), NULL);

    if (!parameters_read(call, parameters))
        return;
    *number = begin(call->server->options.tasks.self);
    call_wait_in(call, &call->server->task_calls);
}

void lifecycle_answer_task(struct server *server, uint64_t number, const struct problem *problem)
{
    CALLS_FOREACH(call, &server->task_calls) {
        if (*(uint64_t *)call->state != number)
            continue;
        call_stop_waiting(call);
        if (problem->kind)
            call_fail(call, problem);
        else if (call->method->needs_store)
            call_reply_when_stored(call);
        else
            call_reply(call, NULL);
    }
}

void lifecycle_reload(struct call *call, json_t *parameters)
{
    begin_task(call, parameters, call->server->options.tasks.reload);
}

void lifecycle_restart(struct call *call, json_t *parameters)
{
    begin_task(call, parameters, call->server->options.tasks.restart);
}
