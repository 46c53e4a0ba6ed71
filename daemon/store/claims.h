/* Marking jobs "may have started", in the order in which they are to run. */
#pragma once

#include "store/state.h"

/* Meets the round's demands as far as there are ready jobs. */
void claims_grant(struct store *store);
/* Whether anything could be claimed by a child that asked. */
bool claims_are_wanted(const struct store *store);
/* Adds every claim that has no result yet. */
void claims_load(struct store *store, struct round *snapshot);
