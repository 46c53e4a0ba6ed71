/* Commands that act on very many jobs. */
#include <unistd.h>

#include "tests/bench/rows.h"

enum {
    PROBE_PAUSE_US = 5000,
};

static void probe_during(const char *title, const char *script)
{
    AUTO_SAMPLES struct samples times = {0};
    pid_t process = script_start(script);

    do {
        samples_add(&times, run_program("execctl status") * 1000);
        usleep(PROBE_PAUSE_US);
    } while (!script_has_ended(process, script));
    record((struct figure){title, "ms", .is_cost = true}, samples_quantile(&times, 0.99), 0);
}

static void measure_stall(void)
{
    long jobs = write_items(scaled(MILLION));

    daemon_create(DAEMON_FRESH, 2);
    probe_during("status during a huge submit",
                 "execctl submit --hold --each items /bin/true; execctl show last");
    daemon_expect("queued", jobs);
    probe_during("status during a huge list", "execctl list --all");
    probe_during("status during a huge cancel", "execctl cancel --unfinished");
    daemon_expect("cancelled", jobs);
    probe_during("status during a huge prune", "execctl prune");
    daemon_expect("cancelled", 0);
}

const struct row stall_row = {
    .name = "stall",
    .method =
        "The 99th percentile of `execctl status`, run with pauses of 5 ms while 1,000,000 held "
        "jobs are submitted, listed, cancelled and pruned.",
    .measure = measure_stall,
    .repeats = 1,
};

/* In these scripts $N is the number of jobs, or of lines in one job's output. */
struct step {
    const char *command;
    const char *check; /* that it did its work; what it printed is in the file "printed" */
};

#define HAS(jobs, state) "test $(execctl list -q --all --state " state " | wc -l) = $((" jobs "))"
#define PRINTED(lines) "test $(wc -l <printed) = $((" lines "))"
#define EMPTY "execctl cancel --unfinished; execctl prune"
#define QUEUED(jobs) HAS(jobs, "queued") ";" EMPTY

static const struct step changes[] = {
    {"submit --label all --each items true", HAS("N", "queued")},
    {"submit --label all --skip-done --each items true", HAS("N", "queued")},
    {"hold --label all", HAS("N", "queued")},
    {"release --label all", HAS("N", "queued")},
    {"edit --label all --priority 1", HAS("N", "queued")},
    {"edit --label all --cores 1 --memory 1M", HAS("N", "queued")},
    {"edit --label all --first", HAS("N", "queued")},
    {"list --all", PRINTED("N + 1")},
    {"list --all --json", PRINTED("N")},
    {"list --all -q", PRINTED("N")},
    {"list --all --since today", PRINTED("N + 1")},
    {"status", "test -s printed"},
    {"resources", "test -s printed"},
    {"cancel --label all", HAS("N", "cancelled")},
    {"retry --label all --state cancelled", HAS("N", "queued")},
    {"cancel --unfinished --wait", HAS("N", "cancelled")},
    {"prune --dry-run", HAS("N", "cancelled")},
    {"prune", HAS("0", "cancelled")},
    {0},
};

static const struct step submissions[] = {
    {"submit --dry-run --each items true", PRINTED("N")},
    {"submit --param n=1..$N true", QUEUED("N")},
    {"submit --param n=1..$N --param m=1,2 true", QUEUED("2 * N")},
    {"submit --each items --each items --link true", QUEUED("N")},
    {"submit --table table true", QUEUED("N")},
    {"submit --each items --max-items 1 true", QUEUED("N")},
    {"submit --each items -I % true %", QUEUED("N")},
    {"submit --each items --shell 'true {}'", QUEUED("N")},
    {"submit --each items --name {} true", QUEUED("N")},
    {"submit --each items --key {} true", QUEUED("N")},
    {"submit --each items --unique {} true", QUEUED("N")},
    {"submit --each items --label L --env A={} true", HAS("N", "queued")},
    {"submit --each items --label L --env A={} --skip-done true", QUEUED("N")},
    {"submit --each items --cores 1 true", QUEUED("N")},
    {"submit --each items --label L --stdin items true", HAS("N", "queued")},
    {"submit --each items --label L --stdin items --skip-done true", QUEUED("N")},
    {"submit --batch inputs", QUEUED("N")},
    {"submit --each items true", HAS("N", "queued")},
    {"submit --each items --after-each last true", QUEUED("2 * N")},
    {0},
};

static const struct step readings[] = {
    {"run --label all --tag --each items /bin/echo", PRINTED("N")},
    {"submit --label all --skip-done --each items /bin/echo", HAS("N", "succeeded")},
    {"logs --label all", PRINTED("N")},
    {"logs --label all -f", PRINTED("N")},
    {"logs --label all --tag", PRINTED("N")},
    {"logs --label all -n 1", PRINTED("N")},
    {"logs --label all --grep '[0-9]$'", PRINTED("N")},
    {"logs --label all --timestamps", PRINTED("N")},
    {"logs --label all --json", "test -s printed"},
    {0},
};

static const struct step long_output[] = {
    {"run --stdin items cat", PRINTED("N")},
    {"rerun --wait $(execctl list -q)", HAS("2", "succeeded")},
    {"run cat <items", PRINTED("N")},
    {"logs last", PRINTED("N")},
    {"logs last --tag", PRINTED("N")},
    {"logs last -n $((N / 2))", PRINTED("N / 2")},
    {"logs last --grep '[0-9]$'", PRINTED("N")},
    {"logs last --grep error", PRINTED("0")},
    {"logs last --timestamps", PRINTED("N")},
    {0},
};

static const struct series {
    const struct step *steps;
    long size;
    const char *unit, *preparation;
} all_series[] = {
    {changes, 100000, "us/job", "execctl pause default"},
    {submissions, 100000, "us/job",
     "execctl pause default; sed '1i a,b\ns/.*/&,x/' items >table; echo x >line;"
     "sed 's/.*/{\"argv\":[\"true\",\"&\"],\"stdin\":\"line\"}/' items >inputs"},
    {readings, 20000, "us/job", "true"},
    {long_output, MILLION, "us/line", "true"},
};

static void time_series(const struct series *series, long size, struct samples *costs)
{
    write_items(size);
    daemon_create(DAEMON_FRESH, 2);
    run_script("%s", series->preparation);
    for (const struct step *step = series->steps; step->command; step++) {
        double seconds = run_script("N=%ld; execctl %s >printed", size, step->command);

        samples_add(costs, seconds * 1e6 / (double)size);
        run_script("N=%ld; %s # after %s", size, step->check, step->command);
    }
    daemon_stop();
}

static void measure_series(const struct series *series)
{
    AUTO_SAMPLES struct samples fewer = {0}, more = {0};

    time_series(series, scaled(series->size / 10), &fewer);
    time_series(series, scaled(series->size), &more);
    for (size_t i = 0; i < more.values.count; i++)
        record((struct figure){series->steps[i].command, series->unit, "a tenth as many",
                               .is_cost = true},
               more.values.items[i], fewer.values.items[i]);
}

static void measure_bulk(void)
{
    for (size_t i = 0; i < LENGTH(all_series); i++)
        measure_series(&all_series[i]);
}

const struct row bulk_row = {
    .name = "bulk",
    .method = "Commands on 100,000 queued jobs, on the output of 20,000 one-line jobs and on "
              "1,000,000 lines of one job, against the same on a tenth as many. A ratio above 1 is "
              "growth faster than the work.",
    .measure = measure_bulk,
    .repeats = 1,
};
