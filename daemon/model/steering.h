/* Orders to a running attempt, and what its runner says of it. Runners outlive the daemon, so the
 * numbers are only added to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum steering_kind {
    STEER_NONE,
    STEER_SUSPEND,
    STEER_CONTINUE,
    STEER_SIGNAL,
    STEER_REQUEUE,
    STEER_TIME_LIMIT,
};

struct steering {
    int32_t kind;  /* enum steering_kind */
    int64_t value; /* the signal, or the time limit in milliseconds with 0 for none */
};

enum steering_outcome {
    STEERED,
    STEERING_NEEDLESS, /* it is as asked already */
    STEERING_TOO_LATE, /* it has ended, or is being ended */
    STEERING_UNKNOWN_ORDER,
    STEERING_NO_MAIN_PROCESS,
    STEERING_IS_SUSPENDED,
    STEERING_NOT_PERMITTED,
    STEERING_SHUTTING_DOWN,
    STEERING_UNANSWERED,
    STEERING_OUTCOMES,
};

/* The runner alone keeps this, and tells each new daemon. */
struct attempt_status {
    int32_t pid; /* of the main process; 0 once that has exited, or if the runner has not said */
    bool is_suspended;
    bool has_unread_item; /* its worker has yet to read it */
    int64_t suspended_ms; /* in suspensions that are over */
    int64_t timeout_ms;   /* 0: none */
};
