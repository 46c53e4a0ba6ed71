/* max_load, min_free_memory and rate, on the real machine. Their timing is in test_throttle.c. */
#include "tests/support/e2e.h"

E2E(a_rate_spaces_the_starts_and_is_given_as_the_reason)
{
    daemon_start("[group default]\nchildren = 4\nrate = 1/h\n");
    sh("seq 5 | execctl submit --each - true; execctl wait 1");
    expect_job(2, "{'state':'queued','reason':'~rate is 1/h'}");
    int64_t changed_at_ms = sh_number("date +%s%3N");

    sh("execctl group set default --rate 10/s; execctl wait --all");
    assert_in_range(number_at(job_show(5), "started_at_ms") - changed_at_ms, 290, NEVER);
}

E2E(too_little_free_memory_holds_back_only_that_group)
{
    daemon_start("[daemon]\ncores = 2\n");
    sh("execctl group add background --min-free-memory 1000T");
    sh("execctl submit -g background --cores 2 true; execctl run --cores 2 true");
    expect_job(1, "{'state':'queued','reason':'~min_free_memory (1000.0 TiB): it is '}");
    sh("execctl group show background", .out_has = "1000T");
    sh("execctl group set background --min-free-memory 1K; execctl wait 1");
}

E2E(a_job_that_just_started_counts_as_load)
{
    daemon_start("[group background]\nmax_load = 0.25\n");
    sh("execctl submit gate a");
    gate_await("a", 1);
    sh("execctl submit -g background true");
    expect_job(2, "{'state':'queued','reason':'~below max_load (0.25): it is '}");
    sh("execctl group set background --max-load 100000; execctl wait 2");
    gate_open("a");
}

E2E(bad_values_are_refused)
{
    daemon_start("");
    sh("execctl group add a --rate 2", .status = 64, .err_has = "2/s");
    sh("execctl group add a --min-free-memory lots", .status = 64, .err_has = "size");
    sh("for load in -1 nan inf 4x 1,5 0x10; do\n"
       "execctl group add a --max-load=$load || echo $?; done | uniq",
       .out = "64\n");
}
