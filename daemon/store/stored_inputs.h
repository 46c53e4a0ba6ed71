/* Deletes the files of stored input that no context names. */
#pragma once

#include "store/state.h"

/* After a round: those of the contexts that it has deleted, if it was stored. */
void stored_inputs_delete_unused(struct store *store);
/* At start-up: those that a crash left behind. */
void stored_inputs_delete_strays(struct store *store);
