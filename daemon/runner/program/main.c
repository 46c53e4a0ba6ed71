/* execgroup-runner: runs one child's jobs, one at a time, and outlives its daemon. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/memory.h"
#include "runner/cgroup.h"
#include "runner/program/attempt.h"
#include "runner/program/command.h"
#include "runner/program/current_job.h"
#include "runner/program/daemon_connection.h"
#include "runner/program/journal_file.h"

#define NOT_WATCHED INT64_MAX

struct service {
    const char *name;
    int signals;
    struct daemon_connection daemon;
    struct journal journal;
    int journal_file; /* -1 until the first job */
    struct attempt attempt;
    int64_t watched_bytes;
    int32_t told_output_error;
    bool must_exit; /* exits once idle, sealed or not */
};

static bool is_idle(const struct service *service)
{
    return service->attempt.phase == PHASE_NONE;
}

static struct ticket latest_ticket(const struct service *service)
{
    return journal_entry(&service->journal, 0)->ticket;
}

static void refuse(struct service *service, int32_t error)
{
    daemon_connection_send(&service->daemon, MESSAGE_REFUSED, &error);
    service->must_exit = true;
}

static void start(struct service *service, const struct frame *frame)
{
    struct decoded_start decoded;

    if (service->must_exit) {
        refuse(service, ESRCH);
    } else if (!start_decode(frame, &service->daemon.along, &decoded)) {
        refuse(service, EINVAL);
    } else if (service->journal_file < 0 && (service->journal_file = journal_file_create(
                                                 service->name, &service->journal)) < 0) {
        refuse(service, errno);
    } else {
        if (decoded.board > 0) {
            board_free(service->daemon.board);
            service->daemon.board = board_join(fcntl(decoded.board, F_DUPFD_CLOEXEC, 0));
        }
        if (decoded.launch.ticket.child == ANY_CHILD)
            decoded.launch.ticket.child = latest_ticket(service).child;
        service->watched_bytes = NOT_WATCHED;
        service->told_output_error = 0;
        struct journal_entry *entry = journal_add(&service->journal, decoded.launch.ticket);
        entry->submitted_at_ms = decoded.launch.submitted_at_ms;
        attempt_start(&service->attempt, &decoded.launch, &entry->result);
    }
}

static bool handle_stop(struct service *service, const struct stop_order *order)
{
    if (order->cause <= STOP_NONE || order->cause > INT32_MAX)
        return false;
    if (!is_idle(service) && ticket_equals(order->ticket, latest_ticket(service)))
        attempt_stop(&service->attempt, (enum stop_cause)order->cause);
    return true;
}

static void send_status(struct service *service, int64_t serial, enum steering_outcome outcome)
{
    struct status_message message = {.serial = serial, .outcome = (int32_t)outcome};

    if (!is_idle(service)) {
        message.ticket = latest_ticket(service);
        message.status = attempt_status(&service->attempt);
    }
    service->attempt.status_due_ms = NEVER;
    daemon_connection_send(&service->daemon, MESSAGE_STATUS, &message);
}

static bool handle_order(struct service *service, const struct order_message *order)
{
    bool is_current = !is_idle(service) && ticket_equals(order->ticket, latest_ticket(service));

    send_status(service, order->serial,
                is_current ? attempt_steer(&service->attempt, order->steering) : STEERING_TOO_LATE);
    return true;
}

static bool handle(struct service *service, const struct frame *frame)
{
    union message_body body;

    if (!frame_decode(frame, &body))
        return false;
    switch (frame->header.message) {
    case MESSAGE_START:
        if (!is_idle(service))
            return false;
        start(service, frame);
        descriptors_close(&service->daemon.along);
        return true;
    case MESSAGE_STOP:
        return handle_stop(service, &body.stop);
    case MESSAGE_ORDER:
        return handle_order(service, &body.order);
    case MESSAGE_WATCH:
        /* One answer wakes every follower, so it is due at the lowest offset asked for. */
        service->watched_bytes = MIN(service->watched_bytes, body.watched_bytes);
        return true;
    case MESSAGE_CLOSE:
        service->must_exit = true;
        return true;
    default:
        return frame->header.message >= MESSAGE_COUNT;
    }
}

static void read_messages(struct service *service)
{
    struct daemon_connection *daemon = &service->daemon;
    enum frame_status status;
    struct frame frame;

    daemon_connection_receive(daemon);
    while ((status = inbox_take(&daemon->inbox, &frame)) == FRAME_READY && handle(service, &frame))
        continue;
    if (status != FRAME_PARTIAL)
        daemon_connection_drop(daemon);
    daemon_connection_trim(daemon);
}

static void accept_daemon(struct service *service)
{
    AUTO_BYTES struct bytes journal = {0};

    if (!daemon_connection_accept(&service->daemon))
        return;
    service->journal.state = is_idle(service) ? JOURNAL_OPEN : JOURNAL_BUSY;
    journal_encode(&service->journal, &journal);
    daemon_connection_send(&service->daemon, MESSAGE_HELLO, &journal);
    service->watched_bytes = NOT_WATCHED;
    service->told_output_error = 0;
    service->attempt.has_new_lingering = service->attempt.lingering.count >= 0;
    service->attempt.status_due_ms = 0;
    service->attempt.memory.due_at_ms = 0; /* the limits may have gone with the last daemon */
}

static void take_signals(struct service *service)
{
    struct signalfd_siginfo signals[2];
    ssize_t size = read(service->signals, signals, sizeof(signals));

    for (ssize_t i = 0; i < size / (ssize_t)sizeof(signals[0]); i++) {
        if (signals[i].ssi_signo == SIGCHLD) {
            attempt_reap(&service->attempt);
        } else {
            service->must_exit = true;
            attempt_stop(&service->attempt, STOP_RUNNER_LOST);
        }
    }
}

