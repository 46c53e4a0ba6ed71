/* From the Options of the interface to the list that model/options.h reads. */
#pragma once

#include "api/call.h"

enum options_use {
    OPTIONS_SHARED,
    OPTIONS_OF_ONE_JOB,
    OPTIONS_TO_EDIT,
};

/* Checks and appends them. `context`, for shared options only, takes those that it has a place for.
 */
bool job_options_encode(json_t *object, enum options_use use, struct bytes *list,
                        struct context *context, struct problem *problem);

/* Adds the group to `closed` unless its `allow` lets the caller submit to it. */
void job_options_note_closed(const struct call *call, const struct group_state *group,
                             struct ranges *closed);
