/* Every job with such a call is taken as blocked. The calls are checked one by one, and a job
 * whose calls can all end is not blocked after all. Those that are left when that changes nothing
 * more block each other, and the latest of their calls is refused. */
#include "api/deadlocks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/processes.h"

/* Most waits are over by then. */
#define PAUSE_MS 200
/* The pause lasts at least so many times as long as the last search. */
#define PAUSES_PER_SEARCH 20
#define CALLERS_PER_LOOK 64

struct blocked_call {
    uint64_t wait_number;
    int64_t job, stuck_job;
    struct selector awaited;
};

struct deadlocks {
    struct server *server;
    struct event *timer;
    uint64_t last_wait_number;
    bool has_callers; /* inside jobs, at the last look */

    bool is_searching, must_repeat;
    ARRAY(struct blocked_call) calls;
    size_t confirmed; /* so many calls in a row were found stuck */
    size_t next;
    struct stuck_search search;
    int64_t began_at_ms, pause_ms;
};

static void look_soon(struct deadlocks *deadlocks)
{
    const struct timeval pause = {deadlocks->pause_ms / 1000, deadlocks->pause_ms % 1000 * 1000};

    deadlocks->must_repeat = deadlocks->is_searching;
    if (!deadlocks->is_searching && !evtimer_pending(deadlocks->timer, NULL))
        evtimer_add(deadlocks->timer, &pause);
}

void deadlocks_watch(struct call *call, const struct selector *jobs)
{
    call->awaited = *jobs;
    if (!call->wait_number)
        call->wait_number = ++call->server->deadlocks->last_wait_number;
    if (call->connection->job != OUTSIDE_JOBS)
        look_soon(call->server->deadlocks);
}

void deadlocks_note_change(struct deadlocks *deadlocks)
{
    if (deadlocks->has_callers)
        look_soon(deadlocks);
}

/* A runner is a subreaper, so it is among the ancestors of every process of its job. */
static int64_t job_of_process(const struct scheduler *scheduler, pid_t pid)
{
    int64_t job = 0;

    for (struct process_entry process; !job && pid > 1 && process_read(pid, &process);
         pid = process.parent)
        job = process.parent ? status_job_of_runner(scheduler, process.parent) : 0;
    return job ? job : OUTSIDE_JOBS;
}

static void on_searched(struct request *request);

static void send_search(struct deadlocks *deadlocks)
{
    struct scheduler *scheduler = deadlocks->server->scheduler;
    struct stuck_search *search = &deadlocks->search;

    *search = (struct stuck_search){
        .request = {.kind = REQUEST_STUCK_SEARCH,
                    .uid = EVERY_USER,
                    .answered = on_searched,
                    .is_optional = true},
        .selector = selector_copy(&deadlocks->calls.items[deadlocks->next].awaited),
        .seeks_stuck = true,
    };
    ARRAY_FOREACH(each, deadlocks->calls)
        ranges_add(&search->stuck_jobs, each->job, each->job);
    ranges_merge(&search->stuck_jobs);
    status_ledger_of(scheduler, &search->stuck_jobs, &search->ledger);
    scheduler_send(scheduler, &search->request);
}

static void end_search(struct deadlocks *deadlocks)
{
    ARRAY_FOREACH(each, deadlocks->calls)
        selector_free(&each->awaited);
    deadlocks->calls.count = 0;
    deadlocks->is_searching = false;
    deadlocks->pause_ms =
        MAX(PAUSE_MS, PAUSES_PER_SEARCH * (clock_steady_ms() - deadlocks->began_at_ms));
    if (deadlocks->must_repeat)
        look_soon(deadlocks);
}

/* Calls `visit` for each call that is idle in a wait for jobs. */
static void visit_calls(struct deadlocks *deadlocks,
                        void (*visit)(struct deadlocks *, struct call *))
{
    struct server *server = deadlocks->server;
    struct call_list *lists[] = {&server->waits, &server->follows, &server->output_lists,
                                 &server->awaits};

    for (size_t i = 0; i < LENGTH(lists); i++)
        CALLS_FOREACH(call, lists[i])
            if (call->awaited.phases && !call->is_with_store)
                visit(deadlocks, call);
}

