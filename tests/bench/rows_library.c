/* Takes over the table that library/compare prints. BENCH_LIBRARY is its command line. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/rows.h"

enum {
    TITLE_WIDTH = 40
};

static const char *lasting_name(const char *peer)
{
    return strstr(peer, "oneTBB") ? "oneTBB" : strstr(peer, "GLib") ? "GLib" : "Netty";
}

static void record_line(char *line)
{
    char *rest = line + TITLE_WIDTH;
    double ours = strtod(rest, &rest), theirs = strtod(rest, &rest);
    char *peer = strrchr(rest, ' ');
    int length = TITLE_WIDTH;

    if (ours <= 0 || theirs <= 0 || !peer)
        errx(EXIT_FAILURE, "cannot read this line of library/compare: %s", line);
    while (line[length - 1] == ' ')
        length--;
    AUTO_FREE char *title = xformat("library: %.*s", length, line);
    bool is_slow = strstr(title, "uneven");
    double unit = is_slow ? 1e9 : 1e6;
    record((struct figure){title, is_slow ? "tasks/s" : "tasks/ms", .peer = lasting_name(peer)},
           unit / ours, unit / theirs);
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
    .method =
        "2,000,000 empty tasks, or 5,000 round trips, on libexecgroup and on the faster of "
        "Netty's `NioEventLoopGroup` and `DefaultEventExecutorGroup`: the median of 3 passes "
        "after 3 to warm up. Against oneTBB (a task group in an arena, by `run` or `enqueue`) "
        "and GLib's `GThreadPool` (exclusive or shared threads), each in its faster variant: "
        "1,000,000 empty tasks, or 16 on 4 threads of which every fourth sleeps 200 ms and "
        "the rest 1 ms, from making the pool to its last task, after 1 pass to warm up. "
        "`SCALE` does not shrink it.",
    .measure = measure_library,
};
