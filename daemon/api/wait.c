/* Wait: the store counts the jobs once, and each round's changes keep the counts true. */
#include <stdlib.h>

#include "api/deadlocks.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "api/waiters.h"

#define PROGRESS_INTERVAL_US 100000

struct wait {
    struct job_count counting;
    struct call *call;
    struct pin pin;
    struct event *progress;
    int64_t counts[JOB_STATE_COUNT];
    int64_t counted_to; /* id */
    bool must_recount;
};

void wait_describe_stranding(const struct group_state *group, struct problem *problem)
{
    if (!group || group->drain.life != LIFE_TERMINATED)
        problem_set(problem, PROBLEM_UNAVAILABLE,
                    "the daemon has shut down; the job stays stored and runs at its next start");
    else
        problem_set(problem, PROBLEM_UNAVAILABLE,
                    "group '%s' has terminated; its jobs stay stored until 'execctl start %s'",
                    group->name, group->name);
}

static void wait_free(struct wait *wait, struct server *server)
{
    retention_unpin(server->scheduler, &wait->pin);
    selector_free(&wait->counting.selector);
    job_view_free(&wait->counting.view);
    if (wait->progress)
        event_free(wait->progress);
    free(wait);
}

static void abandon(struct call *call)
{
    wait_free(call->state, call->server);
    call_end(call);
}

static void fail(struct wait *wait, const struct problem *problem)
{
    struct server *server = wait->call->server;

    call_fail(wait->call, problem);
    wait_free(wait, server);
}

static void fail_stranded(struct wait *wait, int64_t group)
{
    struct problem problem = {0};

    wait_describe_stranding(status_group_by_id(wait->call->server->scheduler, group), &problem);
    fail(wait, &problem);
}

static bool is_counting(const struct wait *wait)
{
    return wait->call->abandon == NULL;
}

static void count_on(struct wait *wait)
{
    wait->call->abandon = NULL;
    scheduler_send(wait->call->server->scheduler, &wait->counting.request);
}

/* A job that has ended since the wait began still counts, though its state no longer matches. */
static void include_late_ends(struct selector *selector)
{
    if (!(selector->phases & PHASES_UNFINISHED))
        return;
    selector->late_phases |= PHASES_FINAL & ~selector->phases;
    selector->phases = PHASES_ALL;
}

static void recount(struct wait *wait)
{
    include_late_ends(&wait->counting.selector);
    memset(wait->counts, 0, sizeof(wait->counts));
    job_view_free(&wait->counting.view);
    wait->counted_to = wait->counting.cursor = 0;
    wait->must_recount = wait->counting.request.finished = false;
    count_on(wait);
}

static void on_progress(evutil_socket_t unused, short what, void *argument)
{
    const struct wait *wait = argument;

    (void)unused, (void)what;
    if (!is_counting(wait) && connection_unsent(wait->call->connection) == 0)
        call_stream(wait->call, json_pack("{s:o}", "jobs", render_counts(wait->counts)));
}

static bool is_over(const struct wait *wait)
{
    struct range unmade = status_of_daemon(wait->call->server->scheduler).unmade;

    return wait->counts[JOB_QUEUED] + wait->counts[JOB_RUNNING] <= 0 &&
           !(unmade.first && selector_reaches(&wait->counting.selector, unmade.first, unmade.last));
}

static void reply(struct wait *wait)
{
    struct server *server = wait->call->server;
    const struct job_view *view = &wait->counting.view;

    call_reply(wait->call, json_pack("{s:o,s:o*}", "jobs", render_counts(wait->counts), "job",
                                     view->job.id ? render_job(server, view) : NULL));
    wait_free(wait, server);
}

static void on_counted(struct request *request)
{
    struct wait *wait = CONTAINER_OF(request, struct wait, counting.request);
    struct job_count *counting = &wait->counting;

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        wait->counts[state] += counting->found[state];
    memset(counting->found, 0, sizeof(counting->found));
    wait->counted_to = request->finished ? INT64_MAX : counting->cursor;
    if (request->problem.kind) {
        fail(wait, &request->problem);
    } else if (counting->stranded_in) {
        fail_stranded(wait, counting->stranded_in);
    } else if (wait->call->connection->cannot_write) {
        abandon(wait->call);
    } else if (wait->must_recount) {
        recount(wait);
    } else if (!request->finished) {
        count_on(wait);
    } else if (is_over(wait)) {
        reply(wait);
    } else {
        wait->call->abandon = abandon;
        deadlocks_watch(wait->call, &counting->selector);
        if (wait->progress)
            on_progress(-1, 0, wait);
    }
}

void wait_for_jobs(struct call *call, json_t *parameters)
{
    json_t *select = NULL;
    int64_t began_at_ms = clock_wall_ms();
    struct selector selector;

    if (!parameters_read(call, parameters, OBJECT("select", &select),
                         INTEGER("began_at_ms", &began_at_ms, 0, INT64_MAX)) ||
        !parameters_selector(call, select, SELECT_TO_READ, &selector))
        return;
    /* A job does not leave the wait by starting, or by going back to the queue. */
    if (selector.phases & PHASES_UNFINISHED)
        selector.phases |= PHASES_UNFINISHED;
    selector.late_from_ms = began_at_ms;
    if (began_at_ms < call->server->started_at_ms)
        include_late_ends(&selector);
    struct wait *wait = xalloc(sizeof(*wait));
    wait->counting.request =
        (struct request){.kind = REQUEST_COUNT, .uid = call->caller->uid, .stepped = on_counted};
    wait->counting.selector = selector;
    wait->call = call;
    wait->pin.selector = selector_copy(&selector);
    include_late_ends(&wait->pin.selector);
    if (call->more)
        wait->progress = evtimer_new(call->server->options.base, on_progress, wait);
    call->state = wait;
    retention_pin(call->server->scheduler, &wait->pin);
    call_wait_in(call, &call->server->waits);
    count_on(wait);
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

static void note_changes(struct wait *wait, const struct round *round, struct range changed)
{
    bool has_changed = false;

    if (selector_reaches(&wait->counting.selector, changed.first, changed.last))
        ARRAY_FOREACH(change, round->changes)
            has_changed |= change->after.id <= wait->counted_to && apply_change(wait, change);
    if (is_counting(wait))
        return;
    if (is_over(wait) && selector_single_id(&wait->counting.selector))
        recount(wait); /* for the job itself */
    else if (is_over(wait))
        reply(wait);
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
        note_changes(call->state, round, changed);
}

void wait_recount(struct server *server)
{
    CALLS_FOREACH(call, &server->waits) {
        struct wait *wait = call->state;

        if (is_counting(wait))
            wait->must_recount = true;
        else
            recount(wait);
    }
}
