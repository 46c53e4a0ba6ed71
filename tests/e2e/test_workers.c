/* Jobs for resident workers: how they are submitted, refused and shown. */
#include "tests/e2e/screen.h"
#include "tests/e2e/workers.h"

#define ECHO "--shell 'while IFS= read -r item; do echo \"<$item>\"; echo 0 >&3; done'"
#define ECHO_NUL "--shell 'while IFS= read -rd \"\" item; do echo \"<$item>\"; echo 0 >&3; done'"

static void start(const char *configuration)
{
    worker_install();
    daemon_start(configuration);
}

E2E(each_item_is_a_job_with_its_own_result_and_output)
{
    start(ONE_CHILD);
    file_write("items", "echo one\necho two >&2; (exit 7)\necho three\n");
    sh("execctl run --worker --each items worker", .status = 1, .out = "one\nthree\n",
       .err_has = "two\n");
    sh("execctl list --all --json",
       .rows = "[{'id':1,'exit_code':0,'worker':true,'item':'echo one','argv':['worker']},"
               "{'id':2,'state':'failed','exit_code':7},{'id':3,'state':'succeeded'}]");
    sh("execctl logs 3", .out = "three\n");
    sh("execctl run --worker --item 'echo four; (exit 9)' worker", .status = 9, .out = "four\n",
       .err = "");
    assert_int_equal(worker_starts(), 1);
}

E2E(many_items_come_back_in_order_from_one_worker_a_child)
{
    start(TWO_CHILDREN);
    sh("seq 3000 >expected; sed 's/^/echo /' expected | execctl run --worker --each - worker | "
       "cmp - expected");
    assert_int_equal(worker_starts(), 2);
}

E2E(items_arrive_exactly)
{
    start(ONE_CHILD);
    sh("execctl run --worker --item '' " ECHO, .out = "<>\n");
    sh("execctl run --worker --item ' {} $x \\ ' " ECHO, .out = "< {} $x \\ >\n");
    sh("execctl run --worker --item \"$(printf '\\377')\" " ECHO " | od -An -to1",
       .out = " 074 377 076 012\n");
    sh("execctl run --worker -0 --item 'a\nb' " ECHO_NUL, .out = "<a\nb>\n");
    sh("printf 'a\\nb\\0c\\0' | execctl run --worker -0 --each - " ECHO_NUL,
       .out = "<a\nb>\n<c>\n");
    sh("execctl run --worker --tag --item a " ECHO, .out = "a\t<a>\n");
}

E2E(tabs_join_the_values_of_several_inputs)
{
    start(ONE_CHILD);
    file_write("table", "x,y\n1,a b\n");
    sh("execctl run --worker --table table " ECHO, .out = "<1\ta b>\n");
    sh("seq 2 >n; execctl run --worker --each n --each n --link --key {1} " ECHO,
       .out = "<1\t1>\n<2\t2>\n");
    expect_job(3, "{'key':'2','item':'2\\t2'}");
}

E2E(an_item_has_retries_a_time_limit_dependencies_and_a_hook)
{
    start(ONE_CHILD "on_finish = echo $EXECGROUP_JOB_ID >>hooks\n");
    sh("execctl run --worker --retries 1 --item 'test -e a || ! touch a' worker");
    expect_job(1, "{'attempts':2}");
    assert_int_equal(worker_starts(), 1);
    sh("execctl run --worker --timeout 50ms --item 'gate never' worker", .status = 124);
    sh("execctl submit --worker --after 2 --item true worker");
    sh("execctl run --worker --after-any 2 --item true worker");
    expect_states("", "succeeded timed-out skipped succeeded");
    assert_int_equal(worker_starts(), 2);
    sh_until("sort hooks", .out = "1\n2\n3\n4\n");
}

