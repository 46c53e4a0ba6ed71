/* The fixture itself: other tests are only as good as its checks and its clean-up. */
#include "tests/support/e2e.h"

E2E(commands_give_their_status_and_streams)
{
    const struct process *process = sh("echo a; echo b >&2; exit 3", .status = 3);

    assert_string_equal(process->out, "a\n");
    assert_string_equal(process->err, "b\n");
    sh("false; echo unreached", .status = 1, .out = "");
}

E2E(patterns_tell_values_apart)
{
    const json_t *value = parse_json(requote("{'a':[1,{'b':'Some text'}],'c':null}"));

    assert_true(pattern_matches("{'a':['*',{'b':'~some'}],'c':null}", value));
    assert_false(pattern_matches("{'a':[1]}", value));
    assert_false(pattern_matches("{'a':[2,{}]}", value));
    assert_false(pattern_matches("{'a':[1,{'b':'~other'}]}", value));
    assert_false(pattern_matches("{'c':'*'}", value));
    assert_false(pattern_matches("{'d':null}", value));
    assert_false(pattern_matches("{}", parse_json("not JSON")));
}

E2E(a_gate_holds_until_it_opens)
{
    struct process *early = sh_start("gate a");

    gate_await("a", 1);
    assert_true(process_is_running(early));
    gate_open("a");
    sh_finish(early);
    sh("gate a");
}

E2E(teardown_reaches_detached_descendants)
{
    sh("setsid sh -c 'gate a & wait' &");
    pid_t detached = gate_await("a", 1);

    assert_true(pid_is_alive(detached));
    process_end_all();
    assert_false(pid_is_alive(detached));
}

E2E(a_command_can_run_as_another_user)
{
    test_require_root("change user");
    gate_open("a");
    sh("gate a; touch mine; id -u; id -G", .uid = 61001, .out = "61001\n61001\n");
}
