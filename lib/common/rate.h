/* Rates as people write them: 2/s, 10/m, 100/h, 1/30s. */
#pragma once

#include <stdint.h>

#include "common/bytes.h"

/* Zeroed is no limit, which is written 0. */
struct rate {
    int64_t count, period_ms;
};

bool rate_parse(const char *text, struct rate *rate);
void rate_format(struct rate rate, struct bytes *text);
