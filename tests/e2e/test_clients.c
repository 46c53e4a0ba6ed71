/* Clients that stall, flood or come in crowds. Nonsense on the wire is in test_protocol.c. */
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define WAITERS 2000
#define RUNNING "{'parameters':{'state':'running'}}"
#define DESCRIBE                                                                                   \
    "{\"method\":\"org.varlink.service.GetInterfaceDescription\","                                 \
    "\"parameters\":{\"interface\":\"io.execgroup\"}}"

/* Its first reply, which is a refusal if the daemon has hung up already. */
static json_t *greet(struct peer *peer)
{
    static const char status[] = "{\"method\":\"io.execgroup.Status\"}";

    peer_write(peer, status, sizeof(status));
    return peer_receive(peer);
}

static bool is_served(struct peer *peer)
{
    return pattern_matches(RUNNING, greet(peer));
}

E2E(connections_past_a_users_limit_are_refused_until_one_closes)
{
    struct peer *held[3];

    daemon_start("[daemon]\nmax_connections_per_user = 3\n");
    for (size_t i = 0; i < LENGTH(held); i++)
        wait_until(is_served(held[i] = peer_connect()));
    sh("execctl status", .status = 75, .err_has = "max_connections_per_user");
    peer_close(held[0]);
    sh_until("execctl status");
}

E2E(one_users_connections_do_not_count_against_another)
{
    users_share_daemon("max_connections_per_user = 2\n");
    assert_true(is_served(users_connect(ALICE)) && is_served(users_connect(ALICE)));
    sh("alice execctl status", .status = 75);
    sh("bob execctl run true");
}

E2E(a_user_cannot_take_the_last_descriptors)
{
    users_create();
    daemon_configure("[daemon]\nsocket_group = 60100\n" ONE_CHILD);
    daemon_start_as("ulimit -n 200; exec execgroupd");
    for (int held = 0; is_served(users_connect(ALICE)); held++)
        assert_true(held < 200);
    sh("bob execctl run echo kept", .out = "kept\n");
    for (int held = 0; is_served(users_connect(BOB)); held++)
        assert_true(held < 200);
    sh("execctl run echo kept", .out = "kept\n");
}

E2E(clients_leave_descriptors_for_jobs)
{
    daemon_configure(TWO_CHILDREN);
    daemon_start_as("ulimit -n 200; exec execgroupd");
    struct peer *first = peer_connect();

    for (int held = 0; is_served(peer_connect()); held++)
        assert_true(held < 200);
    expect_json(greet(peer_connect()), "{'parameters':{'message':'~open files'}}");
    peer_call(first, "Submit", "{'job':{'argv':['echo']},'items':['a','b','c']}");
    expect_json(peer_call(first, "Wait", "{}"), "{'parameters':{'jobs':{'succeeded':3}}}");
    expect_json(peer_call(first, "Output", "{'id':3}"), "{'parameters':{'stdout':'c\\n'}}");
}

static int64_t daemon_cpu_ms(void)
{
    struct timespec used;
    clockid_t clock;

    assert_int_equal(clock_getcpuclockid(daemon_pid(), &clock), 0);
    assert_int_equal(clock_gettime(clock, &used), 0);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

E2E(with_no_descriptor_left_the_daemon_rests_and_then_recovers)
{
    struct rlimit files;

    daemon_start(ONE_CHILD);
    sh("execctl list");
    struct peer *early = peer_connect();
    assert_true(is_served(early));
    assert_int_equal(prlimit(daemon_pid(), RLIMIT_NOFILE, NULL, &files), 0);
    assert_int_equal(
        prlimit(daemon_pid(), RLIMIT_NOFILE, &(struct rlimit){3, files.rlim_max}, NULL), 0);
    struct peer *late = peer_connect();
    int64_t before_ms = daemon_cpu_ms();

    peer_send(late, "{'method':'io.execgroup.Status'}");
    assert_int_equal(poll(&(struct pollfd){.fd = late->socket, .events = POLLIN}, 1, 1000), 0);
    assert_in_range(daemon_cpu_ms() - before_ms, 0, 100);
    assert_true(is_served(early));
    assert_int_equal(prlimit(daemon_pid(), RLIMIT_NOFILE, &files, NULL), 0);
    expect_json(peer_receive(late), RUNNING);
    sh("execctl run true");
}

static bool daemon_rests(void)
{
    int64_t before_ms = daemon_cpu_ms();

    poll(NULL, 0, 200);
    return daemon_cpu_ms() == before_ms;
}

E2E(the_daemon_comes_to_rest_after_stopping_a_small_batch)
{
    daemon_start(ONE_CHILD);
    sh("seq 3 | execctl submit --max-fails 1 --wait --each - false", .status = 1);
    wait_until(daemon_rests());
}

E2E(two_thousand_clients_wait_at_once)
{
    static const char *const kinds[][2] = {
        {"'io.execgroup.Wait','parameters':{'select':{'ids':'1'}}", "{'job':{'exit_code':0}}"},
        {"'io.execgroup.Wait'", "{'jobs':{'succeeded':1}}"},
        {"'io.execgroup.Output','parameters':{'id':1,'wait':true}", "{'ended':true}"},
        {"'io.execgroup.Await'", "{'outcome':{'clean':true}}"},
    };
    struct peer *waiters[WAITERS];
    struct rlimit files;

    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_max < (rlim_t)2 * WAITERS)
        test_skip("the hard limit of open files is under 4000");
    daemon_configure(ONE_CHILD);
    daemon_start_as("ulimit -Sn 1024; exec execgroupd");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    sh("execctl submit gate a");
    for (size_t i = 0; i < WAITERS; i++) {
        assert_true(is_served(waiters[i] = peer_connect()));
        peer_send(waiters[i], textf("{'method':%s}", kinds[i % LENGTH(kinds)][0]));
    }
    sh("execctl shutdown");
    gate_open("a");
    for (size_t i = 0; i < WAITERS; i++)
        expect_json(value_at(peer_receive(waiters[i]), "parameters"), kinds[i % LENGTH(kinds)][1]);
    daemon_await_exit();
}

