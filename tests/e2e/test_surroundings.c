/* What changes around a daemon: its socket, its host, its environment and its log. */
#include <sys/socket.h>

#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define IN_RUN "export EXECGROUP_SOCKET=$PWD/run/deep/control; "

static void expect_reachable_after(const char *removal)
{
    sh(IN_RUN "execgroupd --daemonize; execctl submit --shell 'gate a; execctl submit true'");
    for (int time = 0; time < 2; time++) {
        sh(removal);
        sh_until(IN_RUN "execctl status");
    }
    gate_open("a");
    sh(IN_RUN "execctl logs -f 1; stat -c %a $EXECGROUP_SOCKET", .out = "2\n600\n");
    sh(IN_RUN "execctl restart; execctl shutdown --wait; test ! -e $EXECGROUP_SOCKET");
}

E2E(a_removed_socket_comes_back)
{
    expect_reachable_after("rm run/deep/control");
}

E2E(a_socket_whose_folder_is_removed_comes_back)
{
    expect_reachable_after("rm -r run");
}

E2E(a_socket_whose_folder_is_moved_comes_back)
{
    expect_reachable_after("mv run $(mktemp -u old.XXXXXX)");
}

E2E(a_socket_that_comes_back_lets_the_same_users_in)
{
    users_share_daemon("");
    sh("rm $EXECGROUP_SOCKET");
    sh_until("alice execctl run true");
    sh("stat -c '%a %g' $EXECGROUP_SOCKET", .out = "660 60100\n");
}

E2E(what_has_taken_the_place_of_the_socket_is_left_alone)
{
    struct process *first = daemon_start(NULL);

    daemon_signal(SIGSTOP);
    sh("rm $EXECGROUP_SOCKET; execgroupd --daemonize --state-dir $PWD/second");
    daemon_signal(SIGCONT);
    sh_until("grep 'socket is gone' $SANDBOX/daemon.log");
    process_signal(first, SIGTERM);
    daemon_await_exit();
    sh("execctl run true; execctl shutdown --wait");
}

/* As under logind, only root can make the runtime folder. */
#define ALICE_DOES                                                                                 \
    "unset EXECGROUP_SOCKET; export HOME=$PWD/home XDG_RUNTIME_DIR=$PWD/users/alice; alice "
#define LOG_IN "install -d -m 700 -o 61001 users/alice"

static void start_in_login(void)
{
    users_create();
    sh("install -d -m 755 users; install -d -o 61001 home; " LOG_IN);
    sh(ALICE_DOES "$PROGRAMS/execgroupd --daemonize");
}

E2E(a_users_daemon_and_its_jobs_carry_on_after_logout)
{
    start_in_login();
    sh(ALICE_DOES "execctl submit --shell 'gate a; execctl run echo nested'");
    gate_await("a", 1);
    sh("rm -r users/alice");
    const char *socket = sh("ls -li --full-time home/.local/state/execgroupd/control")->out;
    sh(ALICE_DOES "execctl restart");
    sh("ls -li --full-time home/.local/state/execgroupd/control", .out = socket);
    sh(ALICE_DOES "env -u XDG_RUNTIME_DIR execctl status");
    gate_open("a");
    sh(ALICE_DOES "execctl logs -f 1", .out = "nested\n");
    sh(LOG_IN);
    sh_until("alice execctl --socket users/alice/execgroupd/control status");
    sh(ALICE_DOES "execctl shutdown --wait");
    sh("find home -name 'control*'", .out = "");
}

E2E(a_shutdown_after_logout_leaves_its_outcome)
{
    start_in_login();
    sh("rm -r users/alice");
    sh(ALICE_DOES "execctl shutdown --wait; alice execctl await");
}

static void require_namespaces(void)
{
    if (sh("unshare --mount --uts true", .status = ANY_STATUS)->status != 0)
        test_skip("cannot make mount and UTS namespaces");
}

E2E(a_socket_that_is_mounted_over_comes_back)
{
    require_namespaces();
    file_write("script", IN_RUN "execgroupd --daemonize; mount -t tmpfs login run\n"
                                "until execctl run true; do :; done; execctl shutdown --wait");
    sh("unshare --mount sh -e script");
}

/* A command line for a host of that name, machine id and boot. */
static const char *on_host(const char *name, int machine, int boot, const char *command)
{
    require_namespaces();
    if (access("/etc/machine-id", F_OK) < 0)
        test_skip("there is no /etc/machine-id to mount over");
    file_write(textf("machine%d", machine), textf("%032d\n", machine));
    file_write(textf("boot%d", boot), textf("%036d\n", boot));
    return textf("exec unshare --mount --uts sh -ec 'echo %s >/proc/sys/kernel/hostname\n"
                 "mount --bind machine%d /etc/machine-id\n"
                 "mount --bind boot%d /proc/sys/kernel/random/boot_id; exec %s'",
                 name, machine, boot, command);
}

