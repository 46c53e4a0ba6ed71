/* Many users share one root daemon: who gets in, and whom a job runs as. */
#include "tests/support/disk.h"
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define NOT_PERMITTED "{'error':'io.execgroup.NotPermitted'}"
#define CREDENTIALS "grep -E '^(Uid|Gid|Groups|Cap(Inh|Prm|Eff|Amb)):' /proc/self/status"

E2E(a_job_has_exactly_its_submitters_credentials)
{
    static const char *const users[] = {"alice", "bob", "", "setpriv --regid 7 --groups 8,9",
                                        "setpriv --reuid 61009 --regid 60100 --clear-groups"};

    users_create();
    daemon_configure("[daemon]\nsocket_group = 60100\n" ONE_CHILD);
    daemon_start_as("exec setpriv --groups 4,6 execgroupd");
    for (size_t i = 0; i < LENGTH(users); i++)
        sh(textf("%s execctl run " CREDENTIALS, users[i]),
           .out = sh(textf("%s " CREDENTIALS, users[i]))->out);
}

E2E(credentials_outlast_a_restart_and_what_root_does_to_the_job)
{
    users_share_daemon(ONE_CHILD);
    sh("alice execctl submit --hold sh -c 'id -u; id -G; exit 3'");
    daemon_restart();
    sh("execctl edit 1 --priority 2; execctl release 1; execctl wait 1", .status = 3);
    sh("execctl retry 1; execctl wait 1", .status = 3);
    sh("execctl logs --attempt 2 1", .out = "61001\n61001 60100 60200\n");
}

E2E(nothing_that_a_client_says_changes_who_it_is)
{
    users_share_daemon(ONE_CHILD);
    struct peer *alice = users_connect(ALICE);

    expect_json(peer_call(alice, "Submit", "{'job':{'argv':['id'],'uid':0}}"), "{'error':'*'}");
    expect_json(peer_call(alice, "Submit", "{'job':{'argv':['id']},'user':'root'}"),
                "{'error':'*'}");
    sh("alice env USER=root LOGNAME=root SUDO_UID=0 execctl run id -u", .out = "61001\n");
    expect_job(1, "{'uid':61001}");
}

E2E(what_a_user_names_is_opened_as_that_user)
{
    users_share_daemon(ONE_CHILD);
    sh("mkdir -m 700 private; mkdir -m 777 private/inner; cp /bin/true private/tool; "
       "install -m 700 /bin/true roots; execctl run --cwd $PWD/private/inner ../tool");
    expect_json(peer_call(users_connect(ALICE), "Submit",
                          textf("{'job':{'argv':['true'],'cwd':'%s'}}",
                                sandbox_path("work/private/inner"))),
                "{'parameters':{'first':2}}");
    sh("alice execctl wait 2", .status = 126);
    expect_job(2, "{'reason':'~Permission denied'}");
    sh("alice execctl run ./roots", .status = 126);
    sh("alice execctl run --env PATH=$PWD/private tool", .status = 127);
}

/* The loader writes a file for every program that starts with these variables. */
E2E(a_users_environment_reaches_no_program_that_runs_as_root)
{
    users_share_daemon(ONE_CHILD);
    sh("mkdir -m 777 traces; "
       "alice execctl run --env LD_DEBUG=files --env LD_DEBUG_OUTPUT=$PWD/traces/of true; "
       "stat -c %u traces/*",
       .out = "61001\n");
}

E2E(a_groups_launcher_and_on_finish_run_as_the_jobs_user)
{
    users_share_daemon(ONE_CHILD "launcher = sh -c 'id -u; exec \"$@\"' sh\n"
                                 "on_finish = id -u >finished\n");
    sh("alice execctl run true", .out = "61001\n");
    sh_until("cat finished", .out = "61001\n");
}

E2E(a_job_can_write_to_its_streams_by_name_and_holds_nothing_of_roots)
{
    users_share_daemon(ONE_CHILD);
    sh("alice execctl run sh -c 'echo a >/dev/stdout; echo b >/dev/stderr; ls /proc/$$/fd'",
       .out = "a\n0\n1\n2\n", .err = "b\n");
    sh("alice execctl run sh -c 'kill -0 $PPID'", .status = 1, .err_has = "not permitted");
}

E2E(a_job_takes_neither_soft_limits_nor_variables_from_the_daemon)
{
    const char *report = "sh -c 'ulimit -Sn; ulimit -St; nice; echo \"[$OF_THE_DAEMON]\"'";

    users_create();
    daemon_configure("[daemon]\nsocket_group = 60100\n");
    daemon_start_as("ulimit -Sn 500; ulimit -St 900; OF_THE_DAEMON=1 exec nice -n 19 execgroupd");
    sh(textf("ulimit -Sn 200; ulimit -St 1000; alice execctl run %s", report),
       .out = "200\n1000\n19\n[]\n");
}

E2E(only_the_socket_group_may_connect_whatever_the_sockets_mode)
{
    users_share_daemon(ONE_CHILD);
    sh("stat -c '%a %u %g' $EXECGROUP_SOCKET", .out = "660 0 60100\n");
    sh("alice execctl run true");
    sh("mallory execctl submit true", .status = 77, .err_has = "socket_group");
    sh("chmod 666 $EXECGROUP_SOCKET");
    expect_json(peer_receive(users_connect(MALLORY)), NOT_PERMITTED);
    sh("mallory execctl submit true", .status = 77, .err_has = "socket_group");
    expect_states("", "succeeded");
}

