#include "ctl/view/tally.h"

#include "common/job_state.h"
#include "ctl/client/field.h"

struct tally tally_of(const json_t *counts)
{
    struct tally tally = {.queued = field_number(counts, "queued"),
                          .running = field_number(counts, "running"),
                          .succeeded = field_number(counts, "succeeded")};

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        tally.total += field_number(counts, job_state_name(state));
    tally.finished = tally.total - tally.queued - tally.running;
    tally.unsuccessful = tally.finished - tally.succeeded;
    return tally;
}

int64_t tally_busy(const json_t *group)
{
    int64_t busy = 0;

    ELEMENTS_FOREACH(child, json_object_get(group, "children"))
        busy += field_flag(child, "busy");
    return busy;
}
