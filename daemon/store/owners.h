/* The users who have jobs in the store. */
#pragma once

#include "store/store.h"

/* Before the first round. */
void owners_list(struct store *store, struct ranges *uids);
