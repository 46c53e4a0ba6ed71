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
#include "runner/program/command.h"
#include "runner/program/current_job.h"
#include "runner/program/daemon_connection.h"
#include "runner/program/journal_file.h"
#include "runner/program/task.h"

#define NOT_WATCHED INT64_MAX
/* A new daemon starts nothing while an idle worker lives. */
#define NEW_DAEMON_GRACE_MS 1000

struct service {
    const char *name;
    int signals;
    struct daemon_connection daemon;
    struct journal journal;
    int journal_file; /* -1 until the first job */
    struct task task;
    int64_t watched_bytes;
    int32_t told_output_error;
    bool told_of_worker;
    bool must_exit; /* exits once idle, sealed or not */
};

static bool is_idle(const struct service *service)
{
    return service->task.phase == TASK_NONE;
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

static void begin(struct service *service, const struct frame *frame, struct launch *launch)
{
    if (launch->ticket.child == ANY_CHILD)
        launch->ticket.child = latest_ticket(service).child;
    service->watched_bytes = NOT_WATCHED;
    service->told_output_error = 0;
    service->told_of_worker = false;
    struct journal_entry *entry = journal_add(&service->journal, launch->ticket);
    entry->submitted_at_ms = launch->submitted_at_ms;
    task_start(&service->task, frame, launch, &entry->result);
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
        begin(service, frame, &decoded.launch);
    }
}

static bool handle_stop(struct service *service, const struct stop_order *order)
{
    if (order->cause <= STOP_NONE || order->cause > INT32_MAX)
        return false;
    if (!is_idle(service) && ticket_equals(order->ticket, latest_ticket(service)))
        task_stop(&service->task, (enum stop_cause)order->cause);
    return true;
}

static void send_status(struct service *service, int64_t serial, enum steering_outcome outcome)
{
    struct status_message message = {.serial = serial, .outcome = (int32_t)outcome};

    if (!is_idle(service)) {
        message.ticket = latest_ticket(service);
        message.status = task_status(&service->task);
    }
    service->task.attempt.status_due_ms = NEVER;
    daemon_connection_send(&service->daemon, MESSAGE_STATUS, &message);
}

static bool handle_order(struct service *service, const struct order_message *order)
{
    bool is_current = !is_idle(service) && ticket_equals(order->ticket, latest_ticket(service));

    send_status(service, order->serial,
                is_current ? task_steer(&service->task, order->steering) : STEERING_TOO_LATE);
    return true;
}

static void end_idle_worker(struct service *service, int64_t longest_ms)
{
    if (is_idle(service))
        worker_end(&service->task.worker, longest_ms);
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
    case MESSAGE_END_WORKER:
        end_idle_worker(service, NEVER);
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
    service->journal.has_worker = service->task.worker.lives;
    service->told_of_worker = is_idle(service) && service->task.worker.lives;
    end_idle_worker(service, NEW_DAEMON_GRACE_MS);
    journal_encode(&service->journal, &journal);
    daemon_connection_send(&service->daemon, MESSAGE_HELLO, &journal);
    service->watched_bytes = NOT_WATCHED;
    service->told_output_error = 0;
    service->task.attempt.has_new_lingering = service->task.attempt.lingering.count >= 0;
    service->task.attempt.status_due_ms = 0;
    service->task.attempt.memory.due_at_ms = 0; /* the limits may have gone with the last daemon */
}

static void take_signals(struct service *service)
{
    struct signalfd_siginfo signals[2];
    ssize_t size = read(service->signals, signals, sizeof(signals));

    for (ssize_t i = 0; i < size / (ssize_t)sizeof(signals[0]); i++) {
        if (signals[i].ssi_signo == SIGCHLD) {
            attempt_reap(&service->task.attempt);
        } else {
            service->must_exit = true;
            task_stop(&service->task, STOP_RUNNER_LOST);
        }
    }
}

/* Only after a plain success: any other end may change what should run next, and messages about
 * lingering processes or lost output may still be on their way. */
static bool may_take_offer(const struct service *service)
{
    const struct task *task = &service->task;

    return service->daemon.board && !service->must_exit && task->result->exit_code == 0 &&
           !task->result->stop && task->attempt.lingering.count < 0 && !service->told_output_error;
}

