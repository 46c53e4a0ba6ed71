/* Varlink on the socket, as a client that is not execctl sees it. */
#include "common/limits.h"
#include "tests/support/e2e.h"

#define INVALID_PARAMETER "{'error':'~Invalid'}"

static struct peer *start_and_connect(void)
{
    daemon_start(ONE_CHILD);
    return peer_connect();
}

static json_t *exchange(struct peer *peer, const char *message)
{
    peer_send(peer, message);
    return peer_receive(peer);
}

E2E(the_service_describes_itself)
{
    struct peer *peer = start_and_connect();
    const json_t *info = exchange(peer, "{'method':'org.varlink.service.GetInfo'}");

    expect_json(info, "{'parameters':{'vendor':'*','product':'*','url':'*',"
                      "'version':'" EXECGROUP_VERSION "','interfaces':['*','*']}}");
    for (int i = 0; i < 2; i++) {
        const char *name = json_string_value(value_at(info, textf("parameters.interfaces.%d", i)));

        expect_json(exchange(peer, textf("{'method':'org.varlink.service.GetInterfaceDescription',"
                                         "'parameters':{'interface':'%s'}}",
                                         name)),
                    textf("{'parameters':{'description':'~interface %s'}}", name));
    }
}

E2E(every_described_method_exists)
{
    struct peer *peer = start_and_connect();
    char *rest = (char *)sh("sed -n 's/^method \\([A-Za-z]*\\).*/\\1/p' "
                            "\"$SOURCE/daemon/api/io.execgroup.varlink\"")
                     ->out;

    assert_true(count_lines(rest) > 20);
    for (const char *method; (method = strtok_r(rest, "\n", &rest));)
        expect_json(peer_call(peer, method, "{'no_such_parameter':1}"), INVALID_PARAMETER);
}

E2E(mistakes_get_typed_errors_and_the_connection_lives_on)
{
    static const char *const cases[][3] = {
        {"Nothing", "{}", "org.varlink.service.MethodNotFound"},
        {"Show", "{'id':7}", "io.execgroup.NoSuchJob"},
        {"Pause", "{'name':'nope'}", "io.execgroup.NoSuchGroup"},
        {"Show", "{'id':'7'}", "~Invalid"},
        {"Pause", "{}", "~Invalid"},
        {"Submit", "{'job':{'argv':[]}}", "~Invalid"},
        {"Submit", "{'job':{'argv':[{'base64':'YQA='}]}}", "~Invalid"},
        {"Submit", "{'job':{'argv':['true'],'cwd':'relative'}}", "~Invalid"},
        {"Submit", "{'job':{'argv':['true'],'retries':-1}}", "~Invalid"},
        {"Submit", "{'job':{'argv':['true'],'delay_ms':9223372036854775807}}", "~Invalid"},
        {"Submit", "{'job':{'argv':['true'],'lable':'typo'}}", "~Invalid"},
        {"Submit", "{'jobs':[{'argv':['true'],'after_positions':[5]}]}", "~Invalid"},
        {"Events", "{}", "*"},
    };
    struct peer *peer = start_and_connect();

    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_json(peer_call(peer, cases[i][0], cases[i][1]),
                    textf("{'error':'%s'}", cases[i][2]));
    expect_json(exchange(peer, "{'method':'org.example.Ping'}"),
                "{'error':'org.varlink.service.InterfaceNotFound'}");
    expect_json(peer_call(peer, "List", "{'all':true}"), "{'parameters':{'jobs':[]}}");
}

E2E(bytes_that_are_not_utf8_travel_as_base64)
{
    struct peer *peer = start_and_connect();

    expect_json(peer_call(peer, "Submit", "{'job':{'argv':['/bin/echo',{'base64':'/w=='}]}}"),
                "{'parameters':{'first':1,'last':1,'existing':false}}");
    expect_json(peer_call(peer, "Wait", "{'select':{'ids':'1'}}"),
                "{'parameters':{'job':{'argv':['/bin/echo',{'base64':'/w=='}]}}}");
    expect_json(peer_call(peer, "Output", "{'id':1}"),
                "{'parameters':{'ended':true,'stdout':{'base64':'/wo='}}}");
}

E2E(replies_keep_request_order_and_oneway_has_none)
{
    struct peer *peer = start_and_connect();

    sh("execctl submit gate a");
    peer_send(peer, "{'method':'io.execgroup.Submit','oneway':true,"
                    "'parameters':{'job':{'argv':['/bin/true']}}}");
    peer_send(peer, "{'method':'io.execgroup.Wait','parameters':{'select':{'ids':'1'}}}");
    peer_send(peer, "{'method':'io.execgroup.Show','parameters':{'id':2}}");
    gate_await("a", 1);
    gate_open("a");
    expect_json(peer_receive(peer), "{'parameters':{'job':{'id':1,'state':'succeeded'}}}");
    expect_json(peer_receive(peer), "{'parameters':{'job':{'id':2}}}");
}

