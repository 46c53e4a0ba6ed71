/* The machine loses power. */
#include "tests/support/disk.h"
#include "tests/support/e2e.h"

static void boot(const char *configuration)
{
    disk_mount_image();
    daemon_start(configuration);
}

static void lose_power(void)
{
    disk_cut_power();
    daemon_start(NULL);
}

E2E(the_cut_drops_what_was_not_synced)
{
    disk_mount_image();
    sh("cd $SANDBOX/state; echo kept >a; sync a .; echo dropped >>a");
    disk_cut_power();
    sh("cat $SANDBOX/state/a", .out = "kept\n");
}

E2E(whatever_was_acknowledged_is_there)
{
    static const char *const steps[][2] = {
        {"submit --hold true", "show 1"},
        {"group add g", "status g"},
        {"pause g", "status --json g | jq -e .groups[0].paused"},
        {"edit 1 -g g", "show --json 1 | jq -e '.group == \"g\"'"},
        {"release 1", "show --json 1 | jq -e '.held == false'"},
        {"cancel 1", "show --json 1 | jq -e '.state == \"cancelled\"'"},
        {"prune 1", "submit --hold true | grep -x 2"},
        {"shutdown g --wait", "status --json g | jq -e '.groups[0].state == \"terminated\"'"},
    };

    boot(NULL);
    for (size_t i = 0; i < LENGTH(steps); i++) {
        sh(textf("execctl %s", steps[i][0]));
        lose_power();
        sh(textf("execctl %s", steps[i][1]));
    }
}

E2E(stored_input_is_there_whole)
{
    boot(NULL);
    sh("seq 500000 >in; execctl submit --hold --stdin in cmp - in");
    lose_power();
    sh("execctl release 1; execctl wait 1");
}

E2E(a_state_folder_made_just_before_is_there)
{
    const char *command = "exec execgroupd --state-dir $SANDBOX/state/new/folder";

    disk_mount_image();
    daemon_start_as(command);
    sh("execctl submit --hold true");
    disk_cut_power();
    daemon_start_as(command);
    expect_states("", "queued");
}

E2E(a_result_that_was_told_stands_and_lost_output_is_reported)
{
    boot(NULL);
    sh("execctl run --shell 'seq 10000; exit 7'", .status = 7);
    lose_power();
    sh("execctl wait 1", .status = 7);
    expect_job(1, "{'attempts':1,'history':[{'output_lost':'*'}]}");
    assert_string_not_equal(sh("execctl logs 1", .status = ANY_STATUS)->err, "");
}

E2E(short_output_is_as_safe_as_its_result)
{
    boot(NULL);
    sh("execctl run --shell 'echo a; echo b >&2'");
    lose_power();
    sh("execctl logs 1", .out = "a\n", .err = "b\n");
}

E2E(a_running_job_is_interrupted_and_runs_again_only_with_retries)
{
    boot(TWO_CHILDREN);
    sh("execctl submit gate once; execctl submit --retries 1 gate again\n"
       "execctl submit true; execctl submit --after 1 true");
    gate_await("once", 1);
    gate_await("again", 1);
    lose_power();
    gate_open("again");
    await_states("", "interrupted succeeded succeeded skipped");
    expect_job(1, "{'attempts':1,'reason':'~may have started'}");
    expect_job(2, "{'history':[{'state':'interrupted'},{'state':'succeeded'}]}");
    assert_int_equal(gate_arrivals("once"), 1);
}

E2E(a_job_that_ended_under_a_dead_daemon_keeps_its_result)
{
    boot(NULL);
    sh("execctl submit --shell 'echo $PPID >runner; gate a; exit 7'");
    gate_await("a", 1);
    pid_t runner = (pid_t)sh_number("cat runner");

    daemon_kill();
    gate_open("a");
    wait_until(!pid_is_alive(runner));
    lose_power();
    sh("execctl wait 1", .status = 7);
}

E2E(at_most_64_unstarted_jobs_are_interrupted)
{
    boot(TWO_CHILDREN);
    sh("seq 2000 | execctl submit --each - --shell 'echo {} >>starts'");
    wait_until(count_lines(file_read("starts")) > 500);
    lose_power();
    sh("execctl wait 1-2000", .status = ANY_STATUS, .limit_ms = 4L * PATIENCE_MS);
    sh("sort starts | uniq -d", .out = "");
    /* Each child's own job may have been just short of its first line. */
    assert_in_range(count_lines(file_read("starts")), 2000 - 64 - 2, 2000);
}

E2E(jobs_marked_ahead_are_given_back_when_the_pace_drops)
{
    boot(ONE_CHILD);
    sh("seq 200 | execctl submit --each - --shell '[ {} != 100 ] || gate a'");
    gate_await("a", 1);
    sh("sleep 0.1; execctl show 101; execctl show 101");
    lose_power();
    await_group("default", "{'jobs':{'succeeded':199,'interrupted':1}}");
}

E2E(the_daemons_shutdown_ends_with_the_boot)
{
    boot(ONE_CHILD);
    sh("execctl submit gate a; execctl submit true");
    gate_await("a", 1);
    sh("execctl shutdown");
    lose_power();
    sh("execctl wait 2; execctl run true");
}
