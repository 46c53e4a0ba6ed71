/* The three ordeals. Each runs a workload in the test's sandbox and judges it. */
#pragma once

#include "tests/torture/verdict.h"

struct ordeal {
    int blows, jobs_per_blow;
    const char *daemon;   /* the command, if it is not the usual one */
    const char *sabotage; /* a command for after each blow, to show that the verdict can be bad */
};

/* SIGKILL to the daemon at random moments, from its start-up on. */
struct verdict ordeal_kills(struct ordeal ordeal);
struct verdict ordeal_power_cuts(struct ordeal ordeal);
/* A run for each sync and write of the daemon, with a kill or an error there. With a `stride` above
 * 1, that many calls are passed over on average. */
struct verdict ordeal_each_call(int stride);
