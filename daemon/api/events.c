/* The method Events. A reader that falls behind misses events, and is told how many. */

#include "api/bookings.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"

#define BACKLOG_BYTES (4 << 20)
#define SUBSCRIPTIONS_PER_USER 64

struct subscription {
    int64_t group; /* 0: all */
    int64_t lost;
};

static json_t *new_event(const char *type, int64_t at_ms)
{
    return json_pack("{s:s,s:I}", "type", type, "time_at_ms", (json_int_t)at_ms);
}

static void send_one(struct call *call, json_t *event)
{
    call_stream(call, json_pack("{s:[o]}", "events", event));
}

static void tell_of_loss(struct call *call)
{
    struct subscription *subscription = call->state;
    json_t *event = new_event("lost", clock_wall_ms());

    render_set(event, "count", json_integer(subscription->lost));
    subscription->lost = 0;
    call->resume = NULL;
    send_one(call, event);
}

/* Whether the next event can be sent; if not, it is counted as lost. A reader that is behind stays
 * so until it has read everything. */
static bool admit_event(struct call *call)
{
    struct subscription *subscription = call->state;

    if (subscription->lost == 0 && connection_unsent(call->connection) < BACKLOG_BYTES)
        return true;
    subscription->lost++;
    call->resume = tell_of_loss;
    return false;
}

static void release(struct call *call)
{
    call->connection->user->subscriptions--;
}

void events_subscribe(struct call *call, json_t *parameters)
{
    const char *name = NULL;
    const struct group_state *group;

    if (!parameters_read(call, parameters, TEXT("group", &name)) ||
        !parameters_group(call, name, &group))
        return;
    if (!call->more || call->oneway) {
        call_error(call, "org.varlink.service.ExpectedMore", json_object());
        return;
    }
    if (call->connection->user->subscriptions >= SUBSCRIPTIONS_PER_USER) {
        call_refuse(call, PROBLEM_UNAVAILABLE, "you already have %d streams of events open",
                    SUBSCRIPTIONS_PER_USER);
        return;
    }
    struct subscription *subscription = call_add_state(call, sizeof(*subscription), release);
    subscription->group = group ? group->id : 0;
    call->connection->user->subscriptions++;
    call_wait_in(call, &call->server->subscriptions);
    send_one(call, new_event("subscribed", clock_wall_ms()));
}

static json_t *render_change(struct server *server, const struct change *change)
{
    const struct group_state *group = status_group_by_id(server->scheduler, change->after.group);
    json_t *event = new_event("job", change->at_ms);

    render_set(event, "id", json_integer(change->after.id));
    render_set(event, "group", group ? json_string(group->name) : json_null());
    render_set(event, "state", json_string(job_state_name(phase_state(change->after.phase))));
    render_set(event, "previous",
               change->before.id ? json_string(job_state_name(phase_state(change->before.phase)))
                                 : json_null());
    render_set(event, "child", render_optional(change->child, change->child >= 0));
    render_set(event, "exit_code", render_optional(change->exit_code, change->exit_code >= 0));
    render_set(event, "signal", render_optional(change->signal, change->signal));
    bookings_add_change(event, server, change);
    return event;
}

static bool concerns(const struct call *call, const struct change *change)
{
    const struct subscription *subscription = call->state;

    return (call->caller->uid == 0 || call->caller->uid == change->after.uid) &&
           (!subscription->group || subscription->group == change->after.group ||
            subscription->group == change->before.group);
}

static json_t *render_schedule_event(const struct schedule_event *told, int64_t at_ms)
{
    json_t *event = new_event("schedule", at_ms);

    render_set(event, "schedule", json_string(told->name));
    render_set(event, "uid", json_integer(told->uid));
    render_set(event, "group", json_string(told->group));
    render_set(event, "state", json_string(told->what));
    render_set(event, "id", render_optional(told->job, told->job));
    render_set(event, "count", render_optional(told->count, told->count));
    render_set(event, "cause", told->cause ? json_string(told->cause) : json_null());
    return event;
}

static bool schedule_concerns(const struct call *call, const struct schedule_event *event)
{
    const struct subscription *subscription = call->state;
    const struct group_state *group =
        status_group_by_id(call->server->scheduler, subscription->group);

    return (call->caller->uid == 0 || call->caller->uid == event->uid) &&
           (!subscription->group || (group && strcmp(group->name, event->group) == 0));
}

static void send_changes(struct call *call, const struct round *round)
{
    json_auto_t *events = json_array();

    ARRAY_FOREACH(event, round->schedule_events)
        if (schedule_concerns(call, event) && admit_event(call))
            json_array_append_new(events, render_schedule_event(event, round->now_ms));

    ARRAY_FOREACH(change, round->changes)
        if (concerns(call, change) && admit_event(call))
            json_array_append_new(events, render_change(call->server, change));
    if (json_array_size(events) > 0)
        call_stream(call, json_pack("{s:O}", "events", events));
}

void events_note_changes(struct server *server, const struct round *round)
{
    CALLS_FOREACH(call, &server->subscriptions)
        send_changes(call, round);
}

void events_note_suspension(struct server *server, const struct claim *claim)
{
    const struct job_facts job = {
        .id = claim->job, .group = claim->group, .uid = claim->context.uid, .phase = PHASE_RUNNING};
    const struct change change = {.before = job,
                                  .after = job,
                                  .at_ms = clock_wall_ms(),
                                  .child = claim->ticket.child,
                                  .exit_code = -1};

    CALLS_FOREACH(call, &server->subscriptions) {
        if (!concerns(call, &change) || !admit_event(call))
            continue;
        json_t *event = render_change(server, &change);
        render_set(event, "suspended", json_boolean(claim->status.is_suspended));
        send_one(call, event);
    }
}

void events_note_group(struct server *server, const struct group_state *group, const char *what)
{
    CALLS_FOREACH(call, &server->subscriptions) {
        const struct subscription *subscription = call->state;

        if ((subscription->group && subscription->group != group->id) || !admit_event(call))
            continue;
        json_t *event = new_event("group", clock_wall_ms());
        render_set(event, "group", json_string(group->name));
        render_set(event, "state", json_string(what));
        send_one(call, event);
    }
}
