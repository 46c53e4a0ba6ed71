/* How fast jobs get through resident workers. */
#include "tests/bench/rows.h"

enum {
    JOBS = 200000,
    XARGS_JOBS = 10000,
    SYNCED_PEER_JOBS = 5000,
    SLOWED_PEER_JOBS = 100,
    NUMPY_JOBS = 5000,
    NUMPY_XARGS_JOBS = 100,
};

/* From before the first submit to after the last result. What it prints goes to "printed". */
static double worker_rate(const char *verb, const char *work, long jobs)
{
    write_items(jobs);
    daemon_create(DAEMON_FRESH, 2);
    double seconds =
        run_script("execctl %s --worker --each items bench-worker %s >printed", verb, work);

    daemon_expect("succeeded", jobs);
    return (double)jobs / seconds;
}

static void stop_with_peak_memory(void)
{
    record((struct figure){"peak memory", "MB", .is_cost = true}, daemon_memory("VmHWM"), 0);
    daemon_stop();
}

static void measure_workers(void)
{
    const char *title = "empty jobs on Python workers";
    double ours = worker_rate("submit --wait", "empty", scaled(JOBS));
    long synced_jobs = scaled(sync_delay() ? SLOWED_PEER_JOBS : SYNCED_PEER_JOBS);

    stop_with_peak_memory();
    record((struct figure){title, "jobs/s", .peer = "xargs"}, ours,
           xargs_rate(2, "/bin/true", write_items(scaled(XARGS_JOBS))));
    record((struct figure){title, "jobs/s", .peer = "beanstalkd -f0"}, ours,
           beanstalkd_rate("-f0", synced_jobs));
    record((struct figure){title, "jobs/s", .peer = "beanstalkd -F"}, ours,
           beanstalkd_rate("-F", scaled(JOBS)));
}

const struct row workers_row = {
    .name = "workers",
    .method =
        "200,000 jobs that do nothing, by `execctl submit --wait --worker --each` on 2 Python "
        "workers, and the daemon's peak memory. `xargs -P2 -n1` runs 10,000 of `/bin/true`. "
        "beanstalkd has a log, a Unix socket, 2 Python workers and a producer that puts "
        "1,000 jobs at a time: 200,000 with `-F`, which never syncs, and 5,000 with `-f0`, "
        "which always does (100 if syncs are slowed).",
    .measure = measure_workers,
};

static void measure_lines(void)
{
    double ours = worker_rate("run", "print", scaled(JOBS));

    run_script("cmp printed items");
    stop_with_peak_memory();
    record((struct figure){"run on workers that print a line", "jobs/s", .peer = "xargs"}, ours,
           xargs_rate(2, "/bin/true", write_items(scaled(XARGS_JOBS))));
}

const struct row lines_row = {
    .name = "lines",
    .method = "As workers, with each job printing its item, which `execctl run` collects into a "
              "file in order. xargs again runs 10,000 of `/bin/true`.",
    .measure = measure_lines,
};

static void measure_numpy(void)
{
    double ours = worker_rate("submit --wait", "numpy", scaled(NUMPY_JOBS));

    stop_with_peak_memory();
    record((struct figure){"items that need numpy", "jobs/s", .peer = "xargs"}, ours,
           xargs_rate(2, "bench-worker numpy", write_items(scaled(NUMPY_XARGS_JOBS))));
}

const struct row numpy_row = {
    .name = "numpy",
    .method = "As workers, with 5,000 jobs of a script that imports numpy and takes a square root. "
              "xargs starts the same script once for each of 100 items.",
    .measure = measure_numpy,
};
