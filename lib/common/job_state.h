/* The states of a job, as users see them. */
#pragma once

#include <stdbool.h>

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_TIMED_OUT,
    JOB_CANCELLED,
    JOB_SKIPPED,
    JOB_INTERRUPTED,
    JOB_STATE_COUNT,
};

/* The codes of a command that could not be started, as in a shell. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

const char *job_state_name(enum job_state state);
/* Ignores letter case. */
bool job_state_parse(const char *name, enum job_state *state);

static inline bool job_state_is_final(enum job_state state)
{
    return state >= JOB_SUCCEEDED;
}
