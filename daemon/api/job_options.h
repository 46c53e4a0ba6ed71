/* Checks a job's options in JSON, and encodes them as the list that model/options.h reads. */
#pragma once

#include "api/call.h"

enum options_use {
    OPTIONS_SHARED,
    OPTIONS_OF_ONE_JOB,
    OPTIONS_TO_EDIT,
};

/* Appends them to `list`. Shared options that have a place in `context` go there instead. */
bool job_options_encode(json_t *object, enum options_use use, struct bytes *list,
                        struct context *context, struct problem *problem);

/* The same for the shared options of the caller's jobs, with the defaults and their identity. */
bool job_options_encode_shared(const struct call *call, json_t *object, struct bytes *list,
                               struct context *context, struct problem *problem);

/* Adds the group to `closed` unless its `allow` lets the caller submit to it. */
void job_options_note_closed(const struct call *call, const struct group_state *group,
                             struct ranges *closed);
