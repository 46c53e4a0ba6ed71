/* A bar for each figure, from its peer at the axis, on a scale of doublings. */
#include <math.h>

#include "tests/bench/results.h"

enum {
    WIDTH = 900,
    TOP = 56,
    LINE_HEIGHT = 20,
    LABELS_END = 400,
    AXIS = 580,
    DOUBLING_WIDTH = 80,
    MOST_HALVINGS = 2,
    MOST_DOUBLINGS = 3,
};

static double position(double margin)
{
    return AXIS + DOUBLING_WIDTH * fmax(-MOST_HALVINGS, fmin(MOST_DOUBLINGS, log2(margin)));
}

static void print_grid(FILE *file, int height)
{
    for (int doublings = -MOST_HALVINGS; doublings <= MOST_DOUBLINGS; doublings++) {
        double margin = exp2(doublings), x = position(margin);

        fprintf(file, "<path d='M%.0f %d V%d' stroke='%s'/>\n", x, TOP - 4, height - 8,
                doublings ? "#ddd" : "#333");
        fprintf(file, "<text x='%.0f' y='%d' text-anchor='middle'>%gx</text>\n", x, TOP - 10,
                margin);
    }
}

static void print_bar(FILE *file, struct result *result, int y)
{
    const struct figure *figure = &result->figure;
    double ratio = result_ratio(result), margin = figure->is_cost ? 1 / ratio : ratio;
    double end = position(margin);

    fprintf(file, "<text x='%d' y='%d' text-anchor='end'>%s, against %s</text>\n", LABELS_END,
            y + 4, figure->title, figure->peer);
    fprintf(file, "<path d='M%d %d H%.1f' stroke='%s' stroke-width='12'/>\n", AXIS, y, end,
            margin >= 1 ? "#2a7ab0" : "#d9622b");
    fprintf(file, "<text x='%d' y='%d' text-anchor='end'>%.2fx</text>\n", WIDTH - 16, y + 4,
            margin);
}

void chart_print(FILE *file)
{
    int height = TOP + LINE_HEIGHT, y = TOP - LINE_HEIGHT / 2;

    ARRAY_FOREACH(result, results.list)
        height += *result->figure.peer ? LINE_HEIGHT : 0;
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
            "font-family='sans-serif' font-size='12' fill='#333'>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n"
            "<text x='16' y='22' font-size='14'>Each result against its peer (1x). "
            "Right is better.</text>\n",
            WIDTH, height);
    print_grid(file, height);
    ARRAY_FOREACH(result, results.list)
        if (*result->figure.peer)
            print_bar(file, result, y += LINE_HEIGHT);
    fputs("</svg>\n", file);
}
