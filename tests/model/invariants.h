/* What must hold when a job starts, enters a queue or is pruned, when a drain ends, and at rest. */
#pragma once

#include "tests/model/model.h"

/* Of the attempts and hooks that have started since the last call. */
void check_starts(void);
/* `queued` is how many jobs the group has queued with it. */
void check_entry(int64_t id, int64_t queued);
void check_pruned(int64_t id);
void check_drained(int group);
/* No round is wanted, and no timer is near. */
void check_rest(void);
/* Nothing is held, paused or shut down, and nothing runs. */
void check_end(void);
