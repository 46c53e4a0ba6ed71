#include "runner/job_processes.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"

static void choose_cgroup_members(int cgroup, struct process_table *table)
{
    AUTO_BYTES struct bytes pids = {0};

    file_read_all(cgroup, "cgroup.procs", &pids);
    for (char *rest = pids.data, *line; (line = strsep(&rest, "\n"));) {
        struct process_entry *member = process_table_find(table, (pid_t)strtol(line, NULL, 10));

        if (member)
            member->is_chosen = true;
    }
}

/* A "parent" younger than its child took over the pid while the table was read. */
static bool has_chosen_parent(const struct process_table *table,
                              const struct process_entry *process)
{
    const struct process_entry *parent = process_table_find(table, process->parent);

    return parent && parent->is_chosen && parent->start_ticks <= process->start_ticks;
}

static void choose_descendants(struct process_table *table)
{
    for (bool grew = true; grew;) {
        grew = false;
        ARRAY_FOREACH(process, table->all)
            if (!process->is_chosen && has_chosen_parent(table, process))
                process->is_chosen = grew = true;
    }
}

bool job_processes_find(struct process_table *found, int cgroup, process_test *is_of_job,
                        const void *context)
{
    bool is_whole = process_table_read(found);
    size_t count = 0;

    ARRAY_FOREACH(process, found->all)
        process->is_chosen = is_of_job(process, found, context);
    choose_cgroup_members(cgroup, found);
    choose_descendants(found);
    ARRAY_FOREACH(process, found->all)
        if (process->is_chosen && process->pid != getpid())
            found->all.items[count++] = *process;
    found->all.count = count;
    return is_whole;
}
