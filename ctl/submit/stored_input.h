/* The files that --stdin names. One run of execctl gathers them, each once and end to end, in one
 * sealed file in memory, which goes to the daemon with the submission. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"

/* Reads the file that a job's `stdin` names, if it names one, and puts its place there instead. */
bool stored_input_gather(json_t *job, struct problem *problem);
/* The same, but exits with the mistake. */
void stored_input_demand(json_t *job);
/* As the first, for a part of an open file. */
bool stored_input_gather_part(json_t *job, int file, int64_t offset, int64_t size,
                              struct problem *problem);
/* Refuses `--stdin -` from now on. */
void stored_input_reserve_standard(void);
/* Ends the gathering. -1 if there was nothing. */
int stored_input_seal(void);
