/* The daemon as a process: what it inherits, going into the background, and re-executing. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "arguments.h"
#include "common/problem.h"

/* The descriptors that a daemon keeps open when it re-executes. -1 for each that it lacks. */
struct kept_descriptors {
    int state, listener, lasting_listener;
};

struct process {
    char *program;           /* its path at start-up */
    struct rlimit job_files; /* the limit that it was started with */
    sigset_t signals;        /* blocked, to be read from a signalfd */
    int parent;              /* waits to hear how the start went, or -1 */
    bool is_detached;
    struct kept_descriptors kept; /* from the daemon that this one replaces */
};

/* Before any thread or file: sets umask, signals and limits, and closes stray descriptors. */
void process_prepare(struct process *process);
/* Returns in the new process. The old one exits with the status of that one's start. */
bool process_daemonize(struct process *process, struct problem *problem);
void process_report_ready(struct process *process);

struct command_line {
    char *words[9];
};

/* Of the program on disk, with this daemon's paths and an `option` or NULL. It borrows them. */
struct command_line process_command_line(char *program, const struct arguments *arguments,
                                         char *option);
/* Returns only if it fails. */
void process_replace(const struct process *process, const struct arguments *arguments,
                     struct kept_descriptors kept);
