/* Schedules over the socket: their jobs, refusals, users, shutdowns, and what idle ones cost. */
#include <fcntl.h>
#include <grp.h>
#include <inttypes.h>
#include <sys/file.h>

#include "tests/support/disk.h"
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define NAME "{'name':'s'}"
/* It keeps its first jobs however slow the test is. */
#define OFTEN "'every_ms':100,'keep':100000,"
#define RARELY "'every_ms':8640000000,"
#define TRUE_JOB "'job':{'argv':['true']}"
#define ANSWER(pattern) "{'parameters':" pattern "}"
#define REFUSAL(error, text) textf("{'error':'~%s','parameters':{'message':'~%s'}}", error, text)

#define expect_schedule(peer, pattern)                                                             \
    expect_json(peer_call(peer, "ShowSchedule", NAME), ANSWER("{'schedule':" pattern "}"))
#define await_schedule(peer, pattern)                                                              \
    wait_until(pattern_matches(ANSWER("{'schedule':" pattern "}"),                                 \
                               peer_call(peer, "ShowSchedule", NAME)))
#define add(peer, fields) expect_json(try_add(peer, fields), ANSWER("{'schedule':{'name':'s'}}"))

static json_t *try_add(struct peer *peer, const char *fields)
{
    return peer_call(peer, "AddSchedule", textf("{'name':'s',%s}", fields));
}

static struct peer *start(void)
{
    daemon_start(TWO_CHILDREN);
    return peer_connect();
}

/* Passes over other events, and gives the first that matches. */
static json_t *await_event(struct peer *listener, const char *pattern)
{
    for (;;) {
        const json_t *events = value_at(peer_receive(listener), "parameters.events");
        json_t *event;
        size_t index;

        assert_non_null(events);
        json_array_foreach(events, index, event)
            if (pattern_matches(pattern, event))
                return event;
    }
}

E2E(a_schedule_makes_ordinary_jobs_that_are_never_last)
{
    struct peer *peer = start();

    sh("execctl run echo mine");
    add(peer, OFTEN "'job':{'argv':['echo $A $EXECGROUP_SCHEDULED_AT'],'shell':true,"
                    "'env':['A=a'],'name':'n','retries':2,'timeout_ms':60000}");
    await_schedule(peer, "{'last_result':{'state':'succeeded'},'last_success_at_ms':'*'}");
    peer_call(peer, "PauseSchedule", NAME);
    expect_job(2, "{'label':'s','name':'n','retries':2,'timeout_ms':60000}");
    sh("execctl logs 2 | grep -Ex 'a [0-9-]{10}T[0-9:]{8}(\\.[0-9]{3})?Z'");
    sh("execctl logs; execctl logs last", .out = "mine\nmine\n");
    expect_json(peer_call(peer, "Show", "{}"), ANSWER("{'job':{'id':1}}"));
}

E2E(a_schedule_shows_its_definition_and_outlasts_a_restart)
{
    struct peer *peer = start();

    add(peer, "'cron':'0 0 29 2 *','tz':'Asia/Tokyo','jitter_ms':5,'overlap':'queue',"
              "'missed':'skip','keep':7,'job':{'argv':['a','b'],'cwd':'/tmp'}");
    peer_call(peer, "PauseSchedule", NAME);
    daemon_restart();
    peer = peer_connect();
    expect_schedule(peer, "{'paused':true,'next_at_ms':null,'next_times_at_ms':[]}");
    peer_call(peer, "ResumeSchedule", NAME);
    expect_schedule(peer, "{'cron':'0 0 29 2 *','tz':'Asia/Tokyo','jitter_ms':5,'overlap':'queue',"
                          "'missed':'skip','keep':7,'argv':['a','b'],'cwd':'/tmp','paused':false,"
                          "'next_utc_offsets_s':[32400,32400,32400,32400,32400]}");
    peer_call(peer, "RemoveSchedule", NAME);
    for (const char *const *method = (const char *[]){"ShowSchedule", "RemoveSchedule",
                                                      "RunSchedule", "PauseSchedule", NULL};
         *method; method++)
        expect_json(peer_call(peer, *method, NAME), REFUSAL("NoSuchSchedule", "no schedule"));
}

