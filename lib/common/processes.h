/* Finding processes in /proc, and signalling them without hitting a later owner of the pid. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/memory.h"

struct process_entry {
    pid_t pid, parent, session;
    uint64_t start_ticks; /* since boot; with the pid it names one process */
    int64_t cpu_ticks;    /* with those of the children that it has waited for */
    int64_t resident_pages;
    char name[16];
    bool is_stopped; /* by a signal */
    bool is_chosen;
};

/* The live processes at about one moment, by rising pid. */
struct process_table {
    ARRAY(struct process_entry) all;
};

#define AUTO_PROCESSES __attribute__((cleanup(process_table_free)))

/* Fails with ESRCH if it has exited, reaped or not. */
bool process_read(pid_t pid, struct process_entry *process);
/* A pidfd, or -1 with ESRCH if that very process has exited. */
int process_open(const struct process_entry *process);
bool pidfd_signal(int pidfd, int signal);
bool process_send_signal(const struct process_entry *process, int signal);
bool process_has_variable(const struct process_entry *process, const char *name);

/* False if processes may be missing from it. */
bool process_table_read(struct process_table *table);
void process_table_free(struct process_table *table);
struct process_entry *process_table_find(const struct process_table *table, pid_t pid);
