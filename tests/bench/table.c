#include "tests/bench/results.h"

#define LINE "| %-10s | %-38s | %15s | %-24s | %7s |\n"

struct cell {
    char text[64];
};

#define CELL(cell, ...) (snprintf((cell).text, sizeof((cell).text), __VA_ARGS__), (cell))

static int decimals(double value)
{
    return value >= 100 ? 0 : value >= 10 ? 1 : 2;
}

static struct cell describe_side(const char *name, struct samples *samples, const char *unit)
{
    struct cell cell;
    double median = samples_median(samples);

    return CELL(cell, "%s%s%.*f%s%s", name, *name ? " " : "", decimals(median), median,
                *unit ? " " : "", unit);
}

static void print_result(FILE *file, struct result *result)
{
    const struct figure *figure = &result->figure;
    struct cell peer = {""}, ratio = {""};

    if (*figure->peer) {
        peer = describe_side(figure->peer, &result->peers, "");
        snprintf(ratio.text, sizeof(ratio.text), "%.2fx", result_ratio(result));
    }
    fprintf(file, LINE, result->row, figure->title,
            describe_side("", &result->ours, figure->unit).text, peer.text, ratio.text);
}

void table_print_heading(FILE *file)
{
    fprintf(file, LINE, "Row", "Work", "execgroupd", "Against", "Ratio");
    fprintf(file, LINE, "---", "---", "---:", "---", "---:");
}

void table_print(FILE *file, size_t first)
{
    for (size_t i = first; i < results.list.count; i++)
        print_result(file, &results.list.items[i]);
    fflush(file);
}
