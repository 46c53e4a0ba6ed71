#pragma once

#include <stdbool.h>

#include <execgroup/promise.h>

typedef void eg_task(void *argument);

/* A kind of child. Further operations (execute, schedule, ...) are optional. */
struct eg_executor_ops {
    /* Whether it could begin a task at once. */
    bool (*is_idle)(struct eg_executor *executor);
    /* Refuse new work, finish the rest, then complete `termination`, possibly before returning. */
    void (*shutdown)(struct eg_executor *executor);
    /* Called once, after `termination` has completed. Releases it. */
    void (*destroy)(struct eg_executor *executor);
};

/* Embedded in each kind of child. */
struct eg_executor {
    const struct eg_executor_ops *ops;
    struct eg_promise *termination;
};

struct eg_thread_executor_options {
    const char *name;
};

int eg_thread_executor_new(const struct eg_thread_executor_options *options,
                           struct eg_executor **executor);
int eg_executor_execute(struct eg_executor *executor, eg_task *task, void *argument);
/* Shuts down, awaits termination and destroys. */
void eg_executor_free(struct eg_executor *executor);
