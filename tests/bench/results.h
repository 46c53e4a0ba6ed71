/* Figures, gathered over the repeats of a row and given as their medians. */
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

struct figure {
    const char *title, *unit;
    const char *peer; /* NULL if there is none */
    bool is_cost;     /* less is better */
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

/* Ours divided by the peer's. */
double result_ratio(struct result *result);

/* The results from the `first` on as a Markdown table, which is also aligned for a terminal. */
void table_print_heading(FILE *file);
void table_print(FILE *file, size_t first);
/* Every result that has a peer, as SVG. */
void chart_print(FILE *file);
