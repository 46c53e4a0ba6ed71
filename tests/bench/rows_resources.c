/* What booking resources costs, and what backfill gains. */
#include <err.h>
#include <stdlib.h>

#include "tests/bench/rows.h"

enum {
    JOBS = 10000,
    QUEUED_JOBS = 100000,
    SHAPES = 100,
    MIXED_JOBS = 300,
    CORES = 16,
};

static void create_machine(int children, int cores)
{
    daemon_create(DAEMON_FRESH, children);
    run_script("printf '[daemon]\\ncores = %d\\nmemory = 1T\\nkill_grace = 0\\n' >>fresh.conf;"
               "execctl reload",
               cores);
}

/* `options` is an awk expression for the rest of line NR. The jobs are queued before the clock
 * starts. */
static double rate_of(long jobs, const char *options)
{
    create_machine(2, 2);
    run_script(
        "seq %ld | awk -v shapes=%d '{ print \"{@argv@:[@/bin/true@,@\" NR \"@]\" %s \"}\" }' |"
        "tr @ '\"' >batch; execctl pause default; execctl submit --batch batch",
        jobs, SHAPES, options);
    double seconds = run_script("execctl resume default; execctl wait --all");

    daemon_expect("succeeded", jobs);
    daemon_stop();
    return (double)jobs / seconds;
}

static void compare_to_plain(const char *title, long jobs, const char *options)
{
    double booking = rate_of(jobs, options);

    record((struct figure){title, "jobs/s", .peer = "plain jobs"}, booking, rate_of(jobs, ""));
}

static void measure_booking(void)
{
    compare_to_plain("jobs that book a core", scaled(JOBS), "\",@cores@:1\"");
}

const struct row booking_row = {
    .name = "booking",
    .method =
        "10,000 queued `/bin/true ITEM` on 2 children and 2 cores, with `--cores 1` and without.",
    .measure = measure_booking,
};

static void measure_shapes(void)
{
    compare_to_plain("a long queue in many shapes", scaled(QUEUED_JOBS),
                     "\",@cores@:1,@memory@:@\" 100 + NR % shapes \"M@\"");
}

const struct row shapes_row = {
    .name = "shapes",
    .method = "As booking, with 100,000 jobs that also book one of 100 amounts of memory.",
    .measure = measure_shapes,
    .repeats = 1,
};

static double read_number(const char *path)
{
    char text[64] = "";
    FILE *file = fopen(path, "re");

    if (!file || !fgets(text, sizeof(text), file))
        err(EXIT_FAILURE, "cannot read %s", path);
    fclose(file);
    return strtod(text, NULL);
}

/* Of the cores, from the first start to the last. The generator is Park and Miller's. */
static double percent_busy(bool has_limits)
{
    create_machine(2 * CORES, CORES);
    run_script(
        "seq %ld | awk -v limits=%d 'function pick(n) { seed = seed * 16807 %% 2147483647;"
        "return seed %% n } BEGIN { seed = 2027 } { ms = 100 + pick(500);"
        "printf \"{@argv@:[@sleep@,@%%g@],@cores@:%%d,@timeout@:@%%dms@}\\n\", ms / 1000,"
        "pick(8) ? 1 + pick(2) : 8 + pick(9), limits * (ms * 1.2 + 100) }' | tr @ '\"' >batch;"
        "execctl submit --wait --batch batch",
        scaled(MIXED_JOBS), has_limits);
    run_script("execctl list --json --all | jq -s '(map(.started_at_ms) | min) as $from |"
               "(map(.started_at_ms) | max) as $to | map(.cores * (([.finished_at_ms, $to] | min) -"
               ".started_at_ms)) | 100 * add / %d / ([$to - $from, 1] | max)' >busy",
               CORES);
    daemon_stop();
    return read_number("busy");
}

static void measure_backfill(void)
{
    const char *title = "cores busy while work waits";
    double ours = percent_busy(true);

    record((struct figure){title, "%", .peer = "strict order"}, ours, percent_busy(false));
    record((struct figure){title, .unit = "%"}, ours, 0);
}

const struct row backfill_row = {
    .name = "backfill",
    .method = "A seeded mix of 300 `sleep` jobs of 100 to 600 ms on 16 cores. One in eight books 8 "
              "to 16 cores, and the others 1 or 2. Each has a time limit of 1.2 times its length "
              "and 100 ms. Without limits no job can pass another, which is strict order.",
    .measure = measure_backfill,
    .repeats = 1,
};
