/* Refusing an edit or a retry that would leave jobs waiting for each other. */
#pragma once

#include "store/state.h"

/* Checks some more. True once the jobs may be changed. */
bool cycles_check(struct store *store, struct amendment *amendment);
/* Whether the check has covered a change to this job. */
bool cycles_cover(const struct amendment *amendment, int64_t job);
