/* A submission in which the command is a template, and each item of the inputs makes a job. */
#pragma once

#include "common/ranges.h"
#include "ctl/cli/invocation.h"
#include "ctl/submit/upload.h"

/* As submission_send, for an upload that has no entries yet. */
json_t *sweep_send(struct invocation *invocation, struct upload upload, struct ranges *awaited);
