/* What a launch makes a worker's process, and which launches may share one. */
#pragma once

#include "runner/program/attempt.h"

/* Compares everything that the process would be started with, and trusts no hash. */
bool worker_process_is_same(const struct launch *one, const struct launch *other);

/* As attempt_start. The process gets `input` and `answers`. */
void worker_process_start(struct attempt *attempt, const struct launch *launch,
                          struct result *result, int input, int answers);
