/* The database's migration: whole or not at all, in bounded memory, and with news for systemd. */
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "tests/support/disk.h"
#include "tests/support/injection.h"
#include "tests/upgrade/release.h"

#define MIGRATING "upgrading the database"
#define JOBS "old-execctl list --all --json | jq -c '[.id, .state, .argv, .due_at_ms]' | cksum"
#define JOBS_FOR_SEVERAL_WRITES 15000 /* of the migration's log */
/* On a copy, since sqlite3 would fold the log in. */
#define SQL(query) "rm -f jobs.db*; cp ../state/jobs.db* .; sqlite3 jobs.db \"" query "\""

/* Leaves a store of the release that is still partly in its log, and a copy of it in `released`.
 * Gives what JOBS printed. Delayed jobs are the dearest to migrate. */
static const char *store_of_release(int delayed_jobs)
{
    release_start(ONE_CHILD);
    sh(textf("execctl run true; execctl submit --hold true; execctl submit --hold true\n"
             "execctl edit 2 --after 3; seq %d | execctl submit --delay 1h --each - true",
             delayed_jobs));
    await_job(delayed_jobs + 3, "{'state':'queued'}");
    const char *jobs = sh(JOBS)->out;

    daemon_kill();
    sh("mkdir released; cp ../state/jobs.db* released");
    upgrade_install();
    return jobs;
}

static void restore_store(void)
{
    sh("rm ../state/jobs.db*; cp released/* ../state; : >../daemon.log");
}

static void expect_whole_store(const char *jobs)
{
    daemon_start(NULL);
    sh(JOBS, .out = jobs);
    daemon_kill();
    sh(SQL("PRAGMA integrity_check; PRAGMA user_version"), .out = "ok\n2\n");
}

/* The migration runs on the main thread. False if the daemon came up without meeting the fault. */
static bool start_with_fault(const char *call, const char *fault, int when)
{
    struct process *daemon =
        sh_start(injection_command(call, textf("%s:when=%d", fault, when), MAIN_THREAD));

    wait_until(!process_is_running(daemon) || strstr(file_read(daemon->err_path), "listening"));
    if (!process_is_running(daemon))
        return true;
    process_signal(daemon, SIGKILL);
    sh_finish(daemon, .status = 128 + SIGKILL);
    return injection_has_struck();
}

/* Gives the number of calls that were struck. */
static int strike_each(const char *call, const char *fault, const char *jobs)
{
    for (int when = 1;; when++) {
        restore_store();
        if (!start_with_fault(call, fault, when))
            return when - 1;
        expect_whole_store(jobs);
    }
}

E2E(a_kill_at_each_write_and_sync_leaves_a_whole_store)
{
    const char *jobs = store_of_release(10);

    assert_true(strike_each("pwrite64", "signal=KILL", jobs) > 0);
    assert_true(strike_each("fdatasync", "signal=KILL", jobs) > 0);
}

/* As the release leaves them when it dies between a commit and the starts. */
E2E(jobs_that_were_claimed_and_never_started_run_once)
{
    release_start(ONE_CHILD);
    sh("execctl pause default; seq 4 | execctl submit --each - sh -c 'echo $0 >>ran'");
    await_job(4, "{'state':'queued'}");
    daemon_kill();
    sh("sqlite3 ../state/jobs.db 'UPDATE jobs SET phase = 6 WHERE id IN (1, 3);"
       "UPDATE tallies SET jobs = 2 WHERE phase = 5;"
       "REPLACE INTO tallies SELECT account, 6, 2 FROM tallies WHERE phase = 5'");
    upgrade_install();
    daemon_start(NULL);
    sh("execctl resume default; execctl wait 1-4; cat ran", .out = "1\n2\n3\n4\n");
}

E2E(a_failing_sync_leaves_a_whole_store)
{
    assert_true(strike_each("fdatasync", "error=EIO", store_of_release(10)) > 0);
}

E2E(a_power_cut_at_each_sync_leaves_a_whole_store)
{
    bool has_struck = true;
    int when = 0;

    disk_mount_image();
    const char *jobs = store_of_release(2000);
    while (has_struck) {
        restore_store();
        sh("sync -f ../state");
        has_struck = start_with_fault("fdatasync", "signal=KILL", ++when);
        disk_cut_power();
        expect_whole_store(jobs);
    }
    assert_true(when > 1);
}

E2E(the_reserve_is_enough_for_a_usual_store_on_a_full_disk)
{
    disk_mount_small("16m");
    const char *jobs = store_of_release(10);

    disk_fill();
    expect_whole_store(jobs);
}

