/* The limits on requests and queues, and requests that are small but ask for much. */
#include <poll.h>

#include "common/limits.h"
#include "tests/support/e2e.h"
#include "tests/support/users.h"

#define ANSWERED "{'parameters':{'product':'*'}}"
#define REFUSED "{'error':'io.execgroup.InvalidRequest'}"
/* What one user's connections may hold, and as much again for the work on it. */
#define MEMORY_BOUND_KB (512 << 10)

static const char *repeat(const char *part, size_t count)
{
    AUTO_BYTES struct bytes text = {0};

    while (count-- > 0)
        bytes_add_text(&text, part);
    return textf("%s", bytes_text(&text));
}

static json_t *send_with_extra(const char *extra)
{
    const char *message = textf("{\"method\":\"org.varlink.service.GetInfo\",\"x\":%s}", extra);
    struct peer *peer = peer_connect();

    peer_write(peer, message, strlen(message) + 1);
    return peer_receive(peer);
}

static json_t *send_of_size(size_t size)
{
    size_t frame = strlen("{'method':'org.varlink.service.GetInfo','x':0}");

    return send_with_extra(textf("0%s", repeat(" ", size - frame)));
}

static json_t *send_of_depth(size_t depth)
{
    return send_with_extra(textf("%s%s", repeat("[", depth - 1), repeat("]", depth - 1)));
}

static json_t *send_of_values(size_t count)
{
    return send_with_extra(textf("[%s0]", repeat("0,", count - 3)));
}

E2E(a_message_may_reach_each_limit_but_not_pass_it)
{
    daemon_start(ONE_CHILD);
    expect_json(send_of_size(LIMIT_MESSAGE_BYTES), ANSWERED);
    expect_json(send_of_size(LIMIT_MESSAGE_BYTES + 1), "{'parameters':{'message':'~4 MiB'}}");
    expect_json(send_of_depth(LIMIT_MESSAGE_DEPTH), ANSWERED);
    expect_json(send_of_depth(LIMIT_MESSAGE_DEPTH + 1), "{'parameters':{'message':'~nested'}}");
    expect_json(send_of_values(LIMIT_MESSAGE_VALUES), ANSWERED);
    expect_json(send_of_values(LIMIT_MESSAGE_VALUES + 1), "{'parameters':{'message':'~values'}}");
}

E2E(names_have_a_longest_length)
{
    static const char *const options[] = {"label", "key", "request-id", "unique"};

    daemon_start(ONE_CHILD);
    for (size_t i = 0; i < LENGTH(options); i++) {
        sh(textf("execctl submit --%s %s true", options[i], repeat("x", LIMIT_TEXT_BYTES)));
        sh(textf("execctl submit --%s %s true", options[i], repeat("x", LIMIT_TEXT_BYTES + 1)),
           .status = 64, .err_has = "1024");
    }
}

E2E(a_full_group_refuses_a_whole_submission_until_there_is_room)
{
    daemon_start("[group small]\nmax_queued = 3\n");
    sh("seq 2 | execctl submit -g small --hold --each - true");
    sh("seq 2 | execctl submit -g small --each - true", .status = 75, .err_has = "max_queued");
    sh("execctl submit -g small --hold true", .out = "3\n");
    sh("execctl submit -g small true", .status = 75);
    sh("execctl run true; execctl cancel 1; execctl run -g small true");
}

E2E(edit_and_retry_do_not_get_around_a_full_queue)
{
    daemon_start("[group small]\nmax_queued = 1\n");
    sh("execctl run -g small false", .status = 1);
    sh("execctl pause small; execctl submit -g small true; execctl submit --hold true");
    sh("execctl edit 3 -g small", .status = 75, .err_has = "max_queued");
    sh("execctl retry 1", .status = 75, .err_has = "max_queued");
    expect_group("small", "{'jobs':{'queued':1}}");
}

E2E(a_users_full_queue_spans_groups_and_stops_nobody_else)
{
    users_share_daemon("max_queued_per_user = 2\n[group other]\n");
    sh("alice execctl submit --hold true; alice execctl submit --hold -g other true");
    sh("alice execctl submit true", .status = 75, .err_has = "max_queued_per_user");
    sh("bob execctl run true");
}

E2E(streams_of_events_are_limited)
{
    daemon_start(ONE_CHILD);
    for (int open = 0; open <= 64; open++) {
        struct peer *peer = peer_connect();

        peer_send(peer, "{'method':'io.execgroup.Events','more':true}");
        expect_json(peer_receive(peer), open < 64 ? "{'continues':true}" : "{'error':'~Unavail'}");
    }
}

