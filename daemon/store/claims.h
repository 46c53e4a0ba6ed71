/* The planner's candidates, and marking those that it takes "may have started". */
#pragma once

#include "store/state.h"

/* Runs the planner on the round's plan. */
void claims_grant(struct store *store);
/* Reads which jobs are claimed. After the accounts. */
void claims_recall(struct store *store);
/* Adds every claim that has no result yet. */
void claims_load(struct store *store, struct round *snapshot);
