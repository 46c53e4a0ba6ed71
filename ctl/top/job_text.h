/* What a row of the dashboard says about its job, and whether the filter takes it. */
#pragma once

#include <jansson.h>

#include "common/bytes.h"

/* Appends the command of a Job or a Child, escaped. */
void job_text_command(const json_t *job, struct bytes *output);
/* Whether each word of the filter is the Job's id, or is in its state, name, label or
 * command, in either case. */
bool job_text_matches(const json_t *job, const char *filter);
