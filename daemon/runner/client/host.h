/* The owner of all of a daemon's runners, and the port through which the scheduler uses them. */
#pragma once

#include <event2/event.h>
#include <sys/resource.h>

#include "common/memory.h"
#include "common/problem.h"
#include "model/launch.h"

struct runner_host;

struct runner_host_options {
    struct event_base *base;
    int state_folder;        /* borrowed; the caller holds its lock */
    struct rlimit job_files; /* RLIMIT_NOFILE as it was before the daemon raised its own */
};

/* Gives the runner program's path, for the caller to free, or NULL. */
char *runner_find_program(struct problem *problem);

/* Makes this process a subreaper that reaps every child of its own. */
struct runner_host *runner_host_new(const struct runner_host_options *options,
                                    struct problem *problem);
struct runner_port runner_host_port(struct runner_host *host);

/* Frees every runner that was not forgotten. Their processes carry on as after a crash. */
void runner_host_free(struct runner_host *host);
