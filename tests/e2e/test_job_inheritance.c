/* What a job takes from its submitter and from its group: variables, limits and niceness. */
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define WITH_ENV "[group default]\nenv = K=group L=group\n"
#define OPEN_FILES "sh -c 'ulimit -Sn; ulimit -Hn'"

E2E(a_variable_that_is_asked_for_beats_the_groups_which_beats_an_inherited_one)
{
    daemon_start(WITH_ENV);
    sh("K=inherited L=inherited execctl run --env K=asked printenv K L", .out = "asked\ngroup\n");
    sh("execctl show --env 1", .out_has = "K=asked");
    sh("execctl run --env K=other printenv K", .out = "other\n");
    sh("execctl run --clean-env --env K=asked /usr/bin/printenv K L", .out = "asked\ngroup\n");
    sh("execctl run --env EXECGROUP_ATTEMPT=9 printenv EXECGROUP_ATTEMPT", .out = "1\n");
}

E2E(a_batch_lines_variable_beats_all_others)
{
    daemon_start(WITH_ENV);
    file_write("jobs", "{\"argv\": [\"printenv\", \"K\", \"L\"], \"env\": {\"K\": \"line\"}}\n"
                       "{\"argv\": [\"printenv\", \"K\", \"L\"], \"env\": {\"L\": \"line\"}}\n");
    sh("execctl submit --wait --env K=asked --batch jobs");
    sh("execctl logs 1; execctl logs 2", .out = "line\ngroup\nasked\nline\n");
    sh("echo K | execctl submit --wait --env K=asked --each - printenv; execctl logs 3",
       .out = "3\nasked\n");
}

E2E(the_shared_env_of_the_socket_stays_below_the_groups)
{
    daemon_start(WITH_ENV);
    peer_call(peer_connect(), "Submit",
              "{'job':{'argv':['printenv','K','L'],'env':['K=shared'],'set_env':['L=set']}}");
    sh("execctl logs -f 1", .out = "group\nset\n");
}

E2E(on_finish_has_the_variables_that_were_asked_for)
{
    daemon_start("[group default]\non_finish = echo $K $EXECGROUP_STATE >heard\n");
    sh("execctl run --env K=asked --env EXECGROUP_STATE=stale true");
    sh_until("cat heard", .out = "asked succeeded\n");
}

E2E(a_variable_that_was_asked_for_is_wiped_by_prune)
{
    daemon_start(NULL);
    sh("execctl run --env TOKEN=hunter2 true; grep -rq hunter2 $SANDBOX/state; execctl prune");
    sh_until("grep -rl hunter2 $SANDBOX/state", .status = 1);
}

E2E(the_variables_of_a_service_are_dropped_and_no_others)
{
    daemon_start(NULL);
    sh("for name in CACHE_DIRECTORY CONFIGURATION_DIRECTORY CREDENTIALS_DIRECTORY LOGS_DIRECTORY "
       "\\\n"
       "  RUNTIME_DIRECTORY STATE_DIRECTORY DEBUG_INVOCATION EXIT_CODE EXIT_STATUS FDSTORE \\\n"
       "  INVOCATION_ID JOURNAL_STREAM LISTEN_FDNAMES LISTEN_FDS LISTEN_PID LISTEN_PIDFDID \\\n"
       "  LOG_NAMESPACE MAINPID MAINPIDFDID MANAGERPID MANAGERPIDFDID MEMORY_PRESSURE_WATCH \\\n"
       "  MEMORY_PRESSURE_WRITE CPU_PRESSURE_WATCH CPU_PRESSURE_WRITE IO_PRESSURE_WATCH \\\n"
       "  IO_PRESSURE_WRITE MONITOR_EXIT_CODE MONITOR_EXIT_STATUS MONITOR_INVOCATION_ID \\\n"
       "  MONITOR_SERVICE_RESULT MONITOR_UNIT NOTIFY_SOCKET PIDFILE REMOTE_ADDR REMOTE_PORT \\\n"
       "  SERVICE_RESULT SO_COOKIE SYSTEMD_EXEC_PID TRIGGER_PATH TRIGGER_TIMER_MONOTONIC_USEC \\\n"
       "  TRIGGER_TIMER_REALTIME_USEC TRIGGER_UNIT WATCHDOG_PID WATCHDOG_USEC \\\n"
       "  LISTEN_PORT MAIN MAINPIDS WATCHDOG_URL; do export $name=marked; done\n"
       "execctl run --env PIDFILE=marked env | sed -n 's/=marked$//p' | LC_ALL=C sort | xargs",
       .out = "LISTEN_PORT MAIN MAINPIDS PIDFILE WATCHDOG_URL\n");
}

