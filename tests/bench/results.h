/* Figures, gathered over the repeats of a row and judged by their medians. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/memory.h"

struct samples {
    ARRAY(double) values;
};

#define AUTO_SAMPLES __attribute__((cleanup(samples_free)))

void samples_add(struct samples *samples, double value);
/* The smallest sample that at least this fraction of them do not exceed. */
double samples_quantile(struct samples *samples, double fraction);
double samples_median(struct samples *samples);
void samples_free(struct samples *samples);

/* With a peer, `must` and `aim` bound ours divided by the peer's; else ours itself. 0 is none. */
struct figure {
    const char *title, *unit, *peer;
    double must, aim;
    bool at_most;
};

struct result {
    const char *row;
    struct figure figure;
    struct samples ours, peers;
};

extern struct results {
    ARRAY(struct result) list;
    const char *row; /* that is being measured */
} results;

/* Adds a sample of each side. Within a row, the title and the peer name the figure. */
void record(struct figure figure, double ours, double peers);

/* What `must` and `aim` bound. */
double result_score(struct result *result);
/* The score as a multiple of a bound, where 1 or more reaches it. */
double result_margin(struct result *result, double bound);

/* The results from the `first` on as a Markdown table, which is also aligned for a terminal. */
void table_print_heading(FILE *file);
void table_print(FILE *file, size_t first);
/* Every result that has a `must`, as SVG. */
void chart_print(FILE *file);
