/* Runs a program in order to read what it prints. */
#pragma once

#include <sys/types.h>

#include "common/bytes.h"

/* Blocks until it exits, or kills it after `patience_ms`. Gives 0, ETIMEDOUT, or the errno of why
 * it could not be run. With 0 it sets the wait status, and reads its output into `text`. */
int subprocess_run(char *const words[], int patience_ms, int *status, struct bytes *text);

/* The same in steps, for a caller that does the waiting. It leads a process group, and `output` is
 * a pipe from its stdout and stderr, for the caller to close. Gives 0 or an errno. */
int subprocess_start(char *const words[], pid_t *pid, int *output);
/* Adds the first 16 kB that it has written, less the last newline. */
void subprocess_read(int output, struct bytes *text);