/* To a host that shares the folder, a live daemon looks like this: no lock, and a dead socket. */
static void crash_on_first_host(void)
{
    daemon_start_as(on_host("one", 1, 1, "execgroupd"));
    sh("execctl submit --hold true", .out = "1\n");
    daemon_kill();
}

E2E(state_that_another_host_has_open_is_refused_until_it_is_taken_over)
{
    const char *list = "ls -li --full-time $SANDBOX/state $EXECGROUP_SOCKET";

    crash_on_first_host();
    const char *before = sh(list)->out;
    sh(on_host("two", 2, 2, "execgroupd --daemonize"), .status = 75, .err_has = "host, 'one'");
    sh(on_host("clone", 1, 2, "execgroupd"), .status = 75, .err_has = "host, 'one'");
    sh(on_host("one", 2, 2, "execgroupd"), .status = 75,
       .err_has = textf("'rm %s'", sandbox_path("state/host")));
    sh(list, .out = before);
    sh("rm $SANDBOX/state/host");
    daemon_start_as(on_host("two", 2, 2, "execgroupd"));
    expect_states("", "queued");
}

E2E(another_hosts_socket_is_left_alone_whatever_the_state)
{
    setenv("EXECGROUP_SOCKET", sandbox_path("state/control"), true);
    sh(on_host("one", 1, 1, "execgroupd --daemonize"));
    pid_t daemon = (pid_t)sh_number("execctl status --json | jq .pid");
    assert_int_equal(kill(daemon, SIGKILL), 0);
    const char *before = sh("ls -i $EXECGROUP_SOCKET")->out;
    sh(on_host("two", 2, 2, "execgroupd --state-dir own"), .status = 75, .err_has = "--socket");
    sh("ls -i $EXECGROUP_SOCKET; test ! -e own", .out = before);
}

E2E(a_crash_a_new_name_or_a_reboot_of_the_same_host_needs_no_hand)
{
    crash_on_first_host();
    daemon_start_as(on_host("renamed", 1, 1, "execgroupd"));
    daemon_kill();
    daemon_start_as(on_host("renamed", 1, 2, "execgroupd"));
    expect_states("", "queued");
}

E2E(state_that_was_shut_down_can_be_moved_to_another_host)
{
    daemon_start_as(on_host("one", 1, 1, "execgroupd"));
    sh("execctl submit --hold true; execctl restart");
    daemon_stop();
    daemon_start_as(on_host("two", 2, 2, "execgroupd"));
    expect_states("", "queued");
}

static bool is_asleep(void)
{
    const char *ticks = textf("cut -d ' ' -f 14,15 /proc/%d/stat", daemon_pid());
    const char *before = sh(ticks)->out;

    usleep(500 * 1000);
    return strcmp(sh(ticks)->out, before) == 0;
}

E2E(libevents_variables_are_ignored)
{
    daemon_start_as("EVENT_NOEPOLL=1 EVENT_NOPOLL=1 EVENT_SHOW_METHOD=1 "
                    "EVENT_EPOLL_USE_CHANGELIST=1 exec execgroupd");
    sh("execctl submit gate a");
    struct peer *peer = peer_connect();
    peer_send(peer, "{'method':'io.execgroup.Wait','parameters':{'select':{'ids':'1'}}}");
    assert_int_equal(shutdown(peer->socket, SHUT_WR), 0);
    wait_until(is_asleep());
    gate_open("a");
    assert_null(json_object_get(peer_receive(peer), "error"));
    sh("cat $SANDBOX/daemon.log", .out_lacks = "libevent");
}

#define LOG "$SANDBOX/state/daemon.log"

E2E(a_daemonized_daemon_has_a_log_that_status_names)
{
    const char *line = textf("Log: %s\n", sandbox_path("state/daemon.log"));

    sh("execgroupd --daemonize; execctl status", .out_has = line);
    sh("execctl restart; execctl status", .out_has = line);
    sh("execctl run false || grep -c 'listening on\\|job 1: failed' " LOG, .out = "3\n");
    sh("rm " LOG "; execctl reload; cat " LOG, .out_has = "reloaded");
}

E2E(the_log_keeps_to_two_files_of_bounded_size)
{
    sh("execgroupd --daemonize");
    for (int time = 0; time < 2; time++)
        sh("head -c 1M /dev/zero >>" LOG "; execctl reload");
    sh("cat " LOG "* | wc -c | awk '{print $1 < 1100000}'; grep -c . " LOG, .out = "1\n1\n");
}

E2E(a_daemon_in_the_foreground_has_no_log_file)
{
    daemon_start(NULL);
    sh("execctl status; test ! -e " LOG, .out_lacks = "Log:");
}
