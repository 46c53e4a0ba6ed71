#include "common/job_state.h"

#include <strings.h>

static const char *const names[JOB_STATE_COUNT] = {
    [JOB_QUEUED] = "queued",   [JOB_RUNNING] = "running",         [JOB_SUCCEEDED] = "succeeded",
    [JOB_FAILED] = "failed",   [JOB_TIMED_OUT] = "timed-out",     [JOB_CANCELLED] = "cancelled",
    [JOB_SKIPPED] = "skipped", [JOB_INTERRUPTED] = "interrupted",
};

const char *job_state_name(enum job_state state)
{
    return names[state];
}

bool job_state_parse(const char *name, enum job_state *state)
{
    for (*state = 0; *state < JOB_STATE_COUNT; ++*state)
        if (strcasecmp(names[*state], name) == 0)
            return true;
    return false;
}