E2E(without_a_socket_group_only_root_may_connect_and_a_reload_changes_that)
{
    users_create();
    daemon_start(ONE_CHILD);
    sh("alice execctl status", .status = 77);
    daemon_configure("[daemon]\nsocket_group = users\n");
    sh("execctl reload; setpriv --reuid 61009 --regid 61009 --groups users execctl run true");
    sh("alice execctl status", .status = 77);
    daemon_configure("");
    sh("execctl reload; stat -c %a $EXECGROUP_SOCKET", .out = "600\n");
}

E2E(allow_narrows_who_may_put_jobs_in_a_group)
{
    users_share_daemon("[group team]\nallow = @60200\n[group bobs]\nallow = 61002\n");
    sh("alice execctl run -g team true; bob execctl run -g bobs true; execctl run -g bobs true");
    sh("bob execctl submit -g team true", .status = 77, .err_has = "team");
    sh("alice execctl submit -g bobs true", .status = 77, .err_has = "bobs");
    sh("printf '{\"argv\":[\"true\"]}\\n{\"argv\":[\"true\"],\"group\":\"team\"}\\n' | "
       "bob execctl submit --batch -",
       .status = 77);
    sh("bob execctl submit --hold true", .out = "4\n");
    sh("bob execctl edit 4 -g team", .status = 77);
    expect_job(4, "{'group':'default'}");
}

E2E(a_user_who_is_no_longer_allowed_cannot_retry)
{
    users_share_daemon("");
    sh("execctl group add team --allow 61001; alice execctl run -g team false", .status = 1);
    sh("execctl group set team --allow 61002; alice execctl retry 1", .status = 77);
    expect_job(1, "{'state':'failed','attempts':1}");
}

E2E(only_root_manages_groups_and_the_daemon)
{
    static const char *const commands[] = {
        "group add other",
        "group set spare --children 2",
        "group remove spare",
        "pause spare",
        "resume spare",
        "start spare",
        "shutdown spare",
        "shutdown",
        "reload",
        "restart",
    };

    users_share_daemon("");
    sh("execctl group add spare --children 1");
    const char *before = sh("execctl status --json")->out;

    for (size_t i = 0; i < LENGTH(commands); i++)
        sh(textf("alice execctl %s", commands[i]), .status = 77, .err_has = "only root");
    sh("execctl status --json", .out = before);
    sh("execctl shutdown --wait; alice execctl await");
}

static void start_alices_daemon(void)
{
    users_create();
    sh("chown 61001 $SANDBOX");
    daemon_start_as("exec alice execgroupd");
}

E2E(a_daemon_that_is_not_root_runs_only_its_owners_jobs)
{
    start_alices_daemon();
    sh("alice execctl group add own; alice execctl run -g own id -u", .out = "61001\n");
    assert_null(users_connect(BOB));
    sh("chmod 666 $EXECGROUP_SOCKET");
    expect_json(peer_receive(users_connect(BOB)), NOT_PERMITTED);
    expect_json(peer_call(peer_connect(), "Submit", "{'job':{'argv':['true']}}"), NOT_PERMITTED);
    expect_json(peer_call(peer_connect(), "List", "{}"), "{'parameters':{'jobs':[{'id':1}]}}");
    sh("alice execctl shutdown --wait");
    daemon_await_exit();
}

E2E(execctl_sends_nothing_to_another_users_daemon)
{
    static const char *const users[] = {"bob", ""};

    start_alices_daemon();
    sh("chmod 666 $EXECGROUP_SOCKET");
    for (size_t i = 0; i < LENGTH(users); i++)
        sh(textf("%s execctl submit true", users[i]), .status = 77,
           .err_has = "neither root nor you");
}

E2E(a_user_of_short_jobs_goes_before_one_of_long_jobs_whatever_the_priority)
{
    users_share_daemon(ONE_CHILD);
    sh("install -m 666 /dev/null order; execctl submit gate a");
    gate_await("a", 1);
    sh("seq 2 | alice execctl submit --priority 1000 --each - --shell 'echo a >>order; sleep "
       "0.{}9'");
    sh("seq 2 | bob execctl submit --priority -5 --each - --shell 'echo b >>order; : {}'");
    gate_open("a");
    sh("execctl wait --all; tr -d '\\n' <order", .out_has = "ba");
}

E2E(priority_orders_a_users_own_jobs)
{
    users_share_daemon(ONE_CHILD);
    sh("install -m 666 /dev/null order; execctl submit gate a");
    gate_await("a", 1);
    sh("for n in 1 2 3; do alice execctl submit --priority $n --shell \"echo $n >>order\"; "
       "bob execctl submit --shell 'echo b >>order'; done");
    gate_open("a");
    sh("execctl wait --all; tr -d 'b\\n' <order", .out = "321");
}

E2E(a_newcomer_does_not_wait_for_a_backlog_under_any_chooser)
{
    static const char *const choosers[] = {"next-idle", "round-robin", "key-hash"};

    users_share_daemon("");
    for (size_t i = 0; i < LENGTH(choosers); i++) {
        sh(textf("g=%s; execctl group add $g --children 2 --chooser $g; "
                 "seq 20000 | alice execctl submit -g $g --priority 9 --each - true; "
                 "bob execctl run -g $g true; execctl pause $g",
                 choosers[i]));
        assert_true(sh_number(textf("execctl status --json %s | jq '.groups[0].jobs.queued'",
                                    choosers[i])) > 0);
    }
}

E2E(one_users_output_leaves_room_for_the_store_and_for_others)
{
    disk_mount_small("32m");
    users_share_daemon(TWO_CHILDREN);
    sh("seq 4 | alice execctl submit --wait --each - --shell 'head -c 64M /dev/zero; : {}'");
    expect_job(1, "{'state':'succeeded','history':[{'output_lost':'*'}]}");
    sh("bob execctl run echo kept; test -s $SANDBOX/state/reserve", .out = "kept\n");
}
