/* How fast output is kept and read back, and what space it takes. */
#include <err.h>
#include <ftw.h>
#include <stdlib.h>

#include "tests/bench/rows.h"

#define WRITER "dd if=/dev/zero bs=64k count=%ld status=none"

enum {
    BLOCK_BYTES = 65536,
    BLOCKS = 16384,
    BATCH_JOBS = 10000,
    PARALLEL_JOBS = 2000,
    LOGGED_JOBS = 100000,
    FOLDER_DEPTH = 4,
};

static void record_speed(const char *title, const char *peer, double ours, double peers)
{
    double megabytes = (double)scaled(BLOCKS) * BLOCK_BYTES / 1e6;

    record((struct figure){title, "MB/s", .peer = peer}, megabytes / ours, megabytes / peers);
}

static double time_copy(const char *reader)
{
    settle();
    double seconds = run_script("%s >copy", reader);
    run_script("test $(wc -c <copy) = %ld; rm copy", scaled(BLOCKS) * BLOCK_BYTES);
    return seconds;
}

static void measure_output(void)
{
    daemon_create(DAEMON_FRESH, 2);
    double job = run_program("execctl submit --wait " WRITER, scaled(BLOCKS));
    settle();
    record_speed("a job's huge output", "pipe", job,
                 run_script(WRITER " | cat >piped", scaled(BLOCKS)));
    /* Memory is slower the first time that it is used, under a hypervisor most of all. */
    time_copy("cat piped");
    double logs = time_copy("execctl logs last");
    record_speed("logs of it", "cat", logs, time_copy("cat piped"));
    run_script("rm piped; execctl prune");
}

const struct row output_row = {
    .name = "output",
    .method =
        "`dd` writes 1 GiB in blocks of 64 KiB, as a job and through a pipe to `cat` and a file. "
        "Then `execctl logs` and `cat` copy it to another file.",
    .measure = measure_output,
};

/* Jobs a second, for a command that is given the file of items. */
static double batch_rate(const char *command, long jobs)
{
    write_items(jobs);
    settle();
    return (double)jobs / run_script("%s items /bin/echo >printed", command);
}

static void measure_batch(void)
{
    const char *title = "run on one-line jobs";
    long jobs = scaled(BATCH_JOBS);

    daemon_create(DAEMON_FRESH, 2);
    double ours = batch_rate("execctl run --each", jobs);
    run_script("cmp printed items");
    daemon_stop();
    daemon_create(DAEMON_FRESH, 2);
    record((struct figure){title, "jobs/s", .peer = "submit --wait"}, ours,
           batch_rate("execctl submit --wait --each", jobs));
    daemon_stop();
    record((struct figure){title, "jobs/s", .peer = "parallel -k"}, ours,
           batch_rate("parallel --will-cite -k -j2 -a", scaled(PARALLEL_JOBS)));
    run_script("cmp printed items");
}

const struct row batch_row = {
    .name = "batch",
    .method =
        "10,000 of `/bin/echo ITEM` on 2 children, by `execctl run --each` into a file and by "
        "`execctl submit --wait --each`. GNU parallel runs 2,000 with `-k -j2`.",
    .measure = measure_batch,
};

static void measure_logs(void)
{
    long jobs = write_items(scaled(LOGGED_JOBS));

    daemon_create(DAEMON_FRESH, 2);
    run_program("execctl submit --wait --each items /bin/echo");
    settle();
    double seconds = run_script("execctl logs last >printed");
    run_script("cmp printed items");
    record((struct figure){"logs of one-line jobs", .unit = "jobs/s"}, (double)jobs / seconds, 0);
}

const struct row logs_row = {
    .name = "logs",
    .method = "`execctl logs last` into a file, after a batch of 100,000 of `/bin/echo ITEM`.",
    .measure = measure_logs,
    .repeats = 1,
};

static struct {
    double bytes, inodes;
} used;

static int add_to_used(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)path, (void)place;
    used.bytes += kind == FTW_NS ? 0 : (double)status->st_blocks * S_BLKSIZE;
    used.inodes++;
    return 0;
}

/* `command` has the options and words of jobs that print their items. */
static void record_disk(const char *title, const char *inodes_title, const char *command)
{
    double jobs = (double)write_items(scaled(MILLION));

    daemon_create(DAEMON_FRESH, 2);
    run_script("execctl run --each items %s | cmp - items", command);
    used.bytes = used.inodes = 0;
    if (nftw(daemon_state_folder(), add_to_used, FOLDER_DEPTH, FTW_PHYS) != 0)
        err(EXIT_FAILURE, "cannot measure the state folder");
    record((struct figure){title, "bytes/job", .is_cost = true}, used.bytes / jobs, 0);
    record((struct figure){inodes_title, "inodes", .is_cost = true}, used.inodes, 0);
    daemon_stop();
}

static void measure_disk(void)
{
    record_disk("disk for one-line jobs", "inodes for all those jobs", "/bin/echo");
    record_disk("disk for one-line items of workers", "inodes for all those items",
                "--worker --shell 'while read -r item; do echo $item; echo 0 >&3; done'");
}

const struct row disk_row = {
    .name = "disk",
    .method = "The blocks and inodes of the whole state folder, with its reserve and the "
              "database's log, after `execctl run --each` of 1,000,000 of `/bin/echo ITEM`, "
              "and of as many items that workers print.",
    .measure = measure_disk,
    .repeats = 1,
};
