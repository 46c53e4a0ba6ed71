/* Counts durations in fixed buckets. */
#pragma once

#include <stdint.h>

#define HISTOGRAM_BOUNDS 12

static const int64_t histogram_bounds_ms[HISTOGRAM_BOUNDS] = {
    1, 10, 100, 1000, 5000, 15000, 60000, 300000, 900000, 3600000, 21600000, 86400000,
};

struct histogram {
    int64_t counts[HISTOGRAM_BOUNDS + 1];
    int64_t sum_ms;
};

static inline void histogram_add(struct histogram *histogram, int64_t ms)
{
    int bucket = 0;

    while (bucket < HISTOGRAM_BOUNDS && ms > histogram_bounds_ms[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum_ms += ms > 0 ? ms : 0;
}
