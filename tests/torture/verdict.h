/* Compares what the daemon says with the plan and the witnesses. */
#pragma once

#include "tests/torture/workload.h"

struct verdict {
    int jobs;
    int lost;                     /* acknowledged, but missing or never finished */
    int twice;                    /* started, or stored, more often than was asked for */
    int wrong;                    /* in result, output or order, or other than a client was told */
    int interrupted, output_lost; /* by a power cut, and reported so */
};

enum hardship {
    POWER_STAYED_ON,
    POWER_WAS_CUT,
};

/* Needs a running daemon. Adds to the counts, and prints the first few findings. */
void verdict_add(struct verdict *verdict, const struct workload *workload, enum hardship hardship);
int verdict_faults(const struct verdict *verdict);
/* Prints the counts, and fails the test unless lost, twice and wrong are 0. */
void verdict_expect_clean(struct verdict verdict);
