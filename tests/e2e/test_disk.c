/* The disk under the state fills or fails. test_startup.c has truncated and newer databases. */
#include "tests/support/disk.h"
#include "tests/support/e2e.h"
#include "tests/support/injection.h"

#define DATABASE "$SANDBOX/state/jobs.db"
#define DATABASE_SUMS "cksum " DATABASE "*"

static void start_on_small_disk(const char *configuration)
{
    disk_mount_small("16m");
    daemon_start(configuration);
    sh("execctl list");
}

E2E(a_full_disk_refuses_submissions_and_everything_else_works)
{
    start_on_small_disk(TWO_CHILDREN);
    sh("execctl run echo kept; execctl submit --shell 'gate a; exit 7'; execctl submit gate b\n"
       "execctl submit touch ran; execctl submit --hold true");
    gate_await("a", 1);
    gate_await("b", 1);
    disk_fill();
    sh("execctl submit true", .status = 75, .err_has = "full");
    sh("execctl status", .out_has = "full");
    sh("execctl logs 1", .out = "kept\n");
    gate_open("a");
    sh("execctl wait 2", .status = 7);
    sh("execctl cancel 3 5; execctl wait 3", .status = 128 + SIGTERM);
    sh("execctl prune 1");
    expect_states("", "failed cancelled queued cancelled");
    disk_make_room();
    sh_until("test -e ran");
    sh("execctl submit true", .out = "6\n");
    sh("execctl status", .out_lacks = "full");
}

E2E(pruning_makes_the_room_that_output_took)
{
    start_on_small_disk(NULL);
    sh("execctl submit --wait head -c 8M /dev/zero");
    disk_fill();
    sh("execctl submit true", .status = 75);
    sh("execctl prune 1; execctl run echo again", .out_has = "again\n");
}

E2E(a_queue_that_filled_the_disk_can_be_cancelled_and_pruned)
{
    start_on_small_disk(NULL);
    sh("while seq 5000 | execctl submit --hold --label bulk --each - true; do :; done",
       .err_has = "full");
    sh("execctl cancel --label bulk; execctl prune --label bulk");
    expect_states("", "");
    sh("execctl run true");
}

E2E(a_batch_too_big_for_the_disk_is_refused_whole)
{
    start_on_small_disk(NULL);
    sh("seq 1000000 | execctl submit --hold --each - true", .status = 75, .err_has = "disk");
    expect_states("", "");
    sh_until("execctl run true");
}

E2E(endless_output_is_cut_short_and_leaves_room_for_other_jobs)
{
    start_on_small_disk(NULL);
    sh("execctl submit --wait --shell 'seq 5000000; exit 7'", .status = 7);
    expect_job(1, "{'history':[{'output_lost':'~No space left'}]}");
    sh("execctl logs 1", .status = 74, .err_has = "No space left");
    sh("execctl logs 1 | head -1; execctl logs 1 -n 1", .out = "1\n5000000\n");
    sh("execctl run echo small", .out = "small\n");
}

/* The second filling takes what the daemon freed for itself. */
E2E(results_outlast_a_disk_with_no_byte_left_and_a_crash_on_it)
{
    start_on_small_disk(NULL);
    sh("execctl submit --shell 'gate a; exit 7'");
    pid_t job = gate_await("a", 1);

    disk_fill();
    sh("execctl submit true", .status = 75);
    disk_fill();
    gate_open("a");
    wait_until(!pid_is_alive(job));
    sh("execctl submit true", .status = 75, .err_has = "full");
    sh("execctl list; execctl show 1");
    daemon_kill();
    daemon_start(NULL);
    sh("execctl status; execctl list");
    disk_make_room();
    sh("execctl wait 1", .status = 7);
    sh("execctl run true");
    expect_states("", "failed succeeded");
}

/* Whatever filled the disk is likely to take the space that the daemon frees, too. */
E2E(the_job_that_keeps_the_disk_full_can_be_cancelled_and_others_pruned)
{
    start_on_small_disk(TWO_CHILDREN);
    sh("execctl submit --wait head -c 4M /dev/zero; execctl submit gate a");
    gate_await("a", 1);
    for (int filling = 0; filling < 3; filling++) {
        disk_fill();
        sh("execctl submit true", .status = 75);
    }
    disk_fill();
    sh("execctl cancel 2; execctl wait 2", .status = 128 + SIGTERM);
    disk_fill();
    sh("execctl prune 1");
}

E2E(a_stopped_daemon_starts_on_a_full_disk)
{
    start_on_small_disk(NULL);
    sh("execctl submit --wait head -c 8M /dev/zero");
    daemon_stop();
    disk_fill();
    daemon_start(NULL);
    expect_states("", "succeeded");
    sh("execctl prune 1; execctl run true");
}

