/* One runner as the daemon sees it: its process, its connection and its events. */
#include "runner/client/runner.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "log/log.h"
#include "upgrade/runner1.h"

#define READ_BYTES 2048
#define IDLE_MS 10000
/* The pause before SIGCONT, so that repeated stops cannot keep the daemon busy. */
#define STOPPED_CHECK_MS 10
/* Only its parent hears when a process is stopped. */
#define ADOPTED_CHECK_MS 500
#define KEPT_OUTBOX_BYTES (32 << 10)

static void set_timer(struct event *timer, int64_t delay_ms)
{
    event_add(timer, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
}

static void kill_runner(struct runner *runner)
{
    event_del(runner->readable);
    pidfd_signal(runner->pidfd, SIGKILL);
}

/* A failed send needs no handling: the runner's exit follows. */
void runner_flush(struct runner *runner)
{
    struct bytes *outbox = &runner->outbox;

    if (runner->socket < 0)
        return;
    while (runner->sent < outbox->size) {
        ssize_t count = socket_send(runner->socket, outbox->data + runner->sent,
                                    outbox->size - runner->sent, &runner->along);
        int error = count < 0 ? errno : 0;

        /* Descriptors that the kernel refuses stay behind, and the runner finds them missing. */
        if (error != EAGAIN)
            descriptors_close(&runner->along);
        if (error == EPIPE || error == ECONNRESET || (error && !runner->writable))
            break;
        if (count < 0) {
            event_add(runner->writable, NULL);
            return;
        }
        runner->sent += (size_t)count;
    }
    runner->sent = 0;
    if (outbox->capacity > KEPT_OUTBOX_BYTES)
        bytes_free(outbox);
    bytes_clear(outbox);
}

void runner_send(struct runner *runner, enum message message, const void *body)
{
    (runner->version == RUNNER_PROTOCOL_1 ? runner1_encode : frame_encode)(&runner->outbox, message,
                                                                           body);
    runner_flush(runner);
}

bool runner_decode(const struct runner *runner, const struct frame *frame, union message_body *body)
{
    return (runner->version == RUNNER_PROTOCOL_1 ? runner1_decode : frame_decode)(frame, body);
}

ssize_t runner_receive(struct runner *runner)
{
    return inbox_fill(&runner->inbox, runner->socket, READ_BYTES, NULL);
}

void runner_ask_to_exit(struct runner *runner)
{
    runner->is_leaving = true;
    runner->asked_at_ms = clock_steady_ms();
    runner_send(runner, MESSAGE_CLOSE, NULL);
}

/* Asks it to exit, and tells its child. */
static void retire(struct runner *runner)
{
    runner_ask_to_exit(runner);
    runner->events->leaves(runner->child);
}

static bool is_idle(const struct runner *runner)
{
    return runner->state == RUNNER_LIVE && !runner->is_busy && !runner->is_leaving;
}

bool runners_retire_idle(struct runner_host *host, int64_t most)
{
    struct runner *runner;
    int64_t count = 0;

    LIST_FOREACH(runner, &host->runners, siblings)
        if (is_idle(runner) && count++ < most)
            retire(runner);
    return count > 0;
}

/* The timer is not set anew for every job. */
static void on_idle_timer(evutil_socket_t none, short what, void *argument)
{
    struct runner *runner = argument;
    int64_t left_ms = runner->idle_since_ms + IDLE_MS - clock_steady_ms();

    (void)none, (void)what;
    if (!is_idle(runner))
        return;
    if (runner->has_worker || left_ms > 0)
        set_timer(runner->idle_timer, runner->has_worker ? IDLE_MS : left_ms);
    else
        retire(runner);
}

/* __WNOTHREAD leaves alone the children that another thread waits for. */
void runner_host_reap(struct runner_host *host)
{
    struct runner *runner;
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WNOTHREAD)) > 0;)
        LIST_FOREACH(runner, &host->runners, siblings)
            if (WIFSTOPPED(status) && runner->state == RUNNER_LIVE && runner->process.pid == pid)
                set_timer(runner->stop_check, STOPPED_CHECK_MS);
}

static void on_stop_check(evutil_socket_t none, short what, void *argument)
{
    struct runner *runner = argument;

    (void)none, (void)what;
    if (runner->state != RUNNER_LIVE)
        return;
    bool was_stopped = runner_continue(runner);
    if (was_stopped && is_idle(runner))
        retire(runner);
    if (runner->is_adopted)
        set_timer(runner->stop_check, was_stopped ? STOPPED_CHECK_MS : ADOPTED_CHECK_MS);
}

