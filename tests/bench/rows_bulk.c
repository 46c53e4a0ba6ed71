/* Commands that act on very many jobs. */
#include <unistd.h>

#include "tests/bench/rows.h"

enum {
    PROBE_PAUSE_US = 5000,
    FEWER_JOBS = 10000,
    MORE_JOBS = 100000,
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

static const struct step {
    const char *command;
    const char *state; /* of all the jobs afterwards; NULL if they are gone */
} steps[] = {
    {"submit --label all --each items true", "queued"},
    {"hold --label all", "queued"},
    {"release --label all", "queued"},
    {"edit --label all --priority 1", "queued"},
    {"list --all", "queued"},
    {"list --all --json", "queued"},
    {"cancel --label all", "cancelled"},
    {"retry --label all --state cancelled", "queued"},
    {"cancel --unfinished", "cancelled"},
    {"prune", NULL},
};

/* Gives each step's microseconds a job. */
static void time_steps(long jobs, double costs[LENGTH(steps)])
{
    write_items(jobs);
    daemon_create(DAEMON_FRESH, 2);
    run_program("execctl pause default");
    for (size_t i = 0; i < LENGTH(steps); i++) {
        costs[i] = run_program("execctl %s", steps[i].command) * 1e6 / (double)jobs;
        daemon_expect(steps[i].state ? steps[i].state : "cancelled", steps[i].state ? jobs : 0);
        /* The next step must not pay for what this one left to do. */
        run_program("execctl list --limit 1");
    }
    daemon_stop();
}

static void measure_bulk(void)
{
    double fewer[LENGTH(steps)], more[LENGTH(steps)];

    time_steps(scaled(FEWER_JOBS), fewer);
    time_steps(scaled(MORE_JOBS), more);
    for (size_t i = 0; i < LENGTH(steps); i++)
        record((struct figure){steps[i].command, "us/job", "a tenth as many", .is_cost = true},
               more[i], fewer[i]);
}

const struct row bulk_row = {
    .name = "bulk",
    .method =
        "Commands on all of 100,000 jobs, against the same on 10,000. A ratio above 1 is growth "
        "faster than the work.",
    .measure = measure_bulk,
    .repeats = 1,
};
