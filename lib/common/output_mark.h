/* A record of an attempt's index, which says in what order and when its output arrived. */
#pragma once

#include <stdint.h>

/* Output that follows a mark within this time, on the same stream, gets no mark of its own. */
#define OUTPUT_MARK_STEP_MS 10

/* Stored, in the machine's byte order. It stands for the bytes from its offsets to those of the
 * next mark. If both streams have such bytes, those of `stream` came first. */
struct output_mark {
    int64_t at_ms;
    int64_t stream;     /* 0 for stdout, 1 for stderr */
    int64_t offsets[2]; /* by stream */
};
