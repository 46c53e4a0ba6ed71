/* The terminal of `run --tty`. execctl makes it, hands the job one end and relays the other on a
 * thread, so the daemon takes no part in it. There is one at most, and it lasts until the exit. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Gives the job's end, and adds to an Input what describes it. */
int job_terminal_open(json_t *input);
/* Whether a job has it now as its controlling terminal. */
bool job_terminal_is_taken(void);
/* Gives the user's terminal its modes back for good, as the exit does. Safe in a signal handler,
 * and without a terminal. */
void job_terminal_restore(void);