E2E(priorities_cancels_and_max_fails_hold_for_items)
{
    start(ONE_CHILD);
    sh("execctl submit --worker --item 'gate a' worker");
    gate_await("a", 1);
    sh("for p in 1 3 2; do execctl submit --worker --priority $p --item \"echo $p >>order\" "
       "worker; "
       "done; execctl cancel 1; execctl wait 2-4; cat order >&2",
       .err_has = "3\n2\n1\n");
    expect_job(1, "{'state':'cancelled'}");
    sh("{ yes true | head -200; echo false; yes 'touch late' | head -200; } | "
       "execctl run --worker --max-fails 1 --each - worker",
       .status = 1);
    sh("test ! -e late; execctl list --all -q --state succeeded 5-405 | wc -l", .out = "200\n");
}

E2E(batch_lines_and_the_socket_take_workers)
{
    start(ONE_CHILD);
    file_write("jobs", requote("{'argv':['worker'],'worker':true,'item':'echo a'}\n"
                               "{'argv':['worker'],'worker':true,'item':'echo b','name':'b'}\n"
                               "{'argv':['echo','c']}\n"));
    sh("execctl run --batch jobs", .out = "a\nb\nc\n");
    assert_int_equal(worker_starts(), 1);
    const char *job =
        textf("'argv':['./worker'],'cwd':'%s','worker':true", sh("printf %s $PWD")->out);
    struct peer *peer = peer_connect();

    peer_call(peer, "Submit", textf("{'job':{%s,'item':'echo d'}}", job));
    peer_call(peer, "Submit", textf("{'job':{%s},'items':['echo e']}", job));
    peer_call(peer, "Submit", textf("{'job':{%s},'jobs':[{'item':['echo f'],'key':'k'}]}", job));
    sh("execctl logs -f 4-6", .out = "d\ne\nf\n");
    assert_int_equal(worker_starts(), 2);
}

E2E(rerun_retry_edit_and_skip_done_keep_the_item)
{
    start(ONE_CHILD);
    sh("printf 'a\\nb\\0' | execctl run --worker -0 --label l --each - " ECHO_NUL);
    sh("execctl rerun 1; execctl rerun 2 --item c; execctl logs -f 2-3",
       .out = "2\n3\n<a\nb>\n<c>\n");
    sh("printf 'a\\nb\\0d\\0' | execctl run --worker -0 --label l --skip-done --each - " ECHO_NUL,
       .out = "<d>\n");
    sh("for item in d e; do execctl run --worker -0 --label l --skip-done --item $item " ECHO_NUL
       "; done",
       .out = "<e>\n");
    sh("execctl submit --worker --hold --item 'echo $EXECGROUP_CORES' worker", .out = "6\n");
    sh("execctl edit 6 --cores 1; execctl cancel 6; execctl retry 6; execctl release 6 || :");
    sh("execctl logs -f 6", .out = "1\n");
}

E2E(a_dry_run_prints_lines_that_run_the_items)
{
    worker_install();
    sh("execctl submit --dry-run --worker --item 'echo a' worker",
       .out = "printf '%s\\n' 'echo a' | worker 3>/dev/null\n");
    sh("printf 'a\\nb\\0' | execctl submit --dry-run --worker -0 --each - " ECHO_NUL " | bash",
       .out = "<a\nb>\n");
    sh("echo a | execctl submit --dry-run --json --worker --each - worker",
       .json = "{'argv':['worker'],'worker':true,'item':'a'}");
}

