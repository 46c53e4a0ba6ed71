/* The model's own search for jobs that wait for each other. */
#pragma once

#include "tests/model/model.h"

/* A job among 1 to `count` that leads to a cycle of unfinished jobs, or 0. */
int64_t find_cycle(const struct model_job *jobs, int64_t count);
/* Whether there would be one if the whole order were carried out now. */
bool order_makes_cycle(const struct order *order);
