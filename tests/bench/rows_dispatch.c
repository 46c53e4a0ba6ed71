/* How fast short jobs get through. */
#include "tests/bench/rows.h"

#define EACH "--each items "
#define BATCH "--batch batch"

enum {
    JOBS = 10000,
    SMALL_JOBS = 5000,
    MIXED_JOBS = 200,
    SLOW_SYNC_MS = 15,
    STRANDS = 100, /* keys, or chains */
};

/* From before the first submit to after the last result. Leaves the daemon running. */
static double our_rate(int children, const char *submission, long jobs)
{
    daemon_create(DAEMON_FRESH, children);
    double seconds = run_program("execctl submit --wait %s", submission);
    daemon_expect("succeeded", jobs);
    return (double)jobs / seconds;
}

static void measure_each(void)
{
    const char *title = "/bin/true on 2 children";
    long jobs = write_items(scaled(JOBS));
    double ours = our_rate(2, EACH "/bin/true", jobs);

    daemon_stop();
    record((struct figure){title, "jobs/s", .peer = "bare loop"}, ours,
           bare_rate("/bin/true", jobs));
    record((struct figure){title, "jobs/s", .peer = "xargs"}, ours,
           xargs_rate(2, "/bin/true", jobs));
    record((struct figure){title, "jobs/s", .peer = "tsp"}, ours,
           tsp_rate("/bin/true $item", jobs));
}

const struct row each_row = {
    .name = "each",
    .method =
        "10,000 of `/bin/true ITEM` by `execctl submit --wait --each` on 2 children. The bare "
        "loop is two threads that vfork, exec and wait; xargs has `-P2 -n1`; tsp has 2 slots "
        "and is called once a job from `sh`.",
    .measure = measure_each,
};

static void record_variant(const char *title, double ours, const char *program, long jobs)
{
    daemon_stop();
    record((struct figure){title, "jobs/s", .peer = "bare loop"}, ours, bare_rate(program, jobs));
}

static void measure_print(void)
{
    long jobs = write_items(scaled(JOBS));
    double ours = our_rate(2, EACH "/bin/echo", jobs);

    run_script("execctl logs last | cmp - items");
    record_variant("jobs that print a line", ours, "/bin/echo", jobs);
}

const struct row print_row = {
    .name = "print",
    .method = "As each, with `/bin/echo ITEM`. The bare loop discards the line, and we keep it.",
    .measure = measure_print,
};

static void measure_children(void)
{
    long jobs = write_items(scaled(JOBS));

    record_variant("/bin/true on 64 children", our_rate(64, EACH "/bin/true", jobs), "/bin/true",
                   jobs);
}

const struct row children_row = {
    .name = "children",
    .method = "As each, on 64 children, whose start is included. The bare loop keeps two threads.",
    .measure = measure_children,
};

/* `options` is an awk expression for the rest of line NR. */
static void measure_batch(const char *title, const char *options)
{
    long jobs = write_items(scaled(JOBS));

    run_script(
        "awk -v strands=%d '{ print \"{@argv@:[@/bin/true@,@\" NR \"@],\" %s \"}\" }' items |"
        "tr @ '\"' >batch",
        STRANDS, options);
    record_variant(title, our_rate(2, BATCH, jobs), "/bin/true", jobs);
}

static void measure_keys(void)
{
    measure_batch("jobs with keys", "\"@key@:@k\" NR % strands \"@\"");
}

const struct row keys_row = {
    .name = "keys",
    .method = "As each, by `--batch`, with 100 keys in rotation: 100 jobs a key.",
    .measure = measure_keys,
};

static void measure_chains(void)
{
    measure_batch(
        "jobs with dependencies",
        "\"@name@:@j\" NR \"@\" (NR > strands ? \",@after@:[@j\" NR - strands \"@]\" : \"\")");
}

const struct row chains_row = {
    .name = "chains",
    .method = "As each, by `--batch`, with each job after the one 100 lines before it: 100 chains, "
              "100 deep.",
    .measure = measure_chains,
};

static void measure_small(void)
{
    long jobs = write_items(scaled(SMALL_JOBS));
    double ours = our_rate(2, EACH "/bin/true", jobs), resident = daemon_memory("VmRSS");

    daemon_stop();
    record((struct figure){"a smaller batch", "jobs/s", .peer = "tsp"}, ours,
           tsp_rate("/bin/true $item", jobs));
    record((struct figure){"idle memory", "MB", .is_cost = true}, resident, 0);
}

const struct row small_row = {
    .name = "small",
    .method = "As each, with 5,000 jobs. Then the daemon's resident memory, without its runners'.",
    .measure = measure_small,
    .repeats = 1,
};

static void measure_mixed(void)
{
    long jobs = scaled(MIXED_JOBS);

    run_script("seq %ld | awk '{ print NR %% 13 ? (5 + NR * 17 %% 41) / 1000 : 0.2 }' >items",
               jobs);
    double ours = our_rate(4, EACH "/bin/sleep", jobs);
    daemon_stop();
    record((struct figure){"mixed lengths on 4 children", "jobs/s", .peer = "xargs"}, ours,
           xargs_rate(4, "/bin/sleep", jobs));
}

const struct row mixed_row = {
    .name = "mixed",
    .method = "200 of `/bin/sleep`, every 13th for 200 ms and the others for 5 to 45 ms, by "
              "`--each` on 4 children and by `xargs -P4 -n1`.",
    .measure = measure_mixed,
};

static double slow_disk_rate(int max_running, long jobs)
{
    daemon_create(DAEMON_FRESH, 2);
    daemon_stop();
    run_script("printf '[daemon]\\nmax_running = %d\\n' >>fresh.conf", max_running);
    daemon_start_slowed(SLOW_SYNC_MS);
    double seconds = run_program("execctl submit --wait " EACH "/bin/true");

    daemon_expect("succeeded", jobs);
    daemon_stop();
    return (double)jobs / seconds;
}

static void measure_cap(void)
{
    long jobs = write_items(scaled(SMALL_JOBS));
    double capped = slow_disk_rate(100, jobs);

    record((struct figure){"max_running on a slow disk", "jobs/s", .peer = "no cap"}, capped,
           slow_disk_rate(0, jobs));
}

const struct row cap_row = {
    .name = "cap",
    .method = "As each, with 5,000 jobs and 15 ms added to each of the daemon's syncs, with "
              "`max_running = 100` and without.",
    .measure = measure_cap,
};
