/* A runner's job from its start message to its result, whether it gets processes of its own or a
 * worker's. It waits first if a worker must go, or has just failed. */
#pragma once

#include "runner/program/worker.h"

enum task_phase {
    TASK_NONE,
    TASK_WAITING,
    TASK_UNDER_WAY,
    TASK_OVER, /* the result is complete; for the caller to reset */
};

enum {
    TASK_POLL_OUTPUT = WORKER_POLL_COUNT,
    TASK_POLL_COUNT = TASK_POLL_OUTPUT + STREAM_COUNT,
};

/* Zeroed is idle. */
struct task {
    enum task_phase phase;
    struct result *result;
    struct ticket ticket;
    struct attempt attempt; /* the job's processes, or the worker's */
    struct worker worker;
    struct kept_start start;       /* unless it is a plain job that did not wait */
    struct attempt_status waiting; /* its status while it waits */
};

/* Whether the launch would not have to wait for a worker to go. */
bool task_can_follow(const struct task *task, const struct launch *launch);
/* `frame` is the launch's. */
void task_start(struct task *task, const struct frame *frame, const struct launch *launch,
                struct result *result);
void task_stop(struct task *task, enum stop_cause cause);
enum steering_outcome task_steer(struct task *task, struct steering steering);
/* The attempt's `status_due_ms` says when this has changed. */
struct attempt_status task_status(struct task *task);

/* Says what to poll, and gives for how long. */
int task_poll(const struct task *task, struct pollfd watched[TASK_POLL_COUNT]);
/* After every poll, first of all. */
void task_pump(struct task *task, const struct pollfd watched[TASK_POLL_COUNT]);
/* After every poll, once signals and messages have been acted on. */
void task_advance(struct task *task);
