#include "runner/program/family.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

/* Leaves only the job's processes in the table. False if some may be missing. */
static bool find_members(struct process_table *table)
{
    pid_t self = getpid();
    size_t count = 0;

    bool is_whole = process_table_read(table);
    ARRAY_FOREACH(process, table->all)
        process->is_chosen = process->parent == self || process->session == self;
    cgroup_choose_members(cgroup, table);
    process_table_choose_descendants(table);
    ARRAY_FOREACH(process, table->all)
        if (process->is_chosen && process->pid != self)
            table->all.items[count++] = *process;
    table->all.count = count;
    return is_whole;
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

/* A pass over /proc can miss both a process that forks and exits meanwhile, and its child. */
static bool has_unreaped_child(void)
{
    siginfo_t child = {0};

    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && child.si_pid;
}

/* A job's session is the one that its runner leads. */
bool family_find_holders(const struct output *output, bool with_session, struct holders *holders)
{
    AUTO_PROCESSES struct process_table members = {0};
    struct pipe_name pipes[STREAM_COUNT];
    bool has_session = (!find_members(&members) || has_unreaped_child()) && with_session;

    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        pipes[stream] = name_pipe(output->streams[stream].pipe);
    *holders = (struct holders){0};
    ARRAY_FOREACH(process, members.all) {
        bool stays = with_session && process->session == getpid();

        has_session |= stays;
        if (holders->count < HOLDERS_MAX && (stays || holds_pipe(process->pid, pipes))) {
            holders->list[holders->count].pid = process->pid;
            memcpy(holders->list[holders->count++].name, process->name, sizeof(process->name));
        }
    }
    return has_session;
}

void family_name_leftovers(struct result *result)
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
