/* One attempt, or a worker, from its spawn until no process of it is left. */
#pragma once

#include <sys/types.h>

#include "runner/program/job_memory.h"
#include "runner/program/output.h"

enum attempt_phase {
    PHASE_NONE,
    PHASE_RUNNING,
    PHASE_LINGERING,   /* the main process has exited, but others hold the output or the session */
    PHASE_TERMINATING, /* TERM has gone out */
    PHASE_KILLING,
    PHASE_OVER, /* the result is complete */
};

/* Times are of the steady clock, or NEVER. */
struct attempt {
    enum attempt_phase phase;
    struct result *result;
    struct output output;
    pid_t main; /* 0 once reaped */
    bool has_processes;
    bool takes_input, has_terminal;
    bool awaits_session; /* until a look finds it empty, after which none can enter it */
    int64_t cpu_us;
    struct memory_watch memory;
    int64_t kill_grace_ms;
    int64_t deadline_ms; /* the time limit, then the end of the grace */
    int64_t look_at_ms;  /* of the next look at /proc, for what no event announces */
    int64_t look_pause_ms;
    int64_t began_at_ms, timeout_ms;
    int64_t suspended_at_ms; /* NEVER unless it is suspended */
    int64_t suspended_ms;    /* before that */
    int64_t status_due_ms;   /* when to tell the daemon its status; for the caller to reset */
    struct lingering_processes lingering;
    bool has_new_lingering; /* for the caller to clear */
};

/* `answers` is a worker's descriptor 3, or -1. */
void attempt_start(struct attempt *attempt, const struct launch *launch, struct result *result,
                   int answers);
/* For processes that serve one job after another: starts the clocks and measures anew. */
void attempt_renew(struct attempt *attempt, const struct launch *launch);
/* Between two such jobs: continues the processes, and stops the clocks and measures. */
void attempt_rest(struct attempt *attempt, int64_t kill_grace_ms);
void attempt_stop(struct attempt *attempt, enum stop_cause cause);
/* The same, with no cause in the result. */
void attempt_end(struct attempt *attempt);
enum steering_outcome attempt_steer(struct attempt *attempt, struct steering steering);
struct attempt_status attempt_status(const struct attempt *attempt);

/* After SIGCHLD. */
void attempt_reap(struct attempt *attempt);
/* After every wake-up. */
void attempt_advance(struct attempt *attempt);
/* When attempt_advance is due without an event. */
int64_t attempt_due_ms(const struct attempt *attempt);
