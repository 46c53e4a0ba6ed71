/* Output that the release has cut, and its clients on output that this tree cuts. */
#include "tests/upgrade/release.h"

#define CAPPED "[group default]\nchildren = 2\nmax_log_size = 100K\n"

UPGRADE_LIVE(output_that_the_release_cut_is_reported)
{
    release_start(CAPPED);
    sh("execctl submit --wait seq 100000; execctl submit --shell 'echo 0; gate a; seq 100000'");
    gate_await("a", 1);
    upgrade(way);
    struct process *follower = sh_start("execctl logs -f 2");

    wait_until(strcmp(file_read(follower->out_path), "0\n") == 0);
    gate_open("a");
    sh_finish(follower, .status = 74, .out = sh("seq 0 100000 | head -c 100K")->out,
              .err_has = "max_log_size");
    sh("execctl logs 1", .status = 74, .out = sh("seq 100000 | head -c 100K")->out,
       .err_has = "the end of its output is missing");
    sh("execctl prune 1 2; find $SANDBOX/state/output -type f", .out = "");
}

E2E(a_released_follower_gets_a_true_start_of_output_that_lost_its_middle)
{
    release_start(CAPPED);
    upgrade(BY_RESTART);
    sh("old-execctl run seq 15000", .out = sh("seq 15000")->out, .err = "");
    sh("old-execctl run seq 1000000 >got; test -s got; seq 1000000 | cmp -n $(wc -c <got) - got",
       .err_has = "max_log_size");
}

E2E(output_that_the_release_kept_reads_with_new_output)
{
    release_start(CAPPED);
    sh("printf '2\\n9000\\n' | execctl submit --wait --each - sh -c 'echo e >&2; seq $0'");
    upgrade(BY_RESTART);
    sh("execctl run echo new");
    sh("execctl logs 1-3 --tag -n 1 2>&1", .out = "2\t2\n2\te\n9000\t9000\n9000\te\n3\tnew\n");
    sh("execctl logs 1-3 --timestamps 2>&1 | grep -c '^2...-..-..T'", .out = "9005\n");
}

E2E(a_released_client_reads_output_that_is_stored_with_its_result)
{
    release_start(NULL);
    upgrade(BY_RESTART);
    sh("old-execctl run --shell 'echo a; echo b >&2'", .out = "a\n", .err = "b\n");
    sh("find $SANDBOX/state -name '*.out'", .out = "");
    sh("old-execctl logs 1; old-execctl logs -f 1", .out = "a\na\n", .err = "b\nb\n");
}
