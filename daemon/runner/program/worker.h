/* A worker: a command that is started once, and given the item of one job after another. Its
 * processes are those of an attempt that lasts for as long as it does. */
#pragma once

#include "runner/program/attempt.h"
#include "runner/program/kept_start.h"
#include "runner/program/worker_pipes.h"
#include "runner/program/worker_usage.h"

enum item_outcome {
    ITEM_PENDING,  /* or there is none */
    ITEM_ENDED,    /* its result is complete */
    ITEM_RETURNED, /* the worker had none of it, and serves no more */
};

/* Zeroed is none. Times are of the steady clock, or NEVER. */
struct worker {
    bool lives; /* until no process of it is left */
    struct attempt *attempt;
    struct result life; /* the attempt's */
    struct kept_start start;
    struct worker_pipes pipes;
    struct worker_usage usage;
    bool watches_output; /* else its output must be drained at every answer */
    bool has_served;
    bool is_ending;
    int64_t kill_grace_ms, end_at_ms;
    enum worker_fault fault; /* that it is ended for */

    struct result *result; /* of its item; NULL without one */
    int64_t verdict_at_ms; /* when the answers so far are taken to be all */
    bool has_stray_answer; /* it has the item, and its first answer was not for that */

    int failures; /* of workers like it, in a row, before any answer */
    int64_t restart_at_ms;
};

/* Whether it lives, and may be given the launch's item. */
bool worker_serves(const struct worker *worker, const struct launch *launch);
/* With none alive: the time before which none should be started for the launch. */
int64_t worker_start_time(const struct worker *worker, const struct launch *launch);

/* Starts one, and gives it the launch's item. `frame` is the launch's. */
enum item_outcome worker_start(struct worker *worker, struct attempt *attempt,
                               const struct frame *frame, const struct launch *launch,
                               struct result *result);
void worker_give(struct worker *worker, const struct launch *launch, struct result *result);
/* Whether its item is answered, so that no order can reach that any more. */
bool worker_has_answered(const struct worker *worker);
/* For one without an item: ends its input now, and its processes after the grace, or after
 * `longest_ms` if that is less. */
void worker_end(struct worker *worker, int64_t longest_ms);

void worker_poll(const struct worker *worker, struct pollfd watched[WORKER_POLL_COUNT]);
/* After every wake-up, in place of attempt_advance. */
enum item_outcome worker_advance(struct worker *worker, bool has_events);
int64_t worker_due_ms(const struct worker *worker);