E2E(a_long_list_comes_in_pages_or_says_that_it_was_cut)
{
    struct peer *peer = start_and_connect();
    size_t listed = 0;

    sh("seq 2500 | execctl submit --hold --each - true");
    expect_json(peer_call(peer, "List", "{'all':true}"), "{'parameters':{'truncated':true}}");
    peer_send(peer, "{'method':'io.execgroup.List','more':true,'parameters':{'all':true}}");
    for (bool continues = true; continues;) {
        const json_t *page = peer_receive(peer);

        listed += json_array_size(value_at(page, "parameters.jobs"));
        continues = json_is_true(value_at(page, "continues"));
    }
    assert_int_equal(listed, 2500);
}

E2E(staged_parts_become_jobs_only_with_the_final_submit)
{
    struct peer *quitter = start_and_connect(), *peer = peer_connect();

    peer_call(quitter, "Stage", "{'job':{'argv':['/bin/false']},'items':['x']}");
    peer_call(peer, "Stage", "{'job':{'argv':['/bin/echo']},'items':['a']}");
    peer_call(peer, "Stage", "{'items':['b']}");
    expect_states("", "");
    peer_close(quitter);
    peer_call(peer, "Submit", "{'staged':true}");
    sh("execctl wait --all; execctl list --json",
       .rows = "[{'argv':['/bin/echo','a']},{'argv':['/bin/echo','b']}]");
}

static void expect_dropped(struct peer *peer)
{
    for (const json_t *reply; (reply = peer_receive(peer));)
        expect_json(reply, "{'error':'*'}");
}

E2E(a_client_that_talks_nonsense_is_dropped_alone)
{
    static const char zeros[64];
    static const char *const messages[] = {"not JSON", "[]", "{'method':7}", "{'method':'\xff'}"};
    struct peer *bystander = start_and_connect(), *peer = peer_connect();

    peer_write(peer, zeros, sizeof(zeros));
    expect_dropped(peer);
    for (size_t i = 0; i < LENGTH(messages); i++) {
        peer_send(peer = peer_connect(), messages[i]);
        expect_dropped(peer);
    }
    expect_json(peer_call(bystander, "Status", "{}"), "{'parameters':{'state':'running'}}");
}

E2E(a_message_that_never_ends_is_cut_off)
{
    struct peer *peer = start_and_connect();
    char brackets[65536];

    memset(brackets, '[', sizeof(brackets));
    for (size_t sent = 0; peer_write(peer, brackets, sizeof(brackets)); sent += sizeof(brackets))
        assert_true(sent < (size_t)4 * LIMIT_MESSAGE_BYTES);
    sh("execctl run true");
}

E2E(half_a_request_holds_up_nobody_and_does_nothing)
{
    static const char request[] = "{\"method\":\"io.execgroup.RequestShutdown\"}";
    struct peer *quitter = start_and_connect(), *slow = peer_connect();

    peer_write(quitter, request, sizeof(request) - 1);
    peer_close(quitter);
    peer_write(slow, request, 10);
    sh("execctl run true");
    peer_write(slow, request + 10, sizeof(request) - 10);
    expect_json(peer_receive(slow), "{'parameters':{}}");
    daemon_await_exit();
}

E2E(clients_that_hang_up_while_waiting_leave_nothing_behind)
{
    static const char *const requests[] = {
        "'io.execgroup.Wait','more':true",
        "'io.execgroup.Await'",
        "'io.execgroup.Events','more':true",
        "'io.execgroup.Output','parameters':{'id':1,'wait':true}",
    };
    struct peer *control = start_and_connect();
    const char *count_sockets = textf("ls -l /proc/%d/fd | grep -c socket:", daemon_pid());

    peer_call(control, "Submit", "{'job':{'argv':['/bin/true'],'hold':true}}");
    const char *before = sh(count_sockets)->out;

    for (size_t i = 0; i < 40; i++) {
        struct peer *peer = peer_connect();

        peer_send(peer, textf("{'method':%s}", requests[i % LENGTH(requests)]));
        peer_call(control, "Status", "{}");
        peer_close(peer);
    }
    sh_until(count_sockets, .out = before);
    sh("execctl release 1; execctl wait 1");
    daemon_stop();
}

E2E(a_message_that_does_not_parse_is_answered_after_those_before_it)
{
    static const char *const mistakes[] = {"{'method':", "[]", "[[[[[[[[[[[[[[[[[[[[",
                                           "{'method':'a','method':'b'}"};
    const char *submit =
        requote("{'method':'io.execgroup.Submit','parameters':{'job':{'argv':['true']}}}");

    daemon_start(NULL);
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        struct peer *peer = peer_connect();
        AUTO_BYTES struct bytes messages = {0};

        strings_add(&messages, submit);
        strings_add(&messages, requote(mistakes[i]));
        strings_add(&messages, submit);
        assert_true(peer_write(peer, messages.data, messages.size));
        expect_json(peer_receive(peer), textf("{'parameters':{'first':%zu}}", i + 1));
        expect_json(peer_receive(peer), "{'parameters':{'message':'~the message'}}");
        assert_null(peer_receive(peer));
    }
}
