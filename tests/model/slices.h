/* Makes the store's slices short, and the same on every machine. */
#pragma once

#include <stdint.h>

/* Each look at the clock takes `tick_ms`, and until the next a unit of work counts as a random
 * number of them, from 1 to `most_weight`. */
void slices_set_pace(int64_t tick_ms, int64_t most_weight);
