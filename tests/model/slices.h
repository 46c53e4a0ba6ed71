/* Makes the store's slices short, and the same on every machine. */
#pragma once

#include <stdint.h>

/* Work takes `tick_ms` from one look at the clock to the next, and meanwhile each unit of it counts
 * as a random number of them, from 1 to `most_weight`. */
void slices_set_pace(int64_t tick_ms, int64_t most_weight);
