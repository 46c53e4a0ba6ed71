/* Usage: bench BUILT_FOLDER SCRATCH_PARENT SCALE REPEATS [ROW...]
 * Prints each row's results, and writes BUILT_FOLDER/bench/results.md and results.svg.
 * REPEATS 0 leaves the number to each row. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/text.h"
#include "tests/bench/rows.h"

enum {
    USUAL_REPEATS = 3,
    MOST_REPEATS = 1000,
    CALIBRATION_JOBS = 4000,
    FIRST_ROW_WORD = 5,
};

static const struct row *const rows[] = {
    &each_row,     &print_row,   &children_row, &keys_row,  &chains_row,     &small_row,
    &workers_row,  &lines_row,   &numpy_row,    &loop_row,  &run_row,        &accept_row,
    &pipeline_row, &store_row,   &memory_row,   &stall_row, &output_row,     &batch_row,
    &logs_row,     &disk_row,    &mixed_row,    &cap_row,   &booking_row,    &shapes_row,
    &backfill_row, &library_row, &commands_row, &bulk_row,  &neighbours_row,
};

static ARRAY(const struct row *) chosen;
static int64_t repeats;

static int repeats_of(const struct row *row)
{
    return repeats ? (int)repeats : row->repeats ? row->repeats : USUAL_REPEATS;
}

static void print_method(FILE *file, const struct row *row)
{
    fprintf(file, "- **%s** (repeats: %d). %s\n", row->name, repeats_of(row), row->method);
}

static const struct row *find_row(const char *name)
{
    for (size_t i = 0; i < LENGTH(rows); i++)
        if (strcmp(rows[i]->name, name) == 0)
            return rows[i];
    for (size_t i = 0; i < LENGTH(rows); i++)
        print_method(stdout, rows[i]);
    if (strcmp(name, "help") == 0)
        exit(EXIT_SUCCESS);
    errx(EXIT_FAILURE, "there is no row '%s'", name);
}

static void choose_rows(char **names)
{
    for (size_t i = 0; !*names && i < LENGTH(rows); i++)
        *ARRAY_ADD(chosen) = rows[i];
    for (; *names; names++)
        *ARRAY_ADD(chosen) = find_row(*names);
}

static char *describe_machine(double scale)
{
    struct utsname system;
    size_t environment_bytes = 0;

    uname(&system);
    for (char **entry = environ; *entry; entry++)
        environment_bytes += strlen(*entry) + 1;
    return xformat("Linux %s on %s, %ld CPUs. The bare loop runs %.0f jobs/s, and a synced SQLite "
                   "commit takes %.2f ms, to which this run adds %g.\nAll sides have one "
                   "environment, of %zu bytes. Figures are medians, at %g times the full size.\n\n",
                   system.release, system.machine, sysconf(_SC_NPROCESSORS_ONLN),
                   bare_rate("/bin/true", scaled(CALIBRATION_JOBS)), commit_time() * 1000,
                   sync_delay(), environment_bytes, scale);
}

static void stop_servers(void)
{
    daemons_stop();
    tsp_stop();
    beanstalkd_stop();
}

static void measure(const struct row *row)
{
    size_t first = results.list.count;

    results.row = row->name;
    for (int repeat = 0; repeat < repeats_of(row); repeat++) {
        row->measure();
        stop_servers();
    }
    table_print(stdout, first);
}

static FILE *create_report(const char *built, const char *extension)
{
    AUTO_FREE char *path = xformat("%s/results.%s", built, extension);
    FILE *file = fopen(path, "we");

    if (!file)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

static void write_reports(const char *built, const char *machine)
{
    FILE *page = create_report(built, "md"), *chart = create_report(built, "svg");

    fputs(machine, page);
    table_print_heading(page);
    table_print(page, 0);
    fputc('\n', page);
    ARRAY_FOREACH(row, chosen)
        print_method(page, *row);
    chart_print(chart);
    if (fclose(page) != 0 || fclose(chart) != 0)
        err(EXIT_FAILURE, "cannot write the results");
}

int main(int count, char **words)
{
    if (count < FIRST_ROW_WORD)
        errx(EXIT_FAILURE, "usage: bench BUILT_FOLDER SCRATCH_PARENT SCALE REPEATS [ROW...]");
    AUTO_FREE char *built = realpath(words[1], NULL);
    char *end;
    double scale = strtod(words[3], &end), start = seconds_now();

    if (!built)
        err(EXIT_FAILURE, "%s", words[1]);
    if (*end || !(scale > 0) || !text_to_integer(words[4], 0, MOST_REPEATS, &repeats))
        errx(EXIT_FAILURE, "SCALE is a number above 0, such as 0.01, and REPEATS a whole number");
    choose_rows(words + FIRST_ROW_WORD);
    harness_open(built, words[2], scale);
    atexit(stop_servers);

    AUTO_FREE char *machine = describe_machine(scale);
    fputs(machine, stdout);
    table_print_heading(stdout);
    ARRAY_FOREACH(row, chosen)
        measure(*row);
    write_reports(built, machine);
    printf("\nTook %.0f s. The table and its method are in %s/results.md, and the chart in "
           "results.svg.\n",
           seconds_now() - start, built);
    return EXIT_SUCCESS;
}
