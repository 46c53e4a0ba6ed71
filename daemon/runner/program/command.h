/* Makes a job's main process. */
#pragma once

#include <sys/types.h>

#include "model/launch.h"

/* Once, before the others. */
bool command_prepare(void);

/* The pid, or -1 with errno. A process that cannot become the command exits with 126 or 127.
 * `answers` is a worker's descriptor 3, or -1. */
pid_t command_spawn(const struct launch *launch, const int outputs[STREAM_COUNT], int answers);

/* After that exit: sets `failed_step` and `launch_error`, unless the code was the command's own.
 * After any exit of a job that takes input: sets `lacked_input`. */
void command_explain(pid_t pid, struct result *result);
