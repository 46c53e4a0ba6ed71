/* Shutting down, awaiting the end, reloading and restarting. */
#include <stdlib.h>

#include "api/deadlocks.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"
#include "common/duration.h"
#include "schedule/drain.h"

static json_t *render_answer(const struct server *server, const struct group_state *group)
{
    return json_pack("{s:o}", "outcome",
                     render_outcome(status_outcome(server->scheduler, group ? group->id : 0)));
}

/* A failing disk must not keep anyone from shutting down. */
static void reply_regardless(struct call *call, const struct problem *ignored)
{
    (void)ignored;
    call_reply(call, call->state);
}

/* Only once the termination is stored, so that no crash takes it back. */
static void answer(struct call *call, const struct group_state *group)
{
    call_stop_waiting(call);
    call->abandon = NULL;
    call->state = render_answer(call->server, group);
    call_after_round(call, reply_regardless);
}

/* The call's state is the group, which answers its calls before it is removed. */
static void await(struct call *call, const struct group_state *group)
{
    if (group && group->drain.life == LIFE_TERMINATED) {
        answer(call, group);
        return;
    }
    call->state = (void *)group;
    call->abandon = call_end;
    call_wait_in(call, &call->server->awaits);
    deadlocks_watch(call, &(struct selector){.group = group ? group->id : 0,
                                             .phases = PHASE_BIT(PHASE_RUNNING),
                                             .uid = EVERY_USER});
}

void lifecycle_answer_awaits(struct server *server, const struct group_state *group)
{
    CALLS_FOREACH(call, &server->awaits) {
        if (!group)
            call_reply(call, render_answer(server, call->state));
        else if (call->state == group)
            answer(call, group);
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
        call_after_round(call, reply_regardless);
}

struct hook_call {
    uint64_t number;
    void (*reply)(struct call *call, json_t *parameters);
};

static void abandon_hook_call(struct call *call)
{
    free(call->state);
    call_end(call);
}

static void run_hook(struct call *call, json_t *parameters, uint64_t (*hook)(void *self),
                     void (*reply)(struct call *call, json_t *parameters))
{
    if (!parameters_read(call, parameters))
        return;
    struct hook_call *state = xalloc(sizeof(*state));
    *state = (struct hook_call){hook(call->server->options.hooks.self), reply};
    call->state = state;
    call->abandon = abandon_hook_call;
    call_wait_in(call, &call->server->hook_calls);
}

void lifecycle_conclude(struct server *server, uint64_t number, const struct problem *problem)
{
    CALLS_FOREACH(call, &server->hook_calls) {
        const struct hook_call state = *(struct hook_call *)call->state;

        if (state.number != number)
            continue;
        free(call->state);
        call->abandon = NULL;
        call_stop_waiting(call);
        if (problem)
            call_fail(call, problem);
        else
            state.reply(call, NULL);
    }
}

void lifecycle_reload(struct call *call, json_t *parameters)
{
    run_hook(call, parameters, call->server->options.hooks.reload, call_reply_when_stored);
}

void lifecycle_restart(struct call *call, json_t *parameters)
{
    run_hook(call, parameters, call->server->options.hooks.restart, call_reply);
}
