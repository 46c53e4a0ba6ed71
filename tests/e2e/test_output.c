/* Keeping and reading what jobs print. */
#include "tests/support/e2e.h"

E2E(the_streams_are_kept_apart)
{
    daemon_start(NULL);
    sh("execctl run --shell 'echo out; echo err >&2; exit 3'", .status = 3, .out = "out\n",
       .err_has = "err\n");
    sh("execctl logs 1", .out = "out\n", .err = "err\n");
    sh("execctl logs 1 --stdout 2>&1", .out = "out\n");
    sh("execctl logs --stderr 1 2>&1", .out = "err\n");
}

E2E(the_last_lines_can_be_asked_for)
{
    daemon_start(NULL);
    sh("execctl submit --wait seq 100000; execctl submit --wait printf 'a\\nb'");
    sh("execctl logs 1 -n 2", .out = "99999\n100000\n");
    sh("execctl logs 1 -n 0", .out = "");
    sh("execctl logs 2 -n 1", .out = "b");
    sh("execctl logs 2 -n 9", .out = "a\nb");
}

E2E(following_waits_for_the_start_and_streams_until_the_end)
{
    daemon_start(NULL);
    sh("execctl submit --hold --shell 'echo first; gate a; echo second; exit 5'");
    sh("execctl logs 1", .out = "", .status = ANY_STATUS);
    struct process *follower = sh_start("execctl logs -f 1");

    sh("execctl release 1");
    wait_until(strcmp(file_read(follower->out_path), "first\n") == 0);
    sh("execctl logs 1", .out = "first\n");
    gate_open("a");
    sh_finish(follower, .status = 5, .out = "first\nsecond\n");
}

E2E(two_hundred_megabytes_come_back_exactly_in_constant_memory)
{
    daemon_start(NULL);
    sh("head -c 1000000 /dev/urandom >block");
    file_write("flood", "for i in $(seq 200); do echo block; done | xargs cat");
    const char *sum = sh("sh flood | cksum")->out;
    int64_t before = daemon_peak_memory_kb();

    sh("execctl run sh flood | cksum", .out = sum);
    /* An outer job measures the client. */
    sh("execctl run --shell 'execctl logs 1 | cksum'", .out = sum);
    assert_in_range(number_at(job_show(2), "history.0.peak_memory_kb"), 1, 100 << 10);
    assert_in_range(daemon_peak_memory_kb(), 1, before + (50 << 10));
}

E2E(a_closed_pipe_ends_the_client_quietly)
{
    daemon_start(NULL);
    sh("execctl submit --wait seq 300000; seq 5000 | execctl submit --hold --each - true");
    sh("execctl logs 1 | head -1", .out = "1\n", .err = "");
    sh("execctl list --all | head -1 | wc -l", .out = "1\n", .err = "");
    sh("execctl list --all --json | head -1", .json = "{'id':1}", .err = "");
}

E2E(output_that_cannot_be_written_is_an_error)
{
    daemon_start(NULL);
    sh("execctl submit --wait echo text");
    sh("execctl logs 1 >/dev/full", .status = ANY_FAILURE, .err_has = "space");
    sh("execctl list >/dev/full", .status = ANY_FAILURE, .err_has = "space");
}
