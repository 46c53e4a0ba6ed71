/* Runs a program in order to read what it prints. */
#pragma once

#include "common/bytes.h"

/* Blocks until it exits, or kills it after `patience_ms`. Gives 0, ETIMEDOUT, or the errno of why
 * it could not be run. With 0 it sets the wait status, and adds the first few kB of stdout and
 * stderr to `text`, less the last newline. */
int subprocess_run(char *const words[], int patience_ms, int *status, struct bytes *text);
