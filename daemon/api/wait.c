/* The method Wait. The store counts the jobs once, and each round's changes keep the counts true.
 */

#include "api/deadlocks.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"

#define PROGRESS_INTERVAL_US 100000

struct wait {
    struct job_count counting;
    struct pin pin;
    struct event *progress;
    int64_t counts[JOB_STATE_COUNT];
    int64_t counted_to; /* id */
    bool must_recount;
};

void wait_fail_terminated(struct call *call, const struct group_state *group)
{
    if (!group || group->drain.life != LIFE_TERMINATED)
        call_refuse(call, PROBLEM_UNAVAILABLE,
                    "the daemon has shut down; the job stays stored and runs at its next start");
    else
        call_refuse(call, PROBLEM_UNAVAILABLE,
                    "group '%s' has terminated; its jobs stay stored until 'execctl start %s'",
                    group->name, group->name);
}

static void release(struct call *call)
{
    struct wait *wait = call->state;

    retention_unpin(call->server->scheduler, &wait->pin);
    selector_free(&wait->counting.selector);
    job_view_free(&wait->counting.view);
    if (wait->progress)
        event_free(wait->progress);
}

/* A job that has ended since the wait began still counts, though its state no longer matches. */
static void include_late_ends(struct selector *selector)
{
    if (!(selector->phases & PHASES_UNFINISHED))
        return;
    selector->late_phases |= PHASES_FINAL & ~selector->phases;
    selector->phases = PHASES_ALL;
}

static void on_counted(struct call *call);

static void recount(struct call *call)
{
    struct wait *wait = call->state;

    include_late_ends(&wait->counting.selector);
    memset(wait->counts, 0, sizeof(wait->counts));
    job_view_free(&wait->counting.view);
    wait->counted_to = wait->counting.cursor = 0;
    wait->must_recount = wait->counting.request.finished = false;
    call_send(call, &wait->counting.request, on_counted);
}

static void on_progress(evutil_socket_t unused, short what, void *argument)
{
    struct call *call = argument;
    const struct wait *wait = call->state;

    (void)unused, (void)what;
    if (!call->is_with_store && connection_unsent(call->connection) == 0)
        call_stream(call, json_pack("{s:o}", "jobs", render_counts(wait->counts)));
}

static bool is_over(const struct call *call)
{
    const struct wait *wait = call->state;
    struct range unmade = status_of_daemon(call->server->scheduler).unmade;

    return wait->counts[JOB_QUEUED] + wait->counts[JOB_RUNNING] <= 0 &&
           !(unmade.first && selector_reaches(&wait->counting.selector, unmade.first, unmade.last));
}

static void reply(struct call *call)
{
    const struct wait *wait = call->state;
    const struct job_view *view = &wait->counting.view;

    call_reply(call, json_pack("{s:o,s:o*}", "jobs", render_counts(wait->counts), "job",
                               view->job.id ? render_job(call->server, view) : NULL));
}

static void on_counted(struct call *call)
{
    struct wait *wait = call->state;
    struct job_count *counting = &wait->counting;

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        wait->counts[state] += counting->found[state];
    memset(counting->found, 0, sizeof(counting->found));
    wait->counted_to = counting->request.finished ? INT64_MAX : counting->cursor;
    if (counting->stranded_in) {
        wait_fail_terminated(call,
                             status_group_by_id(call->server->scheduler, counting->stranded_in));
    } else if (call->connection->cannot_write) {
        call_end(call);
    } else if (wait->must_recount) {
        recount(call);
    } else if (!counting->request.finished) {
        call_send(call, &wait->counting.request, on_counted);
    } else if (is_over(call)) {
        reply(call);
    } else {
        deadlocks_watch(call, &counting->selector);
        if (wait->progress)
            on_progress(-1, 0, call);
    }
}

void wait_for_jobs(struct call *call, json_t *parameters)
{
    struct wait *wait = call_add_state(call, sizeof(*wait), release);
    struct selector *selector = &wait->counting.selector;
    int64_t began_at_ms = clock_wall_ms();
    json_t *select = NULL;

    retention_pin(call->server->scheduler, &wait->pin);
    if (!parameters_read(call, parameters, OBJECT("select", &select),
                         INTEGER("began_at_ms", &began_at_ms, 0, INT64_MAX)) ||
        !parameters_selector(call, select, SELECT_TO_READ, selector))
        return;
    /* A job does not leave the wait by starting, or by going back to the queue. */
    if (selector->phases & PHASES_UNFINISHED)
        selector->phases |= PHASES_UNFINISHED;
    selector->late_from_ms = began_at_ms;
    if (began_at_ms < call->server->started_at_ms)
        include_late_ends(selector);
    wait->counting.request = (struct request){.kind = REQUEST_COUNT, .is_paged = true};
    wait->pin.selector = selector_copy(selector);
    include_late_ends(&wait->pin.selector);
    if (call->more)
        wait->progress = evtimer_new(call->server->options.base, on_progress, call);
    call_wait_in(call, &call->server->waits);
    call_send(call, &wait->counting.request, on_counted);
}

/* Returns whether the job is one of the wait's. One that ends stays so, in whatever state. */
static bool apply_change(struct wait *wait, const struct change *change)
{
    const struct selector *selector = &wait->counting.selector;
    bool was_in = change->before.id && selector_matches(selector, &change->before);
    bool ends = was_in && phase_in(change->after.phase, PHASES_FINAL);
    bool is_in = ends || selector_matches(selector, &change->after);

    if (was_in)
        wait->counts[phase_state(change->before.phase)]--;
    if (is_in)
        wait->counts[phase_state(change->after.phase)]++;
    return was_in || is_in;
}

static void note_changes(struct call *call, const struct round *round, struct range changed)
{
    struct wait *wait = call->state;
    bool has_changed = false;

    if (selector_reaches(&wait->counting.selector, changed.first, changed.last))
        ARRAY_FOREACH(change, round->changes)
            has_changed |= change->after.id <= wait->counted_to && apply_change(wait, change);
    if (call->is_with_store)
        return;
    if (is_over(call) && selector_single_id(&wait->counting.selector))
        recount(call); /* for the job itself */
    else if (is_over(call))
        reply(call);
    else if (has_changed && wait->progress && !evtimer_pending(wait->progress, NULL))
        evtimer_add(wait->progress, &(struct timeval){.tv_usec = PROGRESS_INTERVAL_US});
}

void wait_note_changes(struct server *server, const struct round *round)
{
    struct range changed = {INT64_MAX, 0};

    if (round->changes.count == 0 || LIST_EMPTY(&server->waits))
        return;
    ARRAY_FOREACH(change, round->changes) {
        changed.first = change->after.id < changed.first ? change->after.id : changed.first;
        changed.last = change->after.id > changed.last ? change->after.id : changed.last;
    }
    CALLS_FOREACH(call, &server->waits)
        note_changes(call, round, changed);
}

void wait_recount(struct server *server)
{
    CALLS_FOREACH(call, &server->waits) {
        struct wait *wait = call->state;

        if (call->is_with_store)
            wait->must_recount = true;
        else
            recount(call);
    }
}