E2E(what_a_worker_cannot_do_is_refused)
{
    static const char *const refusals[][2] = {
        {"submit --worker cat", "needs --item"},
        {"submit --item a cat", "goes with --worker"},
        {"submit --worker --item a --item b cat", "twice"},
        {"submit --worker --item a --each n cat", "for one job"},
        {"submit --worker --item 'a\nb' cat", "needs -0"},
        {"submit --worker --param 'p=a\nb' cat", "needs -0"},
        {"submit --worker --each n --param 'p=a\tb' cat", "has a tab"},
        {"submit --worker --each n cat {}", "no placeholder"},
        {"submit --worker --each n --shell 'cat {.}.txt'", "no placeholder"},
        {"submit --worker --each n --dry-run cat {}", "no placeholder"},
        {"submit --worker --item a cat {}", "no placeholder"},
        {"submit --worker --each n --shell", "worker's command"},
        {"submit --worker --each n --env A={} cat", "a worker of its own"},
        {"submit --worker --each n --cwd {} cat", "a worker of its own"},
        {"submit --worker --each n --max-items 2 cat", "one item at a time"},
        {"submit --worker --item a --stdin n cat", "--stdin"},
        {"run --worker --item a --tty cat", "--tty"},
        {"submit --batch no-item", "needs one item"},
        {"submit --batch no-worker", "is for a worker"},
        {"submit --batch input", "take no other"},
        {"rerun 1 --worker", "needs one item"},
        {"rerun 1 -0", "only a worker"},
        {"edit 1 --item a", "unknown option"},
    };

    start(ONE_CHILD);
    file_write("no-item", requote("{'argv':['cat'],'worker':true}"));
    file_write("no-worker", requote("{'argv':['cat'],'item':'a'}"));
    file_write("input", requote("{'argv':['cat'],'worker':true,'item':'a','stdin':'n'}"));
    sh("seq 2 >n; execctl run true");
    for (size_t i = 0; i < LENGTH(refusals); i++)
        sh(textf("execctl %s", refusals[i][0]), .status = ANY_FAILURE, .err_has = refusals[i][1]);
    sh("execctl list --all -q", .out = "1\n");
    sh("execctl run --worker --each n -I @ --shell 'while read -r; do echo {}; echo 0 >&3; done'",
       .out = "{}\n{}\n");
}

E2E(the_daemon_refuses_the_same_over_the_socket)
{
    static const char *const refusals[][2] = {
        {"}", "needs one item"},
        {",'item':['a','b']}", "needs one item"},
        {",'item':5}", "strings"},
        {",'item':'a'},'items':['b']", "cannot share"},
        {"},'items':['a\\nb']", "newline"},
        {",'stdin':'a'},'items':['b']", "no other"},
        {"},'jobs':[{'item':'a','env':['A=1']}]", "share its directory"},
        {"},'jobs':[{'item':'a','worker':false}]", "shared command"},
        {"},'jobs':[{}]", "needs one item"},
    };

    start(ONE_CHILD);
    for (size_t i = 0; i < LENGTH(refusals); i++)
        expect_json(peer_call(peer_connect(), "Submit",
                              textf("{'job':{'argv':['cat'],'worker':true%s}", refusals[i][0])),
                    textf("{'parameters':{'message':'~%s'}}", refusals[i][1]));
}

E2E(a_workers_fault_is_stored_and_told)
{
    start(ONE_CHILD);
    sh("execctl run --worker --item 'exit 5' worker", .status = 5, .err_has = "without an answer");
    sh("execctl run --worker --item 'echo what >&3; gate a' worker", .status = ANY_FAILURE);
    daemon_restart();
    expect_job(2, "{'state':'failed','reason':'~not an exit code'}");
    sh("execctl show 2", .out_has = "'what'");
}

E2E(idle_workers_are_shown)
{
    start("[daemon]\ncores = 2\n" TWO_CHILDREN);
    sh("execctl run --worker --cores 1 --item 'test a' worker");
    sh("execctl list", .out_has = "worker # test a");
    sh("execctl show 1 | grep -x 'Item  *test a'");
    sh("execctl status | grep 'idle .*1 core .*(idle worker) worker'");
    expect_group("default", "{'children':[{'busy':false,'booked':{'cores':1},'idle_worker':"
                            "{'exiting':false,'argv':['worker']}},{'busy':false}]}");
    sh("execctl resources", .out_has = "1 (1 idle worker)");
    sh("execctl metrics", .out_has = "idle_workers{group=\"default\"} 1\n");
    open_terminal("execctl top");
    expect_screen("(idle worker) worker (1 core)");
    sh("execctl group set default --worker-idle 0");
    sh_until(TMUX "capture-pane -p", .out_lacks = "(idle worker)");
}
