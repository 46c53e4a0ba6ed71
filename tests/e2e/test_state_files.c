/* The files of the store are changed under a live daemon, or lie on btrfs. */
#include "tests/support/disk.h"
#include "tests/support/e2e.h"

#define IN_STATE "cd $SANDBOX/state; "

/* Job 1 has ended, 2 is running and 3 waits. Each notes its start. */
static void start_three_jobs(void)
{
    daemon_start(ONE_CHILD);
    sh("execctl run --shell 'echo 1 >>starts'; execctl submit --shell 'echo 2 >>starts; gate a'\n"
       "execctl submit --shell 'echo 3 >>starts'");
    gate_await("a", 1);
}

static void expect_refusals(const char *cause)
{
    sh("execctl submit touch accepted", .status = 75, .err_has = cause);
    sh("execctl cancel 3", .status = 75, .err_has = cause);
    sh("execctl status", .out_has = cause);
}

static void expect_each_to_run_once(void)
{
    gate_open("a");
    sh("execctl wait 1-3; cat starts; test ! -e accepted", .out = "1\n2\n3\n");
    sh("execctl submit true", .out = "4\n");
}

static void expect_restart_to_mend(const char *change, const char *cause)
{
    start_three_jobs();
    sh(textf(IN_STATE "%s", change));
    expect_refusals(cause);
    sh("execctl restart");
    expect_each_to_run_once();
}

E2E(a_deleted_database_is_noticed_and_written_out_again)
{
    expect_restart_to_mend("rm jobs.db", "jobs.db was deleted");
}

E2E(so_is_one_that_is_deleted_with_its_log)
{
    expect_restart_to_mend("rm jobs.db jobs.db-wal", "jobs.db was deleted");
}

E2E(a_replaced_log_is_noticed)
{
    expect_restart_to_mend("cp jobs.db-wal copy; mv copy jobs.db-wal", "jobs.db-wal was replaced");
}

E2E(what_a_deleted_log_held_survives_a_crash)
{
    start_three_jobs();
    sh(IN_STATE "rm jobs.db-wal");
    expect_refusals("jobs.db-wal was deleted");
    daemon_kill();
    daemon_start(NULL);
    expect_each_to_run_once();
}

E2E(a_database_that_is_moved_back_is_used_again)
{
    start_three_jobs();
    sh("mv $SANDBOX/state away");
    expect_refusals("jobs.db was deleted or moved");
    sh("mv away $SANDBOX/state");
    expect_each_to_run_once();
}

static void start_with_backup(void)
{
    daemon_start(NULL);
    sh("execctl run true");
    daemon_stop();
    sh("cp $SANDBOX/state/jobs.db backup");
    daemon_start(NULL);
    sh("execctl run true");
}

E2E(a_replaced_database_is_not_mixed_with_the_old_which_is_kept)
{
    start_with_backup();
    sh("mv backup $SANDBOX/state/jobs.db");
    sh("execctl submit true", .status = 75, .err_has = "jobs.db was replaced");
    daemon_restart();
    expect_states("", "succeeded");
    daemon_stop();
    sh(IN_STATE "mv jobs.db.saved jobs.db");
    daemon_start(NULL);
    expect_states("", "succeeded succeeded");
}

E2E(a_database_that_is_overwritten_is_noticed_and_left_alone)
{
    disk_mount_small("16m");
    start_with_backup();
    sh("cp -p backup $SANDBOX/state/jobs.db");
    sh("execctl submit true", .status = 75, .err_has = "jobs.db was changed");
    daemon_stop();
    sh("cmp backup $SANDBOX/state/jobs.db");
}

E2E(a_log_that_is_emptied_is_noticed)
{
    start_with_backup();
    sh(IN_STATE ": >jobs.db-wal");
    sh("execctl submit true", .status = 75, .err_has = "jobs.db-wal was changed");
}

E2E(a_busy_log_that_is_overwritten_in_its_middle_is_noticed)
{
    start_with_backup();
    sh("for i in $(seq 40); do execctl submit --hold true; done");
    sh(IN_STATE "printf x | dd of=jobs.db-wal bs=1 seek=100 conv=notrunc status=none");
    sh("execctl submit true", .status = 75, .err_has = "jobs.db-wal was changed");
    sh("execctl submit true", .status = 75, .err_has = "jobs.db-wal was changed");
}

/* btrfs frees space at its next commit. The last fillings take what is left in small pieces. */
static void take_all_space(void)
{
    sh(IN_STATE "for size in 1M 64k 4k 4k; do sync -f .\n"
                "dd if=/dev/zero bs=$size status=none >>filler || true; done");
}

static void expect_cancel_and_prune_on_full_btrfs(void)
{
    sh("seq 300 | execctl submit --hold --each - true");
    for (int filling = 0; filling < 3; filling++) {
        take_all_space();
        sh("execctl submit true", .status = 75);
    }
    for (int id = 1; id < 300; id += 30) {
        take_all_space();
        sh(textf("execctl cancel %d-%d", id, id + 29));
        take_all_space();
        sh(textf("execctl prune %d-%d", id, id + 29));
    }
    expect_states("", "");
}

#define COUNT_NO_COW IN_STATE "lsattr -l jobs.db jobs.db-wal reserve | grep -c No_COW"

E2E(cancel_and_prune_work_on_a_btrfs_that_is_kept_full)
{
    disk_mount_btrfs();
    daemon_start(NULL);
    sh_until(COUNT_NO_COW, .out = "3\n");
    expect_cancel_and_prune_on_full_btrfs();
}

E2E(so_they_do_with_files_that_were_made_to_copy_on_write)
{
    disk_mount_btrfs();
    daemon_start(NULL);
    sh("execctl group add kept");
    daemon_kill();
    sh(IN_STATE "for file in jobs.db jobs.db-wal reserve; do cat $file | cat >copy\n"
                "mv copy $file; done");
    sh(COUNT_NO_COW, .status = 1, .out = "0\n");
    daemon_start(NULL);
    sh("execctl status kept");
    sh_until(COUNT_NO_COW, .out = "3\n");
    expect_cancel_and_prune_on_full_btrfs();
}
