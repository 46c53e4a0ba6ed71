/* Rows of the usage table. */
#pragma once

#include "store/state.h"

void usage_rows_load(struct store *store, struct round *snapshot);
/* Writes the round's. */
void usage_rows_save(struct store *store);
