#include "scheduler/attempts.h"

#include "scheduler/children.h"
#include "scheduler/launch_spec.h"
#include "scheduler/report.h"
#include "scheduler/throttle.h"

static const struct runner_port *port_of(const struct child *child)
{
    return &child->group->scheduler->ports.runners;
}

static void assign(struct child *child, struct claim *claim)
{
    child->claim = claim;
    children_book(child);
}

/* With `times` 1 it gives the claim what it needs, and with -1 takes that back. */
static void book(struct child *child, struct claim *claim, int64_t times)
{
    struct group *group = child->group;
    const struct needs rest = needs_besides_children(claim->needs);

    assign(child, times > 0 ? claim : NULL);
    ledger_book(&group->scheduler->ledger, &rest, times);
    group->children.running += claim->kind == CLAIM_JOB ? times : 0;
    ARRAY_FOREACH(range, claim->partners.list) {
        for (int64_t partner = range->first; partner <= range->last; partner++) {
            assign(children_at(group, (size_t)partner - 1), child->claim);
            group->children.lent += times;
        }
    }
}

void attempt_release(struct child *child)
{
    struct claim *claim = child->claim;

    if (!child_leads(child))
        return;
    book(child, claim, -1);
    claim_free(claim);
}

void attempt_replace_partners(struct child *child)
{
    struct claim *claim = child->claim;

    book(child, claim, -1);
    children_find_partners(child, claim);
    book(child, claim, 1);
}

static void begin(struct child *child, struct claim *claim, int64_t at_ms)
{
    struct group *group = child->group;

    claim->ticket.child = child->index;
    claim->started_at_ms = at_ms;
    book(child, claim, 1);
    child->started++;
    if (claim->kind == CLAIM_JOB) {
        group->children.served = ++group->scheduler->starts;
        throttle_note_start(group);
    }
    *children_turns(group, claim->queue) =
        (struct turns){claim->context.uid, group->children.served};
    report_started(group, claim);
}

void attempt_start_on(struct child *child, struct claim *claim, struct board *board)
{
    const struct scheduler *scheduler = child->group->scheduler;
    const struct runner_port *port = port_of(child);
    AUTO_LAUNCH_SPEC struct launch_spec spec = {0};

    begin(child, claim, scheduler->ports.wall_ms());
    if (!child->runner)
        child->runner = port->open(port->host, scheduler->runner_events, child);
    launch_spec_write(&spec, child->group, claim);
    port->start(child->runner, &spec.launch, board);
}

void attempt_follow(struct child *child, const struct result *result, struct claim *claim)
{
    attempt_note_end(child, result);
    begin(child, claim, result->finished_at_ms);
    port_of(child)->follow(child->runner, claim->ticket);
}

void attempt_adopt(struct child *child, struct claim *claim, struct runner *runner)
{
    book(child, claim, 1);
    child->runner = runner;
    port_of(child)->adopt(runner, child->group->scheduler->runner_events, child);
    if (claim->flags & JOB_CANCEL_ASKED)
        attempt_stop_on(child, STOP_CANCEL);
}

void attempt_stop_on(struct child *child, enum stop_cause cause)
{
    if (child_leads(child))
        port_of(child)->stop(child->runner, cause);
}

void attempt_note_output(const struct child *child)
{
    const struct observer *observer = child->group->scheduler->observer;

    if (observer && child->claim)
        observer->output_changed(observer->self, child->claim->job);
}

void attempt_note_end(struct child *child, const struct result *result)
{
    report_output_loss(child->group, child->claim, result->output_error);
    report_ended(child->group, child->claim, result);
    /* Followers then look in the round that stores the result, and not in the one after. */
    attempt_note_output(child);
    attempt_release(child);
}