/* A sanitizer's own memory would hide the daemon's. */
static void start_measured_daemon(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("measures memory, which a sanitizer inflates");
#endif
    daemon_start(ONE_CHILD);
    sh("execctl submit --hold true");
}

/* The bound is on the peak. */
static void expect_bounded_memory(void)
{
    sh_until("execctl run true");
    assert_in_range(daemon_peak_memory_kb(), 1, MEMORY_BOUND_KB);
}

/* The calls arrive together. None hangs up until each has a reply, which stays unread. */
static void call_on_many(int count, const char *method, const char *parameters)
{
    const char *message = requote(
        textf("{'method':'io.execgroup.%s','more':true,'parameters':%s}", method, parameters));
    struct peer *peers[count];

    for (int i = 0; i < count; i++)
        peer_call(peers[i] = peer_connect(), "Status", "{}");
    for (int i = 0; i < count; i++)
        peer_write(peers[i], message, strlen(message) + 1);
    for (int i = 0; i < count; i++)
        assert_int_equal(
            poll(&(struct pollfd){.fd = peers[i]->socket, .events = POLLIN}, 1, PATIENCE_MS), 1);
    for (int i = 0; i < count; i++)
        peer_close(peers[i]);
}

E2E(unfinished_messages_take_bounded_memory)
{
    const char *blanks = repeat(" ", LIMIT_MESSAGE_BYTES);
    struct peer *peers[200];

    start_measured_daemon();
    for (size_t i = 0; i < LENGTH(peers); i++)
        peer_write(peers[i] = peer_connect(), blanks, LIMIT_MESSAGE_BYTES);
    for (size_t i = 0; i < LENGTH(peers); i++)
        peer_close(peers[i]);
    expect_bounded_memory();
}

E2E(unread_replies_take_bounded_memory)
{
    start_measured_daemon();
    peer_call(peer_connect(), "Submit",
              textf("{'job':{'hold':true,'argv':['%s']}}", repeat("x", 4000000)));
    call_on_many(200, "Show", "{'id':2}");
    expect_bounded_memory();
}

E2E(long_lists_of_ids_take_bounded_memory)
{
    start_measured_daemon();
    call_on_many(8, "Wait", textf("{'select':{'ids':'%s'}}", repeat("1,", 2000000)));
    call_on_many(100, "Wait", textf("{'select':{'ids':'%s'}}", repeat("1,", 240000)));
    expect_bounded_memory();
}

E2E(a_template_that_would_make_a_huge_command_is_refused)
{
    daemon_start(ONE_CHILD);
    expect_json(peer_call(peer_connect(), "Submit",
                          textf("{'job':{'hold':true,'argv':['echo','%s']},'items':['a','%s']}",
                                repeat("{}", 1000), repeat("x", 100000))),
                REFUSED);
    expect_states("", "");
}

E2E(too_many_dependencies_are_refused_in_a_submission_and_in_an_edit)
{
    daemon_start(ONE_CHILD);
    sh("seq 8000 | execctl submit --hold --each - true");
    sh("seq 4000 | execctl submit --after 1-4000 --each - true", .status = 64,
       .err_has = "dependencies");
    sh("execctl edit 4001-8000 --after 1-4000", .status = 64, .err_has = "dependencies");
    expect_job(4001, "{'after':null}");
}

E2E(one_job_cannot_wait_for_too_many)
{
    daemon_start(ONE_CHILD);
    sh("seq 250002 | execctl submit --hold --each - true", .limit_ms = 120000);
    sh("execctl submit --after 1-200000,200001-250001 true", .status = 64, .err_has = "250000");
    sh("execctl edit 250002 --after 1-250001", .status = 64, .err_has = "250000");
}

E2E(a_follower_with_only_one_connection_still_gets_all_output_and_the_result)
{
    daemon_start("[daemon]\nmax_connections_per_user = 1\n");
    /* The connection of whoever checked that the daemon is up may not be closed yet. */
    struct process *run = sh_start(
        "while execctl run --request-id r --retries 1 --shell 'echo $EXECGROUP_ATTEMPT; gate a; "
        "echo more; exit 6'; "
        "status=$?; [ $status = 75 ] && [ ! -e $SANDBOX/gates/a ]; do :; done; exit $status");

    gate_await("a", 1);
    wait_until(*file_read(run->out_path));
    gate_open("a");
    sh_finish(run, .status = 6, .out = "1\nmore\n2\nmore\n");
}
