#include "common/processes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_SESSION = 6,
    STAT_FIRST_TIME = 14,
    STAT_LAST_TIME = 17,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_RESIDENT = 24,
};

static bool read_about(pid_t pid, const char *file, struct bytes *contents)
{
    char path[48];

    snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
    return file_read_all(AT_FDCWD, path, contents);
}

/* The name may hold any byte, so it reaches to the last parenthesis. */
static bool parse_live(const char *line, struct process_entry *process)
{
    const char *name = strchr(line, '('), *name_end = strrchr(line, ')');
    uint64_t fields[STAT_RESIDENT + 1];

    if (!name || !name_end || strlen(name_end) < strlen(") S "))
        return false;
    char state = name_end[2], *rest = (char *)name_end + 3;
    for (size_t field = STAT_PARENT; field <= STAT_RESIDENT; field++)
        fields[field] = strtoull(rest, &rest, 10);
    process->is_stopped = state == 'T';
    process->parent = (pid_t)fields[STAT_PARENT];
    process->session = (pid_t)fields[STAT_SESSION];
    process->start_ticks = fields[STAT_START];
    process->resident_pages = (int64_t)fields[STAT_RESIDENT];
    for (size_t field = STAT_FIRST_TIME; field <= STAT_LAST_TIME; field++)
        process->cpu_ticks += (int64_t)fields[field];
    snprintf(process->name, sizeof(process->name), "%.*s", (int)(name_end - name - 1), name + 1);
    /* A process whose first thread has exited shows as a zombie while the others run. */
    return (state != 'Z' && state != 'X') || fields[STAT_THREADS] > 1;
}

bool process_read(pid_t pid, struct process_entry *process)
{
    AUTO_BYTES struct bytes line = {0};

    *process = (struct process_entry){.pid = pid};
    if (!read_about(pid, "stat", &line) && errno != ENOENT)
        return false;
    if (parse_live(bytes_text(&line), process))
        return true;
    errno = ESRCH;
    return false;
}

int process_open(const struct process_entry *process)
{
    int pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    struct process_entry now;

    /* Looking after the pidfd was made proves whose it is. */
    if (process_read(process->pid, &now)) {
        if (now.start_ticks == process->start_ticks)
            return pidfd;
        errno = ESRCH;
    }
    cleanup_close(&pidfd);
    return -1;
}

bool pidfd_signal(int pidfd, int signal)
{
    return syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0) == 0;
}

bool process_send_signal(const struct process_entry *process, int signal)
{
    AUTO_CLOSE int pidfd = process_open(process);

    return pidfd >= 0 && pidfd_signal(pidfd, signal);
}

bool process_has_variable(const struct process_entry *process, const char *name)
{
    AUTO_BYTES struct bytes environment = {0};
    size_t length = strlen(name);

    read_about(process->pid, "environ", &environment);
    STRINGS_FOREACH(entry, &environment)
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return true;
    return false;
}

static int compare_pids(const void *first, const void *second)
{
    return ((const struct process_entry *)first)->pid - ((const struct process_entry *)second)->pid;
}

/* The kernel lists /proc by rising pid. */
bool process_table_read(struct process_table *table)
{
    AUTO_BYTES struct bytes names = {0};
    bool is_whole = folder_list(AT_FDCWD, "/proc", &names);

    STRINGS_FOREACH(name, &names) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        struct process_entry process;

        if (pid <= 0)
            continue;
        if (process_read(pid, &process))
            *ARRAY_ADD(table->all) = process;
        else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
            is_whole = false;
    }
    return is_whole;
}

void process_table_free(struct process_table *table)
{
    free(table->all.items);
}

struct process_entry *process_table_find(const struct process_table *table, pid_t pid)
{
    struct process_entry key = {.pid = pid};

    if (table->all.count == 0)
        return NULL;
    return bsearch(&key, table->all.items, table->all.count, sizeof(key), compare_pids);
}