/* Only after a plain success: any other end may change what should run next, and messages about
 * lingering processes or lost output may still be on their way. */
static bool take_offer(struct service *service)
{
    const struct attempt *attempt = &service->attempt;
    struct board *board = service->daemon.board;
    const struct taken_offer taken = {*attempt->result, clock_steady_ms(),
                                      latest_ticket(service).child};
    struct frame frame;

    if (!board || service->must_exit || taken.result.exit_code != 0 || taken.result.stop ||
        attempt->lingering.count >= 0 || service->told_output_error ||
        !board_take(board, &taken, &frame))
        return false;
    if (board_runs_low(board))
        daemon_connection_send(&service->daemon, MESSAGE_BOARD_LOW, NULL);
    start(service, &frame);
    return true;
}

/* An attempt that got no process for lack of resources leaves the journal, to be tried again. */
static bool refuse_if_short(struct service *service)
{
    const struct result *result = service->attempt.result;
    int error = result->failed_step == LAUNCH_SETUP ? result->launch_error : 0;

    if (error != EAGAIN && error != ENOMEM && error != EMFILE && error != ENFILE)
        return false;
    service->journal.entries[service->journal.latest].ticket.id = 0;
    refuse(service, error);
    return true;
}

static void report_output(struct service *service)
{
    const struct output *output = &service->attempt.output;

    if (output->result->output_error != service->told_output_error) {
        service->told_output_error = output->result->output_error;
        daemon_connection_send(&service->daemon, MESSAGE_OUTPUT_LOST, &service->told_output_error);
    }
    if (output_kept_ends(output) > service->watched_bytes) {
        service->watched_bytes = NOT_WATCHED;
        daemon_connection_send(&service->daemon, MESSAGE_OUTPUT_GREW, NULL);
    }
}

static void report(struct service *service)
{
    struct attempt *attempt = &service->attempt;

    if (is_idle(service))
        return;
    report_output(service);
    if (attempt->phase != PHASE_OVER && clock_steady_ms() >= attempt->status_due_ms)
        send_status(service, 0, STEERED);
    if (attempt->phase != PHASE_OVER && attempt->has_new_lingering &&
        daemon_connection_is_writable(&service->daemon)) {
        attempt->has_new_lingering = false;
        daemon_connection_send(&service->daemon, MESSAGE_LINGERS, &attempt->lingering);
    }
    while (attempt->phase == PHASE_OVER) {
        attempt->phase = PHASE_NONE;
        if (!refuse_if_short(service) && !take_offer(service))
            daemon_connection_send(&service->daemon, MESSAGE_ENDED, attempt->result);
    }
}

static void serve_once(struct service *service)
{
    enum {
        SIGNALS,
        DAEMON,
        PIPES
    };
    struct output *output = &service->attempt.output;
    struct pollfd watched[PIPES + STREAM_COUNT] = {
        [SIGNALS] = {.fd = service->signals, .events = POLLIN},
        [DAEMON] = {.fd = daemon_connection_descriptor(&service->daemon), .events = POLLIN},
    };

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        watched[PIPES + stream] = (struct pollfd){
            .fd = is_idle(service) ? -1 : output->streams[stream].pipe, .events = POLLIN};
    poll(watched, LENGTH(watched), attempt_timeout_ms(&service->attempt));
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        output_pump(output, stream, watched[PIPES + stream].revents);
    if (watched[SIGNALS].revents)
        take_signals(service);
    if (watched[DAEMON].revents && service->daemon.socket >= 0)
        read_messages(service);
    else if (watched[DAEMON].revents)
        accept_daemon(service);
    attempt_advance(&service->attempt);
    report(service);
}

/* With results that it could not seal, a runner stays for the next daemon to ask. */
static bool may_exit(struct service *service)
{
    if (!is_idle(service) || (service->daemon.socket >= 0 && !service->must_exit))
        return false;
    return service->journal_file < 0 ||
           journal_file_seal(service->journal_file, &service->journal) || service->must_exit;
}

/* The daemon started it with every signal blocked. */
static int open_signals(void)
{
    sigset_t wanted;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGTERM);
    return signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool prepare(struct service *service)
{
    prctl(PR_SET_NAME, RUNNER_PROGRAM);
    umask(077);
    close(RUNNER_FD_PROGRAM);
    for (int descriptor = RUNNER_FD_DAEMON; descriptor < RUNNER_FD_END; descriptor++)
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return chdir("/") == 0 && current_job_prepare(service->name) && command_prepare() &&
           journal_begin(&service->journal) && (service->signals = open_signals()) >= 0;
}

int main(int argc, char **argv)
{
    static struct service service;

    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts(RUNNER_VERSION) < 0;
    if (argc == 2 && strcmp(argv[1], CGROUP_RESET_OPTION) == 0) {
        cgroup_reset();
        return EXIT_SUCCESS;
    }
    if (argc != 2 || strlen(argv[1]) != RUNNER_NAME_LENGTH || fcntl(RUNNER_FD_STATE, F_GETFD) < 0) {
        fputs(RUNNER_PROGRAM ": only execgroupd starts this program\n", stderr);
        return EX_USAGE;
    }
    service.name = argv[1];
    service.daemon.socket = RUNNER_FD_DAEMON;
    service.journal_file = -1;
    if (!prepare(&service)) {
        refuse(&service, errno);
        return EX_OSERR;
    }
    do
        serve_once(&service);
    while (!may_exit(&service));
    return EXIT_SUCCESS;
}
