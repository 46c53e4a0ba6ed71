/* The variables that a job inherits from its submitter. They are most of a submission, so they go
 * straight into its text and never become JSON values. */
#pragma once

#include <jansson.h>

#include "common/bytes.h"

/* Marks the job's `env` as standing for them. */
void environment_inherit(json_t *job);
/* Appends the members of a call's parameters, with the variables in place of that mark. */
void environment_encode_call(const json_t *parameters, struct bytes *text);
