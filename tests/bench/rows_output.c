/* How fast a job's output is kept and read back. */
#include "tests/bench/rows.h"

#define WRITER "dd if=/dev/zero bs=64k count=%ld status=none"

enum {
    BLOCK_BYTES = 65536,
    BLOCKS = 16384,
};

static void record_speed(const char *title, const char *peer, double ours, double peers)
{
    double megabytes = (double)scaled(BLOCKS) * BLOCK_BYTES / 1e6;

    record((struct figure){title, "MB/s", peer, .must = 0.8, .aim = 0.95}, megabytes / ours,
           megabytes / peers);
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
