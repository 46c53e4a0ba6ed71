/* Keeps the runners within the daemon's limits of open files and processes. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "runner/client/runner.h"

/* Descriptors and processes that runners leave to clients, the store and the daemon itself. */
#define SPARE_FILES(limit) ((limit) / 8 + 32)
#define SPARE_PROCESSES 4
#define FILES_PER_RUNNER 2
#define PROCESSES_PER_RUNNER 3 /* itself, and a job that is a shell with one command */

static int64_t own_limit(int resource)
{
    struct rlimit limit;

    getrlimit(resource, &limit);
    return (int64_t)MIN(limit.rlim_cur, INT32_MAX);
}

/* The limit of processes does not bind root. */
void runners_measure_limit(struct runner_host *host)
{
    int64_t files = own_limit(RLIMIT_NOFILE);
    int64_t by_files = (files - SPARE_FILES(files)) / FILES_PER_RUNNER;
    int64_t by_processes = (own_limit(RLIMIT_NPROC) - SPARE_PROCESSES) / PROCESSES_PER_RUNNER;

    host->limit_error = getuid() != 0 && by_processes < by_files ? EAGAIN : EMFILE;
    host->process_limit = MAX(host->limit_error == EAGAIN ? by_processes : by_files, 1);
}

static int64_t count_leaving(const struct runner_host *host)
{
    const struct runner *runner;
    int64_t count = 0;

    LIST_FOREACH(runner, &host->runners, siblings)
        count += runner->exited && runner->state != RUNNER_GONE &&
                 (runner->refusal || (runner->is_leaving && !runner->is_busy));
    return count;
}

/* A start waits for a runner that leaves or can be made to. If all are busy, it is refused. */
void runners_start_waiting(evutil_socket_t none, short what, void *argument)
{
    struct runner_host *host = argument;
    int64_t leaving = count_leaving(host);
    struct runner *runner;

    (void)none, (void)what;
    LIST_FOREACH(runner, &host->runners, siblings) {
        if (runner->state != RUNNER_UNSTARTED || !runner->is_busy)
            continue;
        if (host->processes < host->process_limit) {
            runner_start_process(runner);
        } else if (leaving-- <= 0 && !runners_retire_idle(host, 1)) {
            runner->refusal = host->limit_error;
            runner_clean_up_after(runner, 0);
        }
    }
}