E2E(a_name_is_added_once_and_a_repeated_request_is_answered_again)
{
    struct peer *peer = start();

    add(peer, RARELY "'request_id':'r'," TRUE_JOB);
    expect_json(peer_call(peer, "RunSchedule", "{'name':'s','request_id':'q'}"),
                ANSWER("{'id':1}"));
    daemon_kill();
    daemon_start(NULL);
    peer = peer_connect();
    add(peer, RARELY "'request_id':'r'," TRUE_JOB);
    expect_json(peer_call(peer, "RunSchedule", "{'name':'s','request_id':'q'}"),
                ANSWER("{'id':1}"));
    expect_json(try_add(peer, RARELY TRUE_JOB), REFUSAL("InvalidRequest", "exists already"));
    expect_json(try_add(peer, RARELY "'request_id':'other'," TRUE_JOB),
                REFUSAL("InvalidRequest", "exists already"));
    expect_schedule(peer, "{'firings':{'fired':1}}");
}

E2E(bad_schedules_are_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {TRUE_JOB, "either a cron"},
        {OFTEN "'cron':'@daily'," TRUE_JOB, "either a cron"},
        {"'every_ms':0," TRUE_JOB, "at least 100 ms"},
        {OFTEN "'tz':'UTC'," TRUE_JOB, "for a cron expression"},
        {"'cron':'0 0 30 2 *'," TRUE_JOB, "never"},
        {"'cron':'@daily','tz':'Mars/Olympus'," TRUE_JOB, "Mars/Olympus"},
        {OFTEN "'overlap':'allow'," TRUE_JOB, "skip or queue"},
        {OFTEN "'missed':'all'," TRUE_JOB, "once or skip"},
        {OFTEN "'job':{}", "no command"},
        {OFTEN "'job':{'argv':['a'],'group':'nowhere'}", "nowhere"},
        {OFTEN "'job':{'argv':['a'],'slots':3}", "never fit"},
        {OFTEN "'job':{'argv':['a'],'cores':999999}", "cores"},
        {OFTEN "'job':{'argv':['a'],'label':'l'}", "label is its name"},
        {OFTEN "'job':{'argv':['a'],'after':'1'}", "cannot have --after"},
        {OFTEN "'job':{'argv':['a'],'delay_ms':1}", "cannot have --delay"},
        {OFTEN "'job':{'argv':['a'],'hold':true}", "cannot have --hold"},
        {OFTEN "'job':{'argv':['a'],'stdin':'x'}", "cannot have --stdin"},
    };
    struct peer *peer = start();

    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_json(try_add(peer, cases[i][0]), REFUSAL("io.execgroup.", cases[i][1]));
    expect_json(try_add(peer, textf(OFTEN "'job':{'argv':['%0*d']}", 200000, 0)),
                REFUSAL("InvalidRequest", "128 KiB"));
    expect_json(peer_call(peer, "AddSchedule", "{'name':'a\\nb'," OFTEN TRUE_JOB "}"),
                REFUSAL("InvalidRequest", "control characters"));
    expect_json(peer_call(peer, "ListSchedules", "{}"), ANSWER("{'schedules':[]}"));
}

E2E(events_tell_of_each_outcome)
{
    struct peer *peer = start(), *listener = peer_subscribe(peer_connect());

    sh("execctl group add g");
    add(peer, OFTEN "'job':{'argv':['sleep','1000'],'group':'g'}");
    await_event(listener, "{'type':'schedule','schedule':'s','group':'g','state':'added'}");
    await_event(listener, "{'type':'schedule','state':'fired','id':1}");
    await_event(listener, "{'type':'schedule','state':'skipped','cause':'~job 1 is unfinished'}");
    sh("execctl shutdown g --timeout 0", .status = ANY_STATUS);
    await_event(listener, "{'type':'schedule','state':'refused','cause':'~execctl start g'}");
    daemon_signal(SIGSTOP);
    int64_t stopped_at_ms = process_now();
    wait_until(process_now() > stopped_at_ms + 400);
    daemon_signal(SIGCONT);
    await_event(listener, "{'type':'schedule','state':'missed','count':'*'}");
}