/* An adopted runner may be of an older program, which would pass over parts of a launch. */
static void report_end(struct runner *runner, const struct result *result)
{
    runner->is_busy = false;
    runner->has_worker = result->worker_lives;
    runner->idle_since_ms = clock_steady_ms();
    if (runner->is_adopted || runner->overdue_stop)
        retire(runner);
    else if (!evtimer_pending(runner->idle_timer, NULL))
        set_timer(runner->idle_timer, IDLE_MS);
    runner->events->ended(runner->child, result);
}

/* A start may have crossed the message, and then its result says whether there is a worker. */
static void report_worker_gone(struct runner *runner, enum worker_fault fault)
{
    if (fault == WORKER_ANSWERED_TWICE)
        log_message(LOG_WARNING, "the worker of runner %d answered without an item, and was ended",
                    runner->process.pid);
    runner->has_worker = false;
    if (!runner->is_busy)
        runner->events->worker_gone(runner->child);
}

/* After a refusal the runner exits, and the child is told then. MESSAGE_BOARD_LOW only wakes the
 * daemon. */
static bool handle(struct runner *runner, const struct frame *frame)
{
    union message_body body;

    if (!runner_decode(runner, frame, &body))
        return false;
    if (frame->header.message >= MESSAGE_COUNT)
        return true;
    if (frame->header.message == MESSAGE_STATUS) {
        runner->events->status(runner->child, &body.status);
        return true;
    }
    if (frame->header.message == MESSAGE_WORKER_GONE) {
        report_worker_gone(runner, (enum worker_fault)body.error);
        return true;
    }
    if (!runner->is_busy || runner->refusal)
        return false;
    switch (frame->header.message) {
    case MESSAGE_ENDED:
        report_end(runner, &body.result);
        return true;
    case MESSAGE_REFUSED:
        runner->refusal = body.error > 0 ? body.error : 0;
        return body.error > 0;
    case MESSAGE_LINGERS:
        runner->events->lingers(runner->child, &body.lingering);
        return true;
    case MESSAGE_OUTPUT_LOST:
        runner->events->output_lost(runner->child, body.error);
        return true;
    case MESSAGE_OUTPUT_GREW:
        runner->events->output_grew(runner->child);
        return true;
    default:
        return frame->header.message == MESSAGE_BOARD_LOW;
    }
}

/* False from the first message that makes no sense. */
static bool handle_inbox(struct runner *runner)
{
    enum frame_status status;
    struct frame frame;

    while ((status = inbox_take(&runner->inbox, &frame)) == FRAME_READY && handle(runner, &frame))
        continue;
    if (status == FRAME_PARTIAL)
        return true;
    log_message(LOG_ERR, "runner %d sent an invalid message; killing it", runner->process.pid);
    bytes_free(&runner->inbox.bytes);
    runner->inbox.taken = 0;
    kill_runner(runner);
    return false;
}

static void on_readable(evutil_socket_t socket, short what, void *argument)
{
    struct runner *runner = argument;
    ssize_t count = runner_receive(runner);
    bool is_broken = count == 0 || (count < 0 && errno != EAGAIN);

    (void)socket, (void)what;
    runner->events->catch_up(runner->child);
    /* A runner closes its end only by exiting, so this kills none that still works. */
    if (handle_inbox(runner) && is_broken)
        kill_runner(runner);
}

static void on_writable(evutil_socket_t socket, short what, void *runner)
{
    (void)socket, (void)what;
    runner_flush(runner);
}

void runner_clean_up_after(struct runner *runner, int delay_ms)
{
    runner->state = RUNNER_DEAD;
    set_timer(runner->cleanup, delay_ms);
}

/* A runner that exited in order may not have read the last start. */
static bool missed_start(const struct runner *runner)
{
    struct journal journal;
    enum journal_status status = journal_read(runner->host->state_folder, runner->name, &journal);

    return status == JOURNAL_VALID && journal.state == JOURNAL_SEALED && journal.count > 0 &&
           !ticket_equals(journal_entry(&journal, 0)->ticket, runner->ticket);
}

static void on_exited(evutil_socket_t pidfd, short what, void *argument)
{
    struct runner *runner = argument;
    bool is_trusted = event_pending(runner->readable, EV_READ, NULL);

    (void)pidfd, (void)what;
    event_del(runner->readable);
    event_del(runner->writable);
    runner_clean_up_after(runner, 0);
    runner->events->catch_up(runner->child);
    while (is_trusted && handle_inbox(runner) && runner_receive(runner) > 0)
        continue;
    if (runner->is_busy && !runner->refusal && missed_start(runner))
        runner->refusal = ESRCH;
}

