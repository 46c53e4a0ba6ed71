#include "tests/bench/results.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct results results;

void samples_add(struct samples *samples, double value)
{
    *ARRAY_ADD(samples->values) = value;
}

static int compare(const void *first, const void *second)
{
    double difference = *(const double *)first - *(const double *)second;

    return (difference > 0) - (difference < 0);
}

static const double *sorted(struct samples *samples)
{
    assert(samples->values.count > 0);
    qsort(samples->values.items, samples->values.count, sizeof(double), compare);
    return samples->values.items;
}

double samples_quantile(struct samples *samples, double fraction)
{
    return sorted(samples)[(size_t)ceil(fraction * (double)samples->values.count) - 1];
}

double samples_median(struct samples *samples)
{
    const double *values = sorted(samples);
    size_t count = samples->values.count;

    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void samples_free(struct samples *samples)
{
    free(samples->values.items);
}

static struct result *find(struct figure figure)
{
    figure.peer = figure.peer ? figure.peer : "";
    ARRAY_FOREACH(result, results.list)
        if (result->row == results.row && strcmp(result->figure.title, figure.title) == 0 &&
            strcmp(result->figure.peer, figure.peer) == 0)
            return result;
    struct result *result = ARRAY_ADD(results.list);
    figure.title = xstrdup(figure.title);
    *result = (struct result){.row = results.row, .figure = figure};
    return result;
}

void record(struct figure figure, double ours, double peers)
{
    struct result *result = find(figure);

    samples_add(&result->ours, ours);
    samples_add(&result->peers, peers);
}

double result_ratio(struct result *result)
{
    return samples_median(&result->ours) / samples_median(&result->peers);
}
