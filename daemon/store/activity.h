/* When the jobs of each block of ids were last submitted or ended, so that a search by time can
 * pass over the old ones. */
#pragma once

#include "store/state.h"

void activity_note(struct store *store, int64_t job, int64_t at_ms);
/* The nearest block, from that of `job` on, that may have a job active at this time or later. If
 * there is none, it lies past all ids. */
struct range activity_seek(struct store *store, int64_t job, int64_t since_at_ms, bool backwards);
