/* Each user's schedule in the property test, and the checks on its firings. */
#pragma once

#include "tests/model/model.h"

void firings_begin(void);
/* Adds the round's fired jobs to the model, before its changes are followed. */
void firings_accept(const struct round *round);
/* After them. */
void firings_check(const struct round *round);
/* The store's counts must be those of the events, and account for every time. */
void firings_check_counts(void);
