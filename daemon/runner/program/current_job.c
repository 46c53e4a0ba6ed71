#include "runner/program/current_job.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"
#include "runner/job_processes.h"
#include "runner/program/job_cgroup.h"
#include "runner/program/job_memory.h"

#define LONGEST_STOP_PAUSE_US 128000

static ARRAY(struct process_entry) sent_term;

bool current_job_prepare(const char *runner_name)
{
    job_cgroup_prepare(runner_name);
    job_memory_prepare();
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static bool is_child_or_in_session(const struct process_entry *process,
                                   const struct process_table *all, const void *self)
{
    (void)all;
    return process->parent == *(const pid_t *)self || process->session == *(const pid_t *)self;
}

static bool find_members(struct process_table *members)
{
    return job_processes_find(members, job_cgroup(), is_child_or_in_session, &(pid_t){getpid()});
}

static bool was_sent_term(const struct process_entry *process)
{
    ARRAY_FOREACH(known, sent_term)
        if (known->pid == process->pid && known->start_ticks == process->start_ticks)
            return true;
    return false;
}

void current_job_terminate(bool only_new_orphans)
{
    AUTO_PROCESSES struct process_table members = {0};

    if (!only_new_orphans)
        sent_term.count = 0;
    find_members(&members);
    ARRAY_FOREACH(process, members.all) {
        if (only_new_orphans && (process->parent != getpid() || was_sent_term(process)))
            continue;
        AUTO_CLOSE int pidfd = process_open(process);
        pidfd_signal(pidfd, SIGTERM);
        pidfd_signal(pidfd, SIGCONT);
        *ARRAY_ADD(sent_term) = *process;
    }
}

void current_job_kill(void)
{
    AUTO_PROCESSES struct process_table members = {0};

    find_members(&members);
    ARRAY_FOREACH(process, members.all)
        process_send_signal(process, SIGKILL);
}

/* How many were not stopped yet, or -1 if one may not be. */
static int stop_members(void)
{
    AUTO_PROCESSES struct process_table members = {0};
    int running = 0;

    find_members(&members);
    ARRAY_FOREACH(process, members.all) {
        if (!process->is_stopped && !process_send_signal(process, SIGSTOP) && errno == EPERM)
            return -1;
        running += !process->is_stopped;
    }
    return running;
}

/* Each pass finds those that were forked during the last, and a quiet one is believed only once it
 * is repeated, as a pass misses a process that forks and exits. One that waits in the kernel may
 * never show as stopped. */
static bool stop_by_signals(void)
{
    for (useconds_t pause_us = 500; pause_us <= LONGEST_STOP_PAUSE_US; pause_us *= 2) {
        int running = stop_members();

        if (running == 0 && (running = stop_members()) == 0)
            break;
        if (running < 0) {
            current_job_continue();
            return false;
        }
        usleep(pause_us);
    }
    return true;
}

bool current_job_suspend(void)
{
    return job_cgroup_freeze() || stop_by_signals();
}

/* The youngest go first, so that a shell does not find its child stopped. */
void current_job_continue(void)
{
    AUTO_PROCESSES struct process_table members = {0};

    if (job_cgroup_thaw())
        return;
    find_members(&members);
    for (size_t i = members.all.count; i-- > 0;)
        process_send_signal(&members.all.items[i], SIGCONT);
}

/* Appends what a descriptor of the pipe links to in /proc, and a blank. */
static void name_pipe(int pipe, struct bytes *names)
{
    struct stat status;

    if (fstat(pipe, &status) == 0)
        bytes_format(names, "pipe:[%ju] ", (uintmax_t)status.st_ino);
}

/* By the links' text: following them would touch, as root, files that a user chose. */
static bool holds_pipe(pid_t pid, const char *pipes)
{
    AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    bool holds = false;

    if (!folder)
        return false;
    for (const struct dirent *entry; !holds && (entry = readdir(folder));) {
        char link[32];
        ssize_t size = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link));

        holds = size > 0 && text_is_among(link, (size_t)size, pipes);
    }
    closedir(folder);
    return holds;
}

/* A pass over /proc can miss both a process that forks and exits meanwhile, and its child. */
static bool has_unreaped_child(void)
{
    siginfo_t child = {0};

    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && child.si_pid;
}

/* A job's session is the one that its runner leads. */
bool current_job_find_lingering(const struct output *output, bool with_session,
                                struct lingering_processes *lingering)
{
    AUTO_PROCESSES struct process_table members = {0};
    AUTO_BYTES struct bytes pipes = {0};
    bool has_session = (!find_members(&members) || has_unreaped_child()) && with_session;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        name_pipe(output->streams[stream].pipe, &pipes);
    *lingering = (struct lingering_processes){0};
    ARRAY_FOREACH(process, members.all) {
        bool stays = with_session && process->session == getpid();

        has_session |= stays;
        if (lingering->count < LINGERING_MAX &&
            (stays || holds_pipe(process->pid, bytes_text(&pipes)))) {
            lingering->list[lingering->count].pid = process->pid;
            memcpy(lingering->list[lingering->count++].name, process->name, sizeof(process->name));
        }
    }
    return has_session;
}

void current_job_name_leftovers(struct result *result)
{
    AUTO_PROCESSES struct process_table members = {0};
    AUTO_BYTES struct bytes text = {0};
    const size_t longest_end = sizeof(", 123456789012345 (pid 4194304) and 4194304 more");
    size_t named = 0;

    find_members(&members);
    for (; named < members.all.count && text.size + longest_end <= sizeof(result->leftovers);
         named++)
        bytes_format(&text, "%s%s (pid %d)", named ? ", " : "", members.all.items[named].name,
                     members.all.items[named].pid);
    if (named < members.all.count)
        bytes_format(&text, " and %zu more", members.all.count - named);
    snprintf(result->leftovers, sizeof(result->leftovers), "%s", bytes_text(&text));
}