static void count_unchanged(struct deadlocks *deadlocks, struct call *call)
{
    ARRAY_FOREACH(each, deadlocks->calls)
        deadlocks->confirmed -= each->wait_number == call->wait_number;
}

static void refuse_if_latest(struct deadlocks *deadlocks, struct call *call)
{
    const struct blocked_call *latest = deadlocks->calls.items;

    ARRAY_FOREACH(each, deadlocks->calls)
        latest = each->wait_number > latest->wait_number ? each : latest;
    if (call->wait_number != latest->wait_number)
        return;
    AUTO_FREE char *message =
        xformat("this wait can never end: it comes from inside job %" PRId64 ", and job %" PRId64
                " needs that to end first, as for its child, key or bookings; use another group, "
                "or submit what follows with --after",
                latest->job, latest->stuck_job);
    call_error(call, problem_error_name(PROBLEM_UNAVAILABLE),
               json_pack("{s:s,s:b}", "message", message, "deadlock", true));
}

/* Whether the search goes on. */
static bool take_answer(struct deadlocks *deadlocks)
{
    struct blocked_call *searched = &deadlocks->calls.items[deadlocks->next];

    searched->stuck_job = deadlocks->search.found;
    if (!searched->stuck_job) {
        selector_free(&searched->awaited);
        *searched = deadlocks->calls.items[--deadlocks->calls.count];
        deadlocks->confirmed = 0;
    } else if (++deadlocks->confirmed < deadlocks->calls.count) {
        deadlocks->next++;
    } else {
        visit_calls(deadlocks, count_unchanged);
        if (deadlocks->confirmed == 0)
            visit_calls(deadlocks, refuse_if_latest);
        deadlocks->must_repeat = true;
        return false;
    }
    deadlocks->next = deadlocks->next < deadlocks->calls.count ? deadlocks->next : 0;
    return deadlocks->calls.count > 0;
}

static void on_searched(struct request *request)
{
    struct deadlocks *deadlocks = CONTAINER_OF(request, struct deadlocks, search.request);
    struct scheduler *scheduler = deadlocks->server->scheduler;
    bool goes_on =
        request->finished && !status_of_daemon(scheduler).is_stopping && take_answer(deadlocks);

    stuck_search_free(&deadlocks->search);
    if (goes_on)
        send_search(deadlocks);
    else
        end_search(deadlocks);
}

static void add_if_inside(struct deadlocks *deadlocks, struct call *call)
{
    struct connection *connection = call->connection;

    if (!connection->job && deadlocks->next++ < CALLERS_PER_LOOK)
        connection->job = job_of_process(call->server->scheduler, connection->identity.pid);
    deadlocks->must_repeat |= !connection->job;
    if (connection->job > 0)
        *ARRAY_ADD(deadlocks->calls) = (struct blocked_call){call->wait_number, connection->job, 0,
                                                             selector_copy(&call->awaited)};
}

static void on_timer(evutil_socket_t unused, short what, void *argument)
{
    struct deadlocks *deadlocks = argument;

    (void)unused, (void)what;
    if (status_of_daemon(deadlocks->server->scheduler).is_stopping)
        return;
    scheduler_catch_up(deadlocks->server->scheduler);
    deadlocks->must_repeat = false;
    deadlocks->next = 0;
    visit_calls(deadlocks, add_if_inside);
    deadlocks->has_callers = deadlocks->is_searching = deadlocks->calls.count > 0;
    deadlocks->next = deadlocks->confirmed = 0;
    deadlocks->began_at_ms = clock_steady_ms();
    if (deadlocks->is_searching)
        send_search(deadlocks);
    else
        end_search(deadlocks);
}

struct deadlocks *deadlocks_new(struct server *server)
{
    struct deadlocks *deadlocks = xalloc(sizeof(*deadlocks));

    deadlocks->server = server;
    deadlocks->timer = evtimer_new(server->options.base, on_timer, deadlocks);
    deadlocks->pause_ms = PAUSE_MS;
    return deadlocks;
}

void deadlocks_free(struct deadlocks *deadlocks)
{
    event_free(deadlocks->timer);
    free(deadlocks->calls.items);
    free(deadlocks);
}