E2E(a_job_has_its_submitters_limits)
{
    daemon_start_as("ulimit -Sn 256; ulimit -Hn 1024; exec execgroupd");
    sh("ulimit -Sn 700; ulimit -Hn 800; execctl run " OPEN_FILES, .out = "700\n800\n");
    sh("ulimit -n 900; ulimit -t 500; ulimit -Sf 40000; ulimit -Ss 4000; ulimit -c 0\n"
       "cat /proc/self/limits >own; execctl run cat /proc/self/limits | diff own -");
    /* Each job of a quick batch too, though their runners take them without the daemon. */
    sh("ulimit -n 300; seq 200 | execctl submit --wait --each - --shell 'ulimit -n >>seen; : {}'");
    sh("sort -u seen", .out = "300\n");
    peer_call(peer_connect(), "Submit", "{'job':{'argv':['sh','-c','ulimit -Sn']}}");
    sh("execctl logs -f last", .out = "256\n");
}

E2E(a_job_has_its_submitters_niceness_unless_its_group_is_nicer)
{
    daemon_start("[group calm]\nnice = 17\n");
    int64_t usual = sh_number("nice");

    if (usual > 0)
        test_skip("the tests themselves are niced");
    assert_int_equal(sh_number("nice -n 15 execctl run nice"), usual + 15);
    assert_int_equal(sh_number("execctl run nice"), usual);
    sh("nice -n 15 execctl run -g calm nice", .out = "17\n");
    sh("nice -n 39 execctl run -g calm nice", .out = "19\n");
}

E2E(a_group_below_0_keeps_its_niceness_unless_the_submitter_is_niced)
{
    if (sh_number("nice -n -5 nice") != -5)
        test_skip("it must start at niceness 0, and be allowed to go below");
    daemon_start("[group urgent]\nnice = -5\n");
    sh("execctl run -g urgent nice; nice -n 3 execctl run -g urgent nice", .out = "-5\n3\n");
}

E2E(nobody_gets_more_than_the_daemon_has)
{
    users_create();
    daemon_configure(textf("[daemon]\nsocket_group = %d\n", SOCKET_GID));
    daemon_start_as("ulimit -n 512; exec nice -n 4 execgroupd");
    peer_call(users_connect(ALICE), "Submit",
              "{'job':{'argv':['sh','-c','ulimit -Sn; ulimit -Hn; nice'],'nice':-19,"
              "'limits':'nofile=9000:unlimited'}}");
    const char *bounded = textf("512\n512\n%s", sh("nice -n 4 nice")->out);

    sh("execctl logs -f 1", .out = bounded);
    sh("alice execctl run sh -c 'ulimit -Sn; ulimit -Hn; nice'", .out = bounded);
    sh("ulimit -n 100; alice execctl run " OPEN_FILES, .out = "100\n100\n");
}

E2E(limits_and_niceness_that_make_no_sense_are_refused)
{
    static const char *const options[] = {
        "'limits':'nofile=2:1'",
        "'limits':'files=1:1'",
        "'limits':'nofile=1'",
        "'limits':'nofile=-1:1'",
        "'limits':'as=1:99999999999999999999'",
        "'limits':7",
        "'nice':20",
        "'nice':'low'",
        "'set_env':'K=V'",
    };
    daemon_start(NULL);
    struct peer *peer = peer_connect();

    for (size_t i = 0; i < LENGTH(options); i++)
        expect_json(peer_call(peer, "Submit", textf("{'job':{'argv':['true'],%s}}", options[i])),
                    "{'error':'io.execgroup.InvalidRequest'}");
    expect_json(peer_call(peer, "Submit", "{'jobs':[{'argv':['true'],'nice':1}]}"),
                "{'parameters':{'message':'~as a whole'}}");
}
