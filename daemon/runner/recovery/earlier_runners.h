/* Learns at start-up what the runners of earlier daemons did: the live ones send their journals,
 * and the others left theirs on disk. */
#pragma once

#include "runner/client/host.h"

struct recovery_report {
    ARRAY(struct recovered_attempt) attempts;
    bool complete; /* every runner is accounted for, so an attempt not listed never started */
    bool has_no_runners;
};

void recovery_report_free(struct recovery_report *report);

/* Once, before the loop runs. Blocks until every earlier runner has answered or is dead with no
 * process of its job left. The caller adopts the live runners that it knows, and frees the report.
 * Fails, with the report empty, if a runner speaks another protocol or cannot be asked. */
bool earlier_runners_examine(struct runner_host *host, struct recovery_report *report,
                             struct problem *problem);
/* After the adoptions: ends the jobs of the other live runners, and blocks until they are gone. */
void earlier_runners_end_unknown_jobs(struct runner_host *host);
/* Once the report is stored: removes the files of the runners that were not adopted. */
void earlier_runners_forget(struct runner_host *host);