E2E(schedules_do_not_hold_up_a_shutdown)
{
    add(start(), OFTEN TRUE_JOB);
    sh_until("execctl show 2");
    sh("execctl shutdown --quiet-period 1s --wait");
    daemon_await_exit();
    daemon_start(NULL);
    struct peer *peer = peer_connect();
    wait_until(number_at(peer_call(peer, "ShowSchedule", NAME),
                         "parameters.schedule.firings.missed") >= 9);
}

E2E(a_full_disk_refuses_firings_until_there_is_room)
{
    disk_mount_small("16m");
    struct peer *peer = start();

    add(peer, OFTEN TRUE_JOB);
    disk_fill();
    await_schedule(peer, "{'last_firing':{'outcome':'refused','cause':'~disk'}}");
    disk_make_room();
    await_schedule(peer, "{'last_firing':{'outcome':'fired'}}");
}

E2E(each_user_has_their_own_schedules)
{
    users_share_daemon("");
    struct peer *alice = users_connect(ALICE), *bob = users_connect(BOB), *root = peer_connect();
    struct peer *listener = peer_subscribe(users_connect(BOB));
    const char *alices = textf("{'name':'s','user':'%d'}", ALICE);

    add(alice, RARELY "'job':{'argv':['id','-u']}");
    expect_json(peer_call(bob, "RemoveSchedule", NAME), REFUSAL("NoSuchSchedule", ""));
    expect_json(peer_call(root, "RemoveSchedule", NAME), REFUSAL("NoSuchSchedule", ""));
    expect_json(peer_call(bob, "ShowSchedule", alices), REFUSAL("NotPermitted", "only root"));
    expect_json(peer_call(bob, "ListSchedules", "{'user':'all'}"), REFUSAL("NotPermitted", ""));
    add(bob, RARELY TRUE_JOB);
    expect_json(await_event(listener, "{'type':'schedule'}"), "{'uid':61002}");
    expect_json(peer_call(alice, "ListSchedules", "{}"), ANSWER("{'schedules':[{'uid':61001}]}"));
    expect_json(peer_call(bob, "ListSchedules", "{}"), ANSWER("{'schedules':[{'uid':61002}]}"));
    expect_json(peer_call(root, "ListSchedules", "{}"),
                ANSWER("{'schedules':[{'uid':61001},{'uid':61002}]}"));
    expect_json(peer_call(root, "RunSchedule", alices), ANSWER("{'id':1}"));
    sh("alice execctl logs -f 1", .out = "61001\n");
}

E2E(firings_need_their_users_permission_now)
{
    users_share_daemon("");
    struct peer *alice = users_connect(ALICE);

    sh("execctl group add g --allow 61001");
    expect_json(try_add(users_connect(BOB), OFTEN "'job':{'argv':['true'],'group':'g'}"),
                REFUSAL("NotPermitted", "does not allow"));
    add(alice, OFTEN "'job':{'argv':['true'],'group':'g'}");
    await_schedule(alice, "{'last_success_at_ms':'*'}");
    sh("execctl group set g --allow 61002");
    await_schedule(alice, "{'last_firing':{'outcome':'refused','cause':'~does not allow'}}");
    expect_json(peer_call(alice, "RunSchedule", NAME), REFUSAL("NotPermitted", "does not allow"));
    sh("execctl group set g --allow @60100");
    await_schedule(alice, "{'last_firing':{'outcome':'fired'}}");
    daemon_configure("[daemon]\nsocket_group = 60999\n");
    sh("execctl reload");
    await_schedule(alice, "{'last_firing':{'outcome':'refused','cause':'~socket_group'}}");
}

/* With tests/support/preload/slow_names.c, and a schedule of alice's that prints her groups. */
static struct peer *start_with_accounts(void)
{
    sh("cp $PROGRAMS/slow_names.so $SANDBOX; touch $SANDBOX/names");
    users_create();
    daemon_configure("[daemon]\nsocket_group = 60100\n");
    daemon_start_as("LD_PRELOAD=$SANDBOX/slow_names.so exec execgroupd");
    assert_int_equal(setgroups(1, &(gid_t){ALICES_TEAM_GID}), 0);
    struct peer *alice = users_connect(ALICE);

