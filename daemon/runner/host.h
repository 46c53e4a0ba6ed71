/* The daemon's end of its runners: starts them, adopts those of an earlier daemon, and clears up
 * after those that die. */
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

/* What the runners of earlier daemons have to say. */
struct inquest {
    ARRAY(struct recovered_attempt) recovered;
    /* Every runner is accounted for, so an attempt without testimony never started. */
    bool complete;
    bool has_no_runners;
};

/* Makes this process a subreaper that reaps every child of its own. */
struct runner_host *runner_host_new(const struct runner_host_options *options,
                                    struct problem *problem);
struct runner_port runner_host_port(struct runner_host *host);

/* Once, before the loop runs. Blocks until every earlier runner has answered or is dead with no
 * process of its job left. The caller adopts the live runners that it knows, and frees the array.
 * Fails, with the inquest empty, if a runner speaks another protocol or cannot be asked. */
bool runner_host_inquire(struct runner_host *host, struct inquest *inquest,
                         struct problem *problem);
/* After the adoptions: ends the jobs of the other live runners, and blocks until they are gone. */
void runner_host_end_strays(struct runner_host *host);
/* Once what the inquest found is stored: removes the traces of the runners that were gone. */
void runner_host_close_inquest(struct runner_host *host);

/* Frees every runner that was not forgotten. Their processes carry on as after a crash. */
void runner_host_free(struct runner_host *host);
