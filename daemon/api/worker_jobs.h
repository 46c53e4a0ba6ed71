/* What a submitted job must be like to go to a worker, or to have an item. */
#pragma once

#include "common/job_options.h"

#define WORKER_TAKES_NO_INPUT "a worker's input is its items, so its jobs take no other"

/* For a job whose item, if it has one, fills no template. */
bool worker_jobs_check(const struct options *options, struct problem *problem);
/* For any job. */
bool worker_jobs_check_input(const struct options *options, struct problem *problem);