static void outlast_errors_in(const char *calls)
{
    daemon_start(ONE_CHILD);
    sh("execctl submit --shell 'gate a; exit 7'; execctl submit touch ran");
    pid_t job = gate_await("a", 1);

    await_job(1, "{'state':'running'}");
    struct process *tracer = injection_begin(calls, "error=EIO", "");
    sh("execctl submit touch refused", .status = 75, .err_has = "I/O error");
    gate_open("a");
    wait_until(!pid_is_alive(job));
    sh("execctl status", .out_has = "I/O error");
    /* The result is not on disk, so nobody is told. */
    expect_states("", "running queued");
    sh_until("execctl status --json", .json = "{'groups':[{'children':[{'busy':false}]}]}");
    sh("execctl metrics --json",
       .json = "{'groups':[{'jobs':{'queued':1,'running':1,'failed':0},'results':{'failed':0}}]}");
    sh("execctl metrics", .out_has = "run_seconds_count{group=\"default\"} 0\n");
    injection_end(tracer);
    sh_until("test -e ran");
    sh("execctl wait 1", .status = 7);
    await_states("", "failed succeeded");
    sh("execctl metrics", .out_has = "run_seconds_count{group=\"default\"} 2\n");
    sh("execctl run true; test ! -e refused");
}

E2E(failing_writes_are_outlasted)
{
    outlast_errors_in("pwrite64");
}

E2E(failing_syncs_are_outlasted)
{
    outlast_errors_in("fdatasync");
}

E2E(failing_reads_are_outlasted_and_not_taken_for_damage)
{
    daemon_start(NULL);
    sh("seq -f %0200g 40000 | execctl submit --hold --each - true");
    struct process *tracer = injection_begin("pread64", "error=EIO", "");

    sh("execctl list --all >/dev/null", .status = 75, .err_has = "I/O error");
    injection_end(tracer);
    sh_until("execctl run true");
    daemon_stop();
    sh(injection_command("pread64", "error=EIO:when=3+", "-P " DATABASE), .status = 75,
       .err_has = "I/O error");
}

E2E(a_file_system_that_has_shut_down_leaves_the_daemon_answering)
{
    disk_mount_image();
    daemon_start(NULL);
    sh("execctl submit --shell 'gate a; echo unkept; touch ended'");
    gate_await("a", 1);
    disk_break();
    sh("execctl submit true", .status = 75, .err_has = "I/O error");
    gate_open("a");
    sh_until("test -e ended");
    sh("execctl submit true", .status = 75, .err_has = "I/O error");
    sh("execctl status", .out_has = "I/O error");
}

E2E(a_submission_refused_over_a_sync_does_not_come_back_after_a_crash)
{
    daemon_start(NULL);
    sh("execctl submit --hold true");
    injection_begin("fdatasync", "error=EIO", "");
    sh("execctl submit --hold true", .status = 75);
    daemon_kill();
    daemon_start(NULL);
    expect_states("", "queued");
}

E2E(a_shutdown_on_a_failing_disk_loses_no_result)
{
    daemon_start(NULL);
    sh("execctl submit --shell 'gate a; exit 7'");
    gate_await("a", 1);
    struct process *tracer = injection_begin("pwrite64", "error=EIO", "");

    gate_open("a");
    sh_until("grep 'job 1: failed' $SANDBOX/daemon.log");
    daemon_signal(SIGTERM);
    kill(daemon_pid(), SIGINT); /* it may have exited already */
    sh_finish(tracer, .status = ANY_STATUS);
    daemon_start(NULL);
    sh("execctl wait 1", .status = 7);
}

/* Returns the checksums of the damaged files. */
static const char *make_damaged_store(int jobs)
{
    daemon_start(NULL);
    sh(textf("seq -f %%0200g %d | execctl submit --hold --each - true", jobs));
    await_job(jobs, "{'state':'queued'}");
    daemon_stop();
    int64_t page = sh_number("sqlite3 " DATABASE " \"SELECT pageno FROM dbstat WHERE name = 'jobs' "
                             "AND pagetype = 'leaf' LIMIT 1 OFFSET 10\"");
    sh(textf("dd if=/dev/zero of=" DATABASE " bs=4K seek=%d count=1 conv=notrunc", (int)page - 1));
    return sh(DATABASE_SUMS)->out;
}

E2E(a_small_database_with_a_bad_page_is_refused_and_left_alone)
{
    const char *sums = make_damaged_store(1000);

    sh("execgroupd", .status = ANY_FAILURE, .err_has = "damaged");
    sh(DATABASE_SUMS, .out = sums);
}

E2E(a_big_database_takes_no_more_writes_once_a_bad_page_is_read)
{
    const char *sum = make_damaged_store(40000);

    daemon_start(NULL);
    sh("execctl list --all", .status = 75, .err_has = "damaged");
    sh("execctl submit true", .status = 75, .err_has = "damaged");
    sh("execctl status", .out_has = "damaged");
    daemon_stop();
    sh("cksum " DATABASE, .out = sum);
}