static bool take_first(struct service *service, struct frame *frame, struct decoded_start *offer)
{
    struct board *board = service->daemon.board;
    const struct taken_offer taken = {*service->task.result, clock_steady_ms(),
                                      latest_ticket(service).child};

    while (board_peek(board, frame)) {
        if (start_decode(frame, NULL, offer) && task_can_follow(&service->task, &offer->launch) &&
            board_take(board, &taken))
            return true;
        if (!board_is_outrun(board))
            break;
    }
    return false;
}

static bool take_offer(struct service *service)
{
    struct decoded_start offer;
    struct frame frame;

    if (!may_take_offer(service) || !take_first(service, &frame, &offer))
        return false;
    if (board_must_tell(service->daemon.board))
        daemon_connection_send(&service->daemon, MESSAGE_BOARD_LOW, NULL);
    begin(service, &frame, &offer.launch);
    return true;
}

/* An attempt that got no process for lack of resources leaves the journal, to be tried again. */
static bool refuse_if_short(struct service *service)
{
    const struct result *result = service->task.result;
    int error = result->failed_step == LAUNCH_SETUP ? result->launch_error : 0;

    if (error != EAGAIN && error != ENOMEM && error != EMFILE && error != ENFILE)
        return false;
    service->journal.entries[service->journal.latest].ticket.id = 0;
    refuse(service, error);
    return true;
}

static void report_output(struct service *service)
{
    const struct output *output = &service->task.attempt.output;

    if (service->task.result->output_error != service->told_output_error) {
        service->told_output_error = service->task.result->output_error;
        daemon_connection_send(&service->daemon, MESSAGE_OUTPUT_LOST, &service->told_output_error);
    }
    if (output_kept_ends(output) > service->watched_bytes) {
        service->watched_bytes = NOT_WATCHED;
        daemon_connection_send(&service->daemon, MESSAGE_OUTPUT_GREW, NULL);
    }
}

static void report_progress(struct service *service)
{
    struct attempt *attempt = &service->task.attempt;

    if (clock_steady_ms() >= attempt->status_due_ms)
        send_status(service, 0, STEERED);
    if (attempt->has_new_lingering && daemon_connection_is_writable(&service->daemon)) {
        attempt->has_new_lingering = false;
        daemon_connection_send(&service->daemon, MESSAGE_LINGERS, &attempt->lingering);
    }
}

static void report_end(struct service *service)
{
    struct task *task = &service->task;

    task->phase = TASK_NONE;
    service->told_of_worker = task->result->worker_lives = task->worker.lives;
    if (!refuse_if_short(service) && !take_offer(service))
        daemon_connection_send(&service->daemon, MESSAGE_ENDED, task->result);
}

/* A worker lives only for as long as a daemon may have more work for it. */
static void tend_idle_worker(struct service *service)
{
    const struct worker *worker = &service->task.worker;

    service->task.attempt.status_due_ms = NEVER;
    if (service->must_exit || service->daemon.socket < 0)
        end_idle_worker(service, NEVER);
    if (service->told_of_worker && !worker->lives)
        daemon_connection_send(&service->daemon, MESSAGE_WORKER_GONE,
                               &(int32_t){(int32_t)worker->fault});
    service->told_of_worker &= worker->lives;
}

static void report(struct service *service)
{
    if (!is_idle(service))
        report_output(service);
    if (!is_idle(service) && service->task.phase != TASK_OVER)
        report_progress(service);
    while (service->task.phase == TASK_OVER)
        report_end(service);
    if (is_idle(service))
        tend_idle_worker(service);
}

static void serve_once(struct service *service)
{
    enum {
        SIGNALS,
        DAEMON,
        PIPES
    };
    struct pollfd watched[PIPES + TASK_POLL_COUNT] = {
        [SIGNALS] = {.fd = service->signals, .events = POLLIN},
        [DAEMON] = {.fd = daemon_connection_descriptor(&service->daemon), .events = POLLIN},
    };

    poll(watched, LENGTH(watched), task_poll(&service->task, &watched[PIPES]));
    task_pump(&service->task, &watched[PIPES]);
    if (watched[SIGNALS].revents)
        take_signals(service);
    if (watched[DAEMON].revents && service->daemon.socket >= 0)
        read_messages(service);
    else if (watched[DAEMON].revents)
        accept_daemon(service);
    task_advance(&service->task);
    report(service);
}

/* With results that it could not seal, a runner stays for the next daemon to ask. */
static bool may_exit(struct service *service)
{
    if (!is_idle(service) || service->task.worker.lives ||
        (service->daemon.socket >= 0 && !service->must_exit))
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