E2E(a_client_that_never_reads_is_dropped)
{
    daemon_start(ONE_CHILD);
    struct peer *peer = peer_connect();

    for (int sent = 0; peer_write(peer, DESCRIBE, sizeof(DESCRIBE)); sent++)
        assert_true(sent < 10000);
    sh("execctl run true");
}

E2E(a_slow_reader_holds_up_nobody_and_misses_nothing)
{
    daemon_start(ONE_CHILD);
    struct peer *slow = peer_connect();
    size_t listed = 0;

    sh("seq 3000 | execctl submit --hold --each - echo $(seq 1000)");
    peer_send(slow, "{'method':'io.execgroup.List','more':true,"
                    "'parameters':{'select':{'ids':'1-3000'}}}");
    assert_int_equal(recv(slow->socket, &(char){0}, 1, MSG_PEEK), 1);
    sh("execctl run true; execctl cancel 1-3000");
    while (listed < 3000) {
        const json_t *page = peer_receive(slow);

        assert_non_null(value_at(page, "parameters.jobs"));
        listed += json_array_size(value_at(page, "parameters.jobs"));
    }
    assert_int_equal(listed, 3000);
}

/* Keeps the daemon's side of the socket full for as long as another client is at work. */
static void flood_while_another_works(const char *method, const char *parameters)
{
    const char *message = requote(
        textf("{'method':'io.execgroup.%s','oneway':true,'parameters':%s}", method, parameters));
    struct peer *flooder = peer_connect();
    AUTO_BYTES struct bytes burst = {0};

    while (burst.size < 65536)
        strings_add(&burst, message);
    assert_true(peer_write(flooder, burst.data, burst.size));
    struct process *other = sh_start("execctl run -g quiet echo served");
    for (int64_t began = process_now(); process_is_running(other);) {
        assert_true(peer_write(flooder, burst.data, burst.size));
        assert_true(process_now() - began < PATIENCE_MS);
    }
    sh_finish(other, .out = "served\n");
    peer_close(flooder);
}

E2E(others_are_served_during_a_flood)
{
    daemon_start(ONE_CHILD "[group quiet]\n");
    flood_while_another_works("Status", "{}");
    flood_while_another_works("Nothing", "{}");
    flood_while_another_works("Cancel", "{'select':{'label':'none'}}");
    flood_while_another_works("Submit", "{'job':{'argv':['true'],'hold':true}}");
}

E2E(a_client_that_stops_in_mid_message_is_dropped_but_an_idle_one_is_not)
{
    daemon_start(ONE_CHILD);
    struct peer *idle = peer_connect(), *stalled = peer_connect();

    peer_write(stalled, DESCRIBE, 10);
    poll(&(struct pollfd){.fd = stalled->socket, .events = POLLIN}, 1, 30000);
    expect_json(peer_receive(stalled), "{'parameters':{'message':'~did not come'}}");
    assert_null(peer_receive(stalled));
    assert_true(is_served(idle));
}
