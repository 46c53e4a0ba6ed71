/* Takes over the table that library/compare prints. BENCH_LIBRARY is its command line. */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/rows.h"

enum {
    TITLE_WIDTH = 28
};

static void record_line(char *line)
{
    char *rest = line + TITLE_WIDTH;
    double ours = strtod(rest, &rest), nio = strtod(rest, &rest), plain = strtod(rest, &rest);
    int length = TITLE_WIDTH;

    if (ours <= 0 || nio <= 0 || plain <= 0)
        errx(EXIT_FAILURE, "cannot read this line of library/compare: %s", line);
    while (line[length - 1] == ' ')
        length--;
    AUTO_FREE char *title = xformat("library: %.*s", length, line);
    record((struct figure){title, "tasks/ms", .peer = "Netty"}, 1e6 / ours, 1e6 / fmin(nio, plain));
}

static void measure_library(void)
{
    char line[256] = "";

    run_script("ROUNDS=1 ${BENCH_LIBRARY:?} >table; sed 1d table >figures");
    FILE *figures = fopen("figures", "re");
    if (!figures)
        err(EXIT_FAILURE, "figures");
    while (fgets(line, sizeof(line), figures))
        record_line(line);
    fclose(figures);
}

const struct row library_row = {
    .name = "library",
    .method = "2,000,000 empty tasks, or 5,000 round trips, on libexecgroup and on the faster of "
              "Netty's `NioEventLoopGroup` and `DefaultEventExecutorGroup`: the median of 3 passes "
              "after 3 to warm up. `SCALE` does not shrink it.",
    .measure = measure_library,
};
