/* Work that may block for good, each piece on a thread of its own that nobody waits for. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

struct background;

struct background_task {
    /* On the task's thread. It may outlive the daemon's parts, so it uses only the task. */
    void (*work)(struct background_task *task);
    /* Then on the loop, unless the background has been freed. */
    void (*done)(struct background_task *task);
    /* Last, on either. */
    void (*free)(struct background_task *task);

    struct background *background;
    STAILQ_ENTRY(background_task) link;
};

struct background *background_new(struct event_base *base);
void background_run(struct background *background, struct background_task *task);
void background_free(struct background *background);
