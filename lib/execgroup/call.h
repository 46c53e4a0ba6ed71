/* Calls with a promise: at once, after a delay or again and again, on any kind of executor. */
#pragma once

#include <limits.h>

#include <execgroup/executor.h>

/* The result of a run that another will follow: its promise stays pending. */
#define EG_CALL_GOES_ON INT_MIN

enum eg_repetition {
    EG_ONCE,
    EG_FIXED_RATE,
    EG_FIXED_DELAY,
};

struct eg_call_request {
    eg_call *call;
    void *argument;
    int64_t delay;
    enum eg_repetition repetition;
    int64_t period;
    /* The executor whose tasks cannot await the promise, or NULL. */
    struct eg_executor *owner;
    /* Its executor is a group, which finds another child if the one that holds the call ends. */
    bool outlives_child;
};

int eg_call_start(struct eg_executor *executor, const struct eg_call_request *request,
                  struct eg_promise **promise);
/* For an executor that ends with this call still waiting: whether it is now held elsewhere. */
bool eg_call_move(const struct eg_submission *submission, int64_t delay);
/* The `schedule` operation, with the checks that every kind needs. */
int eg_call_schedule(struct eg_executor *executor, int64_t delay,
                     const struct eg_submission *submission);
