/* Long work that the store has yet to do: stored, so it survives a crash, and done a slice in each
 * round. */
#pragma once

#include "store/state.h"

/* Makes a delay last as long as was asked, whatever is done to the clock meanwhile. It comes before
 * anything that sets a delay by the new time. */
void deferred_work_follow_clock(struct store *store);

/* Also tells the round whether any is left, and when more falls due. */
void deferred_work_do(struct store *store);
