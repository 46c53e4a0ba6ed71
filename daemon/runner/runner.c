/* One runner as the daemon sees it: the port's calls going out, and its events coming in. */
#include "runner/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "core/log.h"
#include "upgrade/runner1.h"

#define READ_BYTES 2048
#define KEPT_OUTBOX_BYTES (32 << 10)

static void kill_runner(struct runner *runner)
{
    event_del(runner->readable);
    pidfd_signal(runner->pidfd, SIGKILL);
}

/* A failed send needs no handling: the runner's exit follows. */
static void flush(struct runner *runner)
{
    struct bytes *outbox = &runner->outbox;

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
    flush(runner);
}

bool runner_decode(const struct runner *runner, const struct frame *frame, union message_body *body)
{
    return (runner->version == RUNNER_PROTOCOL_1 ? runner1_decode : frame_decode)(frame, body);
}

ssize_t runner_receive(struct runner *runner)
{
    return inbox_fill(&runner->inbox, runner->socket, READ_BYTES, NULL);
}

static void retire(struct runner *runner)
{
    runner->is_leaving = true;
    runner_send(runner, MESSAGE_CLOSE, NULL);
    runner->events->leaves(runner->child);
}

static void report_end(struct runner *runner, const struct result *result)
{
    runner->is_busy = false;
    if (runner->version != RUNNER_PROTOCOL)
        retire(runner);
    runner->events->ended(runner->child, result);
}

/* After a refusal the runner exits, and the child is told then. A low board has done its work by
 * waking the daemon. */
static bool handle(struct runner *runner, const struct frame *frame)
{
    union message_body body;

    if (!runner_decode(runner, frame, &body))
        return false;
    if (frame->header.message >= MESSAGE_COUNT)
        return true;
    if (!runner->is_busy || runner->refusal)
        return false;
    switch (frame->header.message) {
    case MESSAGE_ENDED:
        report_end(runner, &body.result);
        return true;
    case MESSAGE_REFUSED:
        runner->refusal = body.refusal > 0 ? body.refusal : 0;
        return body.refusal > 0;
    case MESSAGE_LINGERS:
        runner->events->lingers(runner->child, &body.holders);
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
    flush(runner);
}

static void bury_after(struct runner *runner, int delay_ms)
{
    struct timeval delay = {.tv_sec = delay_ms / 1000, .tv_usec = delay_ms % 1000 * 1000L};

    runner->state = RUNNER_DEAD;
    evtimer_add(runner->burial, &delay);
}

/* A runner that exited in order may not have read the last start. */
static bool missed_start(const struct runner *runner)
{
    struct book book;
    enum book_status status = book_read(runner->host->state_folder, runner->name, &book);

    return status == BOOK_VALID && book.state == BOOK_SEALED && book_count(&book) > 0 &&
           !ticket_equals(book_entry(&book, 0)->ticket, runner->ticket);
}

static void on_exited(evutil_socket_t pidfd, short what, void *argument)
{
    struct runner *runner = argument;
    bool is_trusted = event_pending(runner->readable, EV_READ, NULL);

    (void)pidfd, (void)what;
    event_del(runner->readable);
    event_del(runner->writable);
    bury_after(runner, 0);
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
        .stop = STOP_RUNNER_LOST,
    };

    log_message(LOG_WARNING, "runner %d died; the processes of its job were ended",
                runner->process.pid);
    runner_measure_output(runner, &result);
    report_end(runner, &result);
}

static void on_burial(evutil_socket_t none, short what, void *argument)
{
    struct runner *runner = argument;

    (void)none, (void)what;
    if (runner->is_busy && !runner->refusal) {
        int pause_ms = runner_sweep(runner);

        if (pause_ms > 0) {
            bury_after(runner, pause_ms);
            return;
        }
        report_loss(runner);
    }
    if (runner->is_busy) {
        runner->is_busy = false;
        runner->events->refused(runner->child, runner->refusal);
    }
    runner->state = RUNNER_GONE;
    runner_host_reap();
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

static void attend(struct runner *runner)
{
    runner->state = RUNNER_LIVE;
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
    runner->burial = new_event(runner, -1, 0, on_burial);
    LIST_INSERT_HEAD(&host->runners, runner, siblings);
    return runner;
}

void runner_free(struct runner *runner)
{
    struct event *events[] = {runner->readable, runner->writable, runner->exited, runner->burial};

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

static struct runner *port_open(void *argument, const struct runner_events *events, void *child)
{
    struct runner_host *host = argument;
    AUTO_FREE char *name = xformat("%0*" PRIx64, RUNNER_NAME_LENGTH, host->next_name++);
    struct runner *runner = runner_new(host, name);

    runner->events = events;
    runner->child = child;
    return runner;
}

static void port_adopt(struct runner *runner, const struct runner_events *events, void *child)
{
    runner->events = events;
    runner->child = child;
    attend(runner);
    /* More may have been read along with the hello. */
    event_active(runner->readable, EV_READ, 0);
}

static void bring_to_life(struct runner *runner)
{
    runner->refusal = runner_spawn(runner);
    if (runner->refusal)
        bury_after(runner, 0);
    else
        attend(runner);
}

static void port_follow(struct runner *runner, struct ticket ticket)
{
    runner->ticket = ticket;
}

/* The descriptors are copied, as the frame may have to wait. */
static void send_start(struct runner *runner, const struct launch *launch, struct board *board)
{
    struct descriptors along = {0};
    bool sends_board = board && !runner->knows_board;

    start_encode(&runner->outbox, launch, sends_board ? board_descriptor(board) : 0, &along);
    runner->knows_board |= sends_board;
    descriptors_close(&runner->along);
    for (size_t i = 0; i < along.count; i++)
        runner->along.items[runner->along.count++] = fcntl(along.items[i], F_DUPFD_CLOEXEC, 0);
    flush(runner);
}

static void port_start(struct runner *runner, const struct launch *launch, struct board *board)
{
    runner->is_busy = true;
    port_follow(runner, launch->ticket);
    if (runner->state == RUNNER_UNBORN)
        bring_to_life(runner);
    if (runner->state == RUNNER_LIVE)
        send_start(runner, launch, board);
    else if (!runner->refusal)
        runner->refusal = ESRCH;
}

static void port_stop(struct runner *runner, enum stop_cause cause)
{
    if (runner->state == RUNNER_LIVE && runner->is_busy)
        runner_send(runner, MESSAGE_STOP, &(struct stop_order){runner->ticket, cause});
}

static void port_watch_output(struct runner *runner, int64_t bytes)
{
    if (runner->state == RUNNER_LIVE && runner->is_busy)
        runner_send(runner, MESSAGE_WATCH, &bytes);
}

static void port_close(struct runner *runner)
{
    if (runner->state == RUNNER_UNBORN)
        bury_after(runner, 0);
    else if (runner->state == RUNNER_LIVE)
        runner_send(runner, MESSAGE_CLOSE, NULL);
}

void runner_forget(struct runner *runner)
{
    runner_remove_traces(runner);
    runner_free(runner);
}

struct runner_port runner_host_port(struct runner_host *host)
{
    return (struct runner_port){
        .host = host,
        .open = port_open,
        .adopt = port_adopt,
        .start = port_start,
        .follow = port_follow,
        .stop = port_stop,
        .watch_output = port_watch_output,
        .close = port_close,
        .forget = runner_forget,
        .boards = board_port,
    };
}
