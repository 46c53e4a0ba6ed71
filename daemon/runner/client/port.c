/* The runner port: turns the scheduler's calls into messages to a runner. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "runner/client/runner.h"
#include "upgrade/runner1.h"

static struct runner *port_open(void *argument, const struct runner_events *events, void *child)
{
    struct runner_host *host = argument;
    AUTO_FREE char *name = xformat("%0*" PRIx64, RUNNER_NAME_LENGTH, host->next_name++);
    struct runner *runner = runner_new(host, name);

    runner->events = events;
    runner->child = child;
    return runner;
}

static void port_follow(struct runner *runner, struct ticket ticket)
{
    runner->ticket = ticket;
    runner->stop = STOP_NONE;
}

/* What is sent to one that waits for a process stays in its outbox until then. */
static bool accepts_messages(const struct runner *runner)
{
    return runner->is_busy && (runner->state == RUNNER_LIVE || runner->state == RUNNER_UNSTARTED);
}

/* The descriptors are copied, as the frame may have to wait. */
static void send_start(struct runner *runner, const struct launch *launch, struct board *board)
{
    struct descriptors along = {0};
    bool sends_board = board && !runner->knows_board && runner->state == RUNNER_LIVE;

    start_encode(&runner->outbox, launch, sends_board ? board_descriptor(board) : 0, &along);
    runner->knows_board |= sends_board;
    descriptors_close(&runner->along);
    for (size_t i = 0; i < along.count; i++)
        runner->along.items[runner->along.count++] = fcntl(along.items[i], F_DUPFD_CLOEXEC, 0);
    runner_flush(runner);
}

static void port_start(struct runner *runner, const struct launch *launch, struct board *board)
{
    runner->is_busy = true;
    port_follow(runner, launch->ticket);
    if (runner->state == RUNNER_UNSTARTED && runner->host->processes < runner->host->process_limit)
        runner_start_process(runner);
    if (runner->state == RUNNER_UNSTARTED)
        event_active(runner->host->start_waiting, 0, 0);
    if (accepts_messages(runner))
        send_start(runner, launch, board);
    else if (!runner->refusal)
        runner->refusal = ESRCH;
}

static void port_stop(struct runner *runner, enum stop_cause cause)
{
    if (!accepts_messages(runner))
        return;
    if (!runner->stop) {
        runner->stop = cause;
        runner->asked_at_ms = clock_steady_ms();
    }
    runner_send(runner, MESSAGE_STOP, &(struct stop_order){runner->ticket, cause});
}

static bool port_takes_orders(const struct runner *runner)
{
    return runner->version != RUNNER_PROTOCOL_1;
}

static bool port_steer(struct runner *runner, const struct order_message *order)
{
    if (!accepts_messages(runner) || !port_takes_orders(runner))
        return false;
    runner_send(runner, MESSAGE_ORDER, order);
    return true;
}

static void port_watch_output(struct runner *runner, int64_t bytes)
{
    if (accepts_messages(runner))
        runner_send(runner, MESSAGE_WATCH, &bytes);
}

static int32_t port_pid(const struct runner *runner)
{
    return runner->process.pid;
}

static void port_end_worker(struct runner *runner)
{
    if (runner->state == RUNNER_LIVE && runner->has_worker && !runner->is_busy)
        runner_send(runner, MESSAGE_END_WORKER, NULL);
}

static void port_close(struct runner *runner)
{
    if (runner->state == RUNNER_UNSTARTED)
        runner_clean_up_after(runner, 0);
    else if (runner->state == RUNNER_LIVE)
        runner_ask_to_exit(runner);
}

struct runner_port runner_host_port(struct runner_host *host)
{
    return (struct runner_port){
        .host = host,
        .capacity = host->process_limit,
        .memory_limits = host->memory_limits,
        .core_limits = host->core_limits,
        .is_intact = runner_files_are_intact,
        .open = port_open,
        .adopt = runner_adopt,
        .start = port_start,
        .follow = port_follow,
        .stop = port_stop,
        .takes_orders = port_takes_orders,
        .steer = port_steer,
        .watch_output = port_watch_output,
        .pid = port_pid,
        .end_worker = port_end_worker,
        .close = port_close,
        .forget = runner_forget,
        .boards = board_port,
    };
}
