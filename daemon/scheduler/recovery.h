/* Picking up where the last daemon stopped. */
#pragma once

#include "scheduler/scheduler.h"

struct past {
    struct snapshot *snapshot;
    const struct recovered_attempt *recovered; /* of the earlier daemons' runners */
    size_t recovered_count;
    bool complete;       /* an attempt that is not listed never started */
    bool has_no_runners; /* not even one that started nothing */
};

/* Restores the groups and their shutdowns, and settles every claim of the snapshot: it is adopted,
 * has its true result, goes back to the queue or, if nobody can tell, is interrupted. */
void recovery_restore(struct scheduler *scheduler, const struct past *past);
