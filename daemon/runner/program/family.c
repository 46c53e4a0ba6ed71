#include "runner/program/family.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runner/cgroup.h"
#include "runner/protocol.h"

static int cgroup = -1, cpu_file = -1;
static int64_t counted_cpu_us;
static ARRAY(struct process_entry) warned;

bool family_prepare(void)
{
    if (fcntl(RUNNER_FD_CGROUP, F_GETFD) >= 0 && cgroup_join(RUNNER_FD_CGROUP)) {
        cgroup = RUNNER_FD_CGROUP;
        cpu_file = cgroup_open_cpu(cgroup);
        family_take_cpu_us();
    }
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

/* Leaves only the job's processes in the table. */
static void find_members(struct process_table *table)
{
    pid_t self = getpid();
    size_t count = 0;

    process_table_read(table);
    ARRAY_FOREACH(process, table->all)
        process->is_chosen = process->parent == self;
    cgroup_choose_members(cgroup, table);
    process_table_choose_descendants(table);
    ARRAY_FOREACH(process, table->all)
        if (process->is_chosen && process->pid != self)
            table->all.items[count++] = *process;
    table->all.count = count;
}

static void warn(const struct process_entry *process)
{
    AUTO_CLOSE int pidfd = process_open(process);

    pidfd_signal(pidfd, SIGTERM);
    pidfd_signal(pidfd, SIGCONT);
    *ARRAY_ADD(warned) = *process;
}

static bool was_warned(const struct process_entry *process)
{
    ARRAY_FOREACH(known, warned)
        if (known->pid == process->pid && known->start_ticks == process->start_ticks)
            return true;
    return false;
}

void family_warn(void)
{
    AUTO_PROCESSES struct process_table members = {0};

    warned.count = 0;
    find_members(&members);
    ARRAY_FOREACH(process, members.all)
        warn(process);
}

void family_warn_orphans(void)
{
    AUTO_PROCESSES struct process_table members = {0};

    find_members(&members);
    ARRAY_FOREACH(process, members.all)
        if (process->parent == getpid() && !was_warned(process))
            warn(process);
}

void family_kill(void)
{
    AUTO_PROCESSES struct process_table members = {0};

    find_members(&members);
    ARRAY_FOREACH(process, members.all)
        process_send_signal(process, SIGKILL);
}

/* What a descriptor of the pipe links to in /proc; "" for none. */
struct pipe_name {
    char text[32];
};

static struct pipe_name name_pipe(int pipe)
{
    struct pipe_name name = {""};
    struct stat status;

    if (fstat(pipe, &status) == 0)
        snprintf(name.text, sizeof(name.text), "pipe:[%ju]", (uintmax_t)status.st_ino);
    return name;
}

/* By the links' text: following them would touch, as root, files that a user chose. */
static bool holds_pipe(pid_t pid, const struct pipe_name pipes[STREAM_COUNT])
{
    AUTO_FREE char *path = xformat("/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    bool holds = false;

    if (!folder)
        return false;
    for (const struct dirent *entry; !holds && (entry = readdir(folder));) {
        struct pipe_name link = {""};

        if (readlinkat(dirfd(folder), entry->d_name, link.text, sizeof(link.text) - 1) > 0)
            for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
                holds |= strcmp(link.text, pipes[stream].text) == 0;
    }
    closedir(folder);
    return holds;
}

void family_find_holders(const struct output *output, struct holders *holders)
{
    AUTO_PROCESSES struct process_table members = {0};
    struct pipe_name pipes[STREAM_COUNT];

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        pipes[stream] = name_pipe(output->streams[stream].pipe);
    *holders = (struct holders){0};
    find_members(&members);
    ARRAY_FOREACH(process, members.all)
        if (holders->count < HOLDERS_MAX && holds_pipe(process->pid, pipes)) {
            holders->list[holders->count].pid = process->pid;
            memcpy(holders->list[holders->count++].name, process->name, sizeof(process->name));
        }
}

int64_t usage_cpu_us(const struct rusage *usage)
{
    return ((int64_t)usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 +
           usage->ru_utime.tv_usec + usage->ru_stime.tv_usec;
}

int64_t family_take_cpu_us(void)
{
    int64_t total_us = cgroup_cpu_us(cpu_file), before_us = counted_cpu_us;
    struct rusage own;

    if (total_us < 0 || getrusage(RUSAGE_SELF, &own) < 0)
        return 0;
    counted_cpu_us = total_us - usage_cpu_us(&own);
    return counted_cpu_us - before_us;
}
