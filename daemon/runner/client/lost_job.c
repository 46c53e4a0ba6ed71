/* Finds and kills the processes of a job whose runner has died. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "runner/cgroup.h"
#include "runner/client/runner.h"
#include "runner/job_processes.h"

#define LONGEST_PAUSE_SHIFT 10

static bool is_with_live_runner(const struct runner_host *host, const struct process_entry *process)
{
    const struct runner *runner;

    LIST_FOREACH(runner, &host->runners, siblings)
        if (runner->state == RUNNER_LIVE && runner->process.pid == process->session)
            return true;
    return false;
}

/* A pid is not given out while a session has it as its id. So if the runner's has a new owner,
 * the runner's session is empty and that id is another's. */
static bool is_in_session(const struct runner *runner, const struct process_table *table,
                          const struct process_entry *process)
{
    const struct process_entry *owner = process_table_find(table, runner->process.pid);

    return process->session == runner->process.pid &&
           (!owner || owner->start_ticks == runner->process.start_ticks);
}

static bool is_orphan(const struct runner *runner, const struct process_entry *process)
{
    return process->parent == getpid() && process->session != getsid(0) &&
           !is_with_live_runner(runner->host, process);
}

/* A worker has no job's id, and an on_finish command no child. */
static bool has_job_variables(const struct process_entry *process)
{
    return process_has_variable(process, "EXECGROUP_JOB_ID") ||
           process_has_variable(process, "EXECGROUP_CHILD");
}

static bool is_of_job(const struct process_entry *process, const struct process_table *table,
                      const void *argument)
{
    const struct runner *runner = argument;

    if (runner->process.pid <= 0 || process->pid == getpid() ||
        process->start_ticks < runner->process.start_ticks)
        return false;
    if (!is_in_session(runner, table, process) && !is_orphan(runner, process))
        return false;
    /* Nobody saw this runner die, so its ids may have been reused many times since. */
    return runner->state != RUNNER_INHERITED || has_job_variables(process);
}

/* Whether any may be left. */
static bool kill_job(const struct runner *runner)
{
    AUTO_CLOSE int cgroup = runner_open_job_cgroup(runner);
    AUTO_PROCESSES struct process_table table = {0};
    bool any_left = !job_processes_find(&table, cgroup, is_of_job, runner);

    cgroup_kill(cgroup);
    ARRAY_FOREACH(process, table.all)
        if (process_send_signal(process, SIGKILL) || errno != EPERM)
            any_left = true;
    return any_left;
}

int runner_kill_lost_job(struct runner *runner)
{
    if (!kill_job(runner))
        return 0;
    if (runner->kill_passes < LONGEST_PAUSE_SHIFT)
        runner->kill_passes++;
    return 1 << runner->kill_passes;
}
