/* Keeps a runner going that a signal has stopped. */
#include <signal.h>

#include "log/log.h"
#include "runner/client/runner.h"

#define SLACK_MS 1000

/* Whether it should have ended its job, or exited, some time ago. */
static bool is_overdue(struct runner *runner)
{
    struct time_limits limits = {0};

    if (runner->is_busy)
        limits = runner->events->time_limits(runner->child);
    if (limits.has_run_out && !runner->stop) {
        runner->stop = STOP_TIME_LIMIT;
        runner->asked_at_ms = clock_steady_ms();
    }
    return (runner->is_busy ? runner->stop != STOP_NONE : runner->is_leaving) &&
           clock_steady_ms() - runner->asked_at_ms - SLACK_MS > limits.kill_grace_ms;
}

bool runner_continue(struct runner *runner)
{
    struct process_entry now;
    bool is_stopped = process_read(runner->process.pid, &now) && now.is_stopped;

    if (is_stopped)
        runner->events->catch_up(runner->child);
    if (is_stopped && is_overdue(runner)) {
        log_message(LOG_WARNING, "runner %d is stopped again and again; killing it",
                    runner->process.pid);
        runner->overdue_stop = runner->stop;
        pidfd_signal(runner->pidfd, SIGKILL);
    }
    pidfd_signal(runner->pidfd, SIGCONT);
    return is_stopped;
}
