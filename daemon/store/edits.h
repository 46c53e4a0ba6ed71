/* Changing the options of queued jobs. */
#pragma once

#include "store/state.h"

/* Checks some more of the new dependencies. True once all are good. */
bool edits_check(struct store *store, struct amendment *amendment);
/* Checks some more that the new group takes all of the jobs, as a part of them could form a cycle
 * there. True once it does. */
bool edits_reserve_room(struct store *store, struct amendment *amendment);
/* Returns whether the job was changed; sets the request's problem if it cannot be. */
bool edits_apply(struct store *store, struct amendment *amendment, struct job *job);
