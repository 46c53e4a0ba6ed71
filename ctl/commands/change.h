/* The commands that change selected jobs. */
#pragma once

#include "common/job_state.h"
#include "ctl/cli/selector.h"

#define OWN_JOBS_HELP JOBS_HELP "\nFilters and last reach only your own jobs."

struct change {
    const char *method;
    const char *done;   /* "cancelled" */
    const char *others; /* why matches were passed over */
    /* For one job that was passed over, what to say after its state; else `if_ended`, if it has. */
    const char *if_state[JOB_STATE_COUNT], *if_ended;
    bool repeatable;
};

/* Makes the call with the invocation's selector, and says how many jobs it changed. */
int change_apply(struct invocation *invocation, const struct change *change);
/* The same with the command's own change, for jobs that the command line must select. */
int change_named_jobs(struct invocation *invocation);
