#include "scheduler/attempts.h"

#include <sys/param.h>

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

/* `claim` is the last that the worker has served, or NULL as it gets the next or is gone. */
static void set_idle_worker(struct child *child, struct claim *claim)
{
    struct claim *last = child->worker.last_claim;

    if (!claim && !last)
        return;
    const struct needs held = needs_held_by_worker((claim ? claim : last)->needs);

    ledger_book(&child->group->scheduler->ledger, &held, claim ? 1 : -1);
    child->worker.last_claim = claim;
    children_book(child);
    if (last)
        claim_free(last);
}

void attempt_release_worker(struct child *child)
{
    set_idle_worker(child, NULL);
    child->worker = (struct resident_worker){0};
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
    set_idle_worker(child, NULL);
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

static void time_worker(struct resident_worker *worker, const struct result *result)
{
    int64_t took_ms = result->finished_at_ms - result->started_at_ms;

    worker->start_up_ms = worker->has_answered ? MAX(worker->first_item_ms - took_ms, 0) : took_ms;
    worker->first_item_ms = worker->has_answered ? worker->first_item_ms : took_ms;
    worker->has_answered = result->worker_lives;
}

static void report_end(struct child *child, const struct result *result)
{
    time_worker(&child->worker, result);
    report_output_loss(child->group, child->claim, result->output_error);
    report_ended(child->group, child->claim, result);
    /* Followers then look in the round that stores the result, and not in the one after. */
    attempt_note_output(child);
}

void attempt_follow(struct child *child, const struct result *result, struct claim *claim)
{
    report_end(child, result);
    attempt_release(child);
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
    struct claim *claim = child->claim;

    report_end(child, result);
    if (!result->worker_lives) {
        attempt_release(child);
        return;
    }
    book(child, claim, -1);
    set_idle_worker(child, claim);
    child->worker.idle_since_ms = scheduler_now(child->group->scheduler);
}
