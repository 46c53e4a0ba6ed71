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
/* Text that is the same for the same bytes, for the caller to own: of the `stdin` of a new job,
 * gathered or not, and of a part of an open file. The first exits if it cannot be read. */
json_t *stored_input_digest(json_t *job);
json_t *stored_input_digest_part(int file, int64_t offset, int64_t size);
/* Refuses `--stdin -` from now on. */
void stored_input_reserve_standard(void);
/* Ends the gathering. -1 if there was nothing. */
int stored_input_seal(void);
