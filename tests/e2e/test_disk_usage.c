/* The disk space that status shows, and what prune says it would free. */
#include "tests/support/e2e.h"

#define OUTPUT_MB "execctl status --json | jq '.disk.output_bytes / 1000000 | floor'"
#define AGE_FOLDERS "touch -d '1 hour ago' $SANDBOX/state/output/*"

E2E(status_shows_the_space_that_du_finds)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --wait head -c 3000000 /dev/urandom");
    sh_until(OUTPUT_MB, .out = "3\n");
    sh_until("test $(execctl status --json | jq .disk.bytes) = "
             "$(du -scB1 $SANDBOX/state/* | awk 'END {print $1}')");
    sh("execctl status", .out_has = " in use, 2.9 MiB of it output files; ");
    sh("execctl prune");
    sh_until(OUTPUT_MB, .out = "0\n");
}

static void await_measurement(void)
{
    int64_t now_ms = clock_wall_ms();
    struct peer *peer = peer_connect();

    wait_until(number_at(peer_call(peer, "DiskUsage", "{}"), "parameters.disk.measured_at_ms") >
               now_ms);
}

E2E(a_folder_is_read_again_only_if_it_has_changed_or_has_a_running_job)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --shell 'for g in a b; do head -c 1000000 /dev/urandom; gate $g; done'");
    sh_until(OUTPUT_MB, .out = "1\n");
    sh(AGE_FOLDERS "; execctl status");
    gate_open("a");
    sh_until(OUTPUT_MB, .out = "2\n");
    gate_open("b");
    sh("execctl wait 1; " AGE_FOLDERS);
    await_measurement();
    sh("truncate -s 0 $SANDBOX/state/output/0/*.out");
    await_measurement();
    sh(OUTPUT_MB, .out = "2\n");
    sh("touch $SANDBOX/state/output/0");
    sh_until(OUTPUT_MB, .out = "0\n");
}

E2E(a_dry_run_counts_what_prune_would_delete)
{
    daemon_start(ONE_CHILD);
    sh("seq 3 | execctl submit --wait --each - echo; execctl submit --hold --after 2 true");
    sh("execctl prune --dry-run", .err_has = "would prune 2 of 3 jobs");
    sh("execctl prune --dry-run --older-than 1d --json", .json = "{'changed':0}");
    sh("execctl prune --dry-run 2", .status = 1, .err_has = "would prune nothing");
    sh("execctl list -q; execctl logs 3", .out = "1\n2\n3\n4\n3\n");
    sh("execctl prune", .err_has = "pruned 2 of 3 jobs");
}