static void report_loss(struct runner *runner)
{
    struct result result = {
        .finished_at_ms = clock_wall_ms(),
        .exit_code = -1,
        .signal = runner->overdue_stop ? SIGKILL : 0,
        .stop = (int32_t)(runner->overdue_stop ? runner->overdue_stop : STOP_RUNNER_LOST),
    };

    log_message(LOG_WARNING, "runner %d died; the processes of its job were ended",
                runner->process.pid);
    report_end(runner, &result);
}

static void release_process(struct runner *runner)
{
    struct runner_host *host = runner->host;

    cleanup_close(&runner->socket);
    cleanup_close(&runner->pidfd);
    if (runner->exited && host->processes-- >= host->process_limit)
        event_active(host->start_waiting, 0, 0);
    if (runner->refusal && runner->refusal != ESRCH)
        runners_retire_idle(host, INT64_MAX);
}

static void on_cleanup(evutil_socket_t none, short what, void *argument)
{
    struct runner *runner = argument;

    (void)none, (void)what;
    bool has_lost_job = runner->is_busy && !runner->refusal;
    int pause_ms = has_lost_job || runner->has_worker ? runner_kill_lost_job(runner) : 0;
    if (pause_ms > 0) {
        runner_clean_up_after(runner, pause_ms);
        return;
    }
    if (has_lost_job) {
        runner_host_reap(runner->host);
        report_loss(runner);
    }
    if (runner->is_busy) {
        runner->is_busy = false;
        runner->events->refused(runner->child, runner->refusal);
    }
    runner->state = RUNNER_GONE;
    release_process(runner);
    runner_host_reap(runner->host);
    runner->events->gone(runner->child);
}

static struct event *new_event(struct runner *runner, int descriptor, short what,
                               event_callback_fn callback)
{
    struct event *event = event_new(runner->host->base, descriptor, what, callback, runner);

    if (!event)
        abort();
    return event;
}

static void watch_process(struct runner *runner)
{
    runner->state = RUNNER_LIVE;
    runner->host->processes++;
    runner->readable = new_event(runner, runner->socket, EV_READ | EV_PERSIST, on_readable);
    runner->writable = new_event(runner, runner->socket, EV_WRITE, on_writable);
    runner->exited = new_event(runner, runner->pidfd, runner->pidfd < 0 ? 0 : EV_READ, on_exited);
    event_add(runner->readable, NULL);
    if (runner->pidfd < 0)
        event_active(runner->exited, EV_READ, 0);
    else
        event_add(runner->exited, NULL);
}

struct runner *runner_new(struct runner_host *host, const char *name)
{
    struct runner *runner = xalloc(sizeof(*runner));

    *runner = (struct runner){.host = host, .version = RUNNER_PROTOCOL, .pidfd = -1, .socket = -1};
    snprintf(runner->name, sizeof(runner->name), "%.*s", RUNNER_NAME_LENGTH, name);
    runner->cleanup = new_event(runner, -1, 0, on_cleanup);
    runner->idle_timer = new_event(runner, -1, 0, on_idle_timer);
    runner->stop_check = new_event(runner, -1, 0, on_stop_check);
    LIST_INSERT_HEAD(&host->runners, runner, siblings);
    return runner;
}

void runner_free(struct runner *runner)
{
    struct event *events[] = {runner->readable, runner->writable,   runner->exited,
                              runner->cleanup,  runner->idle_timer, runner->stop_check};

    for (size_t i = 0; i < LENGTH(events); i++)
        if (events[i])
            event_free(events[i]);
    cleanup_close(&runner->socket);
    cleanup_close(&runner->pidfd);
    bytes_free(&runner->inbox.bytes);
    bytes_free(&runner->outbox);
    descriptors_close(&runner->along);
    LIST_REMOVE(runner, siblings);
    free(runner);
}

void runner_adopt(struct runner *runner, const struct runner_events *events, void *child)
{
    runner->events = events;
    runner->child = child;
    runner->is_adopted = true;
    watch_process(runner);
    set_timer(runner->stop_check, ADOPTED_CHECK_MS);
    /* More may have been read along with the hello. */
    event_active(runner->readable, EV_READ, 0);
}

void runner_start_process(struct runner *runner)
{
    runner->refusal = runner_spawn(runner);
    if (runner->refusal) {
        runner_clean_up_after(runner, 0);
        return;
    }
    watch_process(runner);
    runner_flush(runner);
}

void runner_forget(struct runner *runner)
{
    runner_remove_files(runner);
    runner_free(runner);
}