    assert_int_equal(setgroups(0, NULL), 0);
    add(alice, textf(OFTEN "'job':{'argv':['id -G >groups'],'shell':true,'cwd':'%s'}",
                     sandbox_path("work")));
    sh_until("cat groups", .out = "60100 60200\n");
    return alice;
}

E2E(firings_follow_their_users_account)
{
    struct peer *alice = start_with_accounts();

    sh("touch $SANDBOX/names.left");
    sh_until("cat groups", .out = "60100\n");
    sh("touch $SANDBOX/names.deleted");
    await_schedule(alice, "{'last_firing':{'outcome':'refused','cause':'~deleted'}}");
    sh("touch $SANDBOX/names.down");
    expect_json(try_add(alice, OFTEN TRUE_JOB), REFUSAL("Unavailable", "name service"));
    await_schedule(alice, "{'last_firing':{'outcome':'fired'}}");
}

E2E(a_slow_name_service_holds_up_only_that_users_firings)
{
    start_with_accounts();
    AUTO_CLOSE int gate = open(sandbox_path("names"), O_WRONLY | O_CLOEXEC);
    struct peer *root = peer_connect();

    assert_true(flock(gate, LOCK_EX) == 0 && ftruncate(gate, 0) == 0);
    sh_until("cat $SANDBOX/names", .out = "alice\n");
    add(root, OFTEN TRUE_JOB);
    wait_until(
        number_at(peer_call(root, "ShowSchedule", NAME), "parameters.schedule.firings.fired") >= 3);
    sh("cat $SANDBOX/names", .out = "alice\n");
    daemon_stop();
}

static void add_many(struct peer *peer, int count)
{
    for (int first = 0; first < count; first += 100) {
        for (int i = first; i < first + 100; i++)
            peer_send(peer, textf("{'method':'io.execgroup.AddSchedule','parameters':"
                                  "{'name':'%d'," RARELY TRUE_JOB "}}",
                                  i));
        for (int i = 0; i < 100; i++)
            assert_null(value_at(peer_receive(peer), "error"));
    }
}

static size_t count_listed(struct peer *peer)
{
    json_t *names = parse_json("{}"), *reply, *schedule;
    size_t index;

    peer_send(peer, "{'method':'io.execgroup.ListSchedules','more':true}");
    do {
        reply = peer_receive(peer);
        json_array_foreach(value_at(reply, "parameters.schedules"), index, schedule)
            json_object_set_new(names, json_string_value(value_at(schedule, "name")), json_true());
        assert_in_range(index, 0, 100);
    } while (json_is_true(value_at(reply, "continues")));
    return json_object_size(names);
}

static int64_t wakings(void)
{
    return sh_number(textf("cat /proc/%d/task/*/status | awk '/^voluntary_ctxt/ {n += $2} "
                           "END {print n}'",
                           daemon_pid()));
}

static bool sleeps_for_a_second(void)
{
    int64_t before = wakings();

    sleep(1);
    return wakings() == before;
}

static int64_t memory_after_restart_kb(void)
{
    daemon_restart();
    sh("execctl list");
    return sh_number(textf("awk '/^RssAnon/ {print $2}' /proc/%d/status", daemon_pid()));
}

E2E(ten_thousand_schedules_cost_an_idle_daemon_nothing)
{
    start();
    int64_t empty_kb = memory_after_restart_kb();
    struct peer *peer = peer_connect();

    add_many(peer, 10000);
    expect_json(try_add(peer, RARELY TRUE_JOB), REFUSAL("Unavailable", "10000 schedules"));
    json_t *reply = peer_call(peer, "ListSchedules", "{}");
    assert_int_equal(json_array_size(value_at(reply, "parameters.schedules")), 1000);
    expect_json(reply, ANSWER("{'truncated':true}"));
    assert_int_equal(count_listed(peer), 10000);
    int64_t full_kb = memory_after_restart_kb();

    print_message("%" PRId64 " KiB without them, and %" PRId64 " with\n", empty_kb, full_kb);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer has memory and threads of its own");
#endif
    assert_in_range(full_kb, 0, empty_kb + 512);
    wait_until(sleeps_for_a_second());
}