E2E(a_store_that_has_no_room_to_migrate_stays_as_it_was)
{
    disk_mount_small("32m");
    release_start(NULL);
    sh("seq 90000 | execctl submit --delay 1h --each - true");
    await_job(90000, "{'state':'queued'}");
    daemon_stop();
    upgrade_install();
    sh("rm ../state/reserve");
    disk_fill();
    sh("truncate -s -256K ../state/filler; execgroupd", .status = 75, .err_has = "free some space");
    sh("execgroupd", .status = 75, .err_has = "No space left");
    sh(SQL("PRAGMA integrity_check; PRAGMA user_version"), .out = "ok\n1\n");
    disk_make_room();
    daemon_start(NULL);
    expect_group("default", "{'jobs':{'queued':90000}}");
}

/* Without comments, quotes and blanks. */
#define SCHEMA                                                                                     \
    SQL("PRAGMA user_version; PRAGMA application_id; PRAGMA auto_vacuum; PRAGMA journal_mode;"     \
        "SELECT sql || ';' FROM sqlite_schema ORDER BY name")                                      \
    " | sed 's/--.*//' | tr -d ' \"\\n' | tr ';' '\\n'"

E2E(a_migrated_schema_equals_a_fresh_one)
{
    release_start(NULL);
    upgrade(BY_STOP);
    daemon_stop();
    sh(SCHEMA " >migrated; rm -r ../state");
    daemon_start(NULL);
    daemon_stop();
    sh(SCHEMA " >fresh; grep -q 'CREATETABLEjobs(' fresh; diff migrated fresh");
}

/* A client gives up when it has not been able to connect for 30 s. Once connected, it waits. */
E2E(clients_can_connect_while_the_store_migrates)
{
    store_of_release(JOBS_FOR_SEVERAL_WRITES);
    struct process *daemon =
        sh_start(injection_command("pwrite64", "signal=STOP:when=1", MAIN_THREAD));

    wait_until(strstr(file_read(sandbox_path("trace")), "stopped by SIGSTOP"));
    sh(SQL("PRAGMA user_version"), .out = "1\n");
    struct peer *peer = peer_connect();
    peer_send(peer, "{'method':'io.execgroup.Wait','parameters':{'select':{'ids':'1'}}}");
    process_signal(daemon, SIGCONT);
    expect_json(peer_receive(peer), "{'parameters':{'job':{'state':'succeeded'}}}");
}

/* Stands in for systemd, for the daemons that start from now on. */
static int listen_for_notices(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof(address.sun_path), "%s", sandbox_path("notices"));
    assert_int_equal(bind(listener, (const void *)&address, sizeof(address)), 0);
    setenv("NOTIFY_SOCKET", address.sun_path, true);
    return listener;
}

/* NULL if none comes in time. */
static const char *next_notice(int listener, int limit_ms)
{
    char notice[1024];

    if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, limit_ms) != 1)
        return NULL;
    ssize_t size = recv(listener, notice, sizeof(notice), 0);
    return textf("%.*s", (int)size, notice);
}

/* Until it is ready, each notice must put off both of systemd's timers. WATCHDOG=1 would not: it
 * sets the watchdog back to its usual time, which one slow sync can outlast. */
static void expect_notices_of_migration(int listener)
{
    const char *notice;

    do
        assert_non_null(notice = next_notice(listener, PATIENCE_MS));
    while (!strstr(notice, MIGRATING));
    while (!strstr(notice, "READY=1")) {
        assert_non_null(strstr(notice, "EXTEND_TIMEOUT_USEC="));
        assert_null(strstr(notice, "WATCHDOG=1"));
        assert_non_null(notice = next_notice(listener, PATIENCE_MS));
    }
    assert_non_null(strstr(notice, "WATCHDOG=1"));
}

E2E(systemd_hears_of_a_migration_at_a_start)
{
    store_of_release(10);
    AUTO_CLOSE int listener = listen_for_notices();

    sh_start("exec execgroupd");
    expect_notices_of_migration(listener);
}

E2E(two_million_jobs_migrate_in_bounded_memory_while_systemd_waits_for_a_restart)
{
    AUTO_CLOSE int listener = listen_for_notices();

    release_start(NULL);
    struct process *filling = sh_start("seq 2000000 | execctl submit --delay 1h --each - true\n"
                                       "until execctl show 2000000; do :; done");
    wait_until(!next_notice(listener, 0) && !process_is_running(filling));
    upgrade_install();
    struct process *restart = sh_start("execctl restart");
    expect_notices_of_migration(listener);
    sh_finish(restart, .status = 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    assert_in_range(daemon_peak_memory_kb(), 1, 32 << 10);
#endif
    sh("grep -E '" MIGRATING ".* step [0-9]+ of [0-9]+' ../daemon.log");
    expect_group("default", "{'jobs':{'queued':2000000}}");
}
