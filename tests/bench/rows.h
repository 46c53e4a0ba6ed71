/* The rows of the benchmark. */
#pragma once

#include "tests/bench/daemons.h"
#include "tests/bench/harness.h"
#include "tests/bench/peers.h"
#include "tests/bench/results.h"

enum {
    MILLION = 1000000
};

struct row {
    const char *name;
    /* Exactly what it does at full size, in Markdown. */
    const char *method;
    /* Runs each side once, checks that the work was done, and records the figures. */
    void (*measure)(void);
    int repeats; /* 0 for the usual number */
};

extern const struct row each_row, print_row, children_row, keys_row, chains_row, small_row,
    workers_row, lines_row, numpy_row, mixed_row, cap_row, booking_row, shapes_row, backfill_row,
    loop_row, run_row, accept_row, pipeline_row, store_row, memory_row, stall_row, commands_row,
    bulk_row, neighbours_row, output_row, batch_row, logs_row, disk_row, library_row;

/* Writes the numbers from 1 to `count` to the file "items". */
static inline long write_items(long count)
{
    run_script("seq %ld >items", count);
    return count;
}
