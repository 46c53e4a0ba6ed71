/* Schedules in the simulation. Each call returns once it is answered. */
#pragma once

#include "tests/support/simulation.h"

struct schedule_call {
    const char *name;
    uint32_t uid;
    const char *cron, *zone;
    int64_t every_ms, jitter_ms, keep;
    bool queues, skips_missed;
    const char *options; /* name=value words */
};

/* What they give lasts until the next of them. */
const struct schedule_request *simulation_add_schedule(struct schedule_call call);
const struct schedule_request *simulation_ask_schedule(enum request_kind kind, uint32_t uid,
                                                       const char *name);
const struct schedule *simulation_show_schedule(uint32_t uid, const char *name);
