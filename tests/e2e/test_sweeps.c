/* Batches from several inputs, and options that differ from job to job. */
#include "tests/support/e2e.h"

#define DRY "execctl submit --dry-run "
#define WAIT "execctl submit --wait "
#define LISTS "printf 'a\\nb\\n' >l; printf 'd/1.x\\nd/2.x\\n' >n; "
#define OUTPUTS(ids) "for id in " ids "; do execctl logs $id; done"

E2E(inputs_combine_with_the_last_varying_fastest)
{
    sh(LISTS DRY "--each l --each n x {2/.} {1} {#}", .out = "x 1 a 1\nx 2 a 2\nx 1 b 3\nx 2 b 4\n",
       .err = "");
    sh(DRY "--each l --each n --link x", .out = "x a d/1.x\nx b d/2.x\n");
    sh(DRY "--param p=u,v --each l x {} {1} {2} {p}",
       .out = "x a a u u\nx b b u u\nx a a v v\nx b b v v\n");
    sh(DRY "--param p=u --param q=v.w x {} {q.} {r} '${p}' {3}",
       .out = "x u v.w v '{r}' '${p}' '{3}'\n");
    sh("echo c >>l; " DRY "--each l --each n --link x", .status = 65, .out = "",
       .err_has = "l has 3 and n has 2");
    sh(DRY "--each l --each /dev/null x", .out = "", .err_has = "/dev/null is empty");
    sh(DRY "--each - --each - x", .status = 64, .err_has = "standard input");
    sh(DRY "--param p=1 --param p=2 x", .status = 64, .err_has = "also named 'p'");
}

E2E(a_parameter_takes_lists_and_ranges)
{
    static const char *const cases[][2] = {
        {"1..3", "1 2 3"},      {"2..-1", "2 1 0 -1"},      {"08..10", "08 09 10"},
        {"0..11..5", "0 5 10"}, {"a,1..2,b", "a 1 2 b"},    {"a\\,b,c", "a,b c"},
        {"..,../x", ".. ../x"}, {"1e-3,0.10", "1e-3 0.10"}, {"a=b,,c", "'a=b' '' c"},
    };
    static const char *const bad[] = {
        "p=0.1..0.5", "p=1..", "p=1..5..0", "p=", "p", "1=a", "a b=c"};

    for (size_t i = 0; i < LENGTH(cases); i++)
        sh(textf(DRY "--param 'p=%s' x | cut -c3- | paste -sd' '", cases[i][0]),
           .out = textf("%s\n", cases[i][1]));
    for (size_t i = 0; i < LENGTH(bad); i++)
        sh(textf(DRY "--param '%s' x", bad[i]), .status = 64, .err_has = "--param");
}

E2E(a_product_is_counted_first_and_takes_no_memory)
{
    sh(DRY "--param a=1..10000 --param b=0..1000 x", .status = 65, .out = "",
       .err_has = "make 10010000 jobs");
    sh(DRY "--param a=1..4294967296 --param b=1..4294967296 x", .status = 65, .out = "");
    sh(DRY "--param a=0..1000000 --name {a} x", .status = 65, .err_has = "at most 1000000;");
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    daemon_start(NULL);
    sh("ulimit -d 8000; execctl submit --hold --param a=1..300 --param b=1..100 "
       "--param c=$(printf %0500d 0) x {a} {b}",
       .out = "1-30000\n");
    expect_job(29999, "{'argv':['x','300','99']}");
#endif
}

E2E(the_daemon_runs_what_a_dry_run_prints)
{
    static const char *const cases[] = {
        "--each l --param p=1..2 printf '<%s>' {p} {/}",
        "--each l --each l --shell \"printf '<%s>' {2} \\\"{}\\\" {} \\${1}\"",
        "--each l --param p=x --shell \"printf '<%s>'\"",
        "--each l --max-items 2 sh -c \"printf '<%s>' {} {2}\"",
        "--each l -I X --shell \"printf '<%s>' X {} aXb {#}\"",
        "--param f=l,l --stdin {f} cksum",
        "--each l --env V={} --cwd {//} sh -c 'echo \"$V\" $# $0; pwd'",
    };

    daemon_start(NULL);
    file_write("l", "a 'b\n$(touch x)\n./\xff*\n");
    for (size_t i = 0; i < LENGTH(cases); i++)
        sh(textf(DRY "%s | sh >expected; test -s expected\n"
                     "for id in $(seq $(" WAIT "%s | tr - ' ')); do execctl logs $id; done >got\n"
                     "cmp expected got; test ! -e x",
                 cases[i], cases[i]));
}

E2E(a_job_has_its_item)
{
    daemon_start(NULL);
    sh(LISTS "execctl submit --hold --each l x; execctl submit --hold --each l --each n x\n"
             "execctl submit --hold --param p=1 --each l --name {p} x; execctl submit --hold x");
    expect_job(2, "{'item':'b'}");
    expect_job(4, "{'item':'a d/2.x'}");
    expect_job(8, "{'item':'1\\tb','name':'1','argv':['x','1','b']}");
    expect_job(9, "{'item':null}");
}

E2E(run_prints_a_sweep_as_a_table)
{
    daemon_start(NULL);
    sh("execctl run --tag --param lr=0.1,0.01 --param seed=1..2 echo {seed}",
       .out = "0.1\t1\t1\n0.1\t2\t2\n0.01\t1\t1\n0.01\t2\t2\n");
}

E2E(max_items_gives_a_word_for_each)
{
    sh("seq 5 >l; " DRY "--each l --max-items 2 x", .out = "x 1 2\nx 3 4\nx 5\n");
    sh(DRY "--each l --max-items 3 x -{}- {#}", .out = "x -1- -2- -3- 1\nx -4- -5- 2\n");
    sh(DRY "--each l --each l --max-items 2 x", .status = 64, .err_has = "one list");
    sh(DRY "--param p=1..3 --max-items 2 x {p}", .status = 64, .err_has = "written {}");
    daemon_start(NULL);
    sh("seq 100001 | execctl submit --hold --each - --max-items 3 x", .out = "1-33334\n");
    expect_job(20000, "{'argv':['x','59998','59999','60000']}");
    expect_job(33334, "{'argv':['x','100000','100001']}");
}

E2E(a_number_that_names_no_input_is_refused_unless_it_is_meant)
{
    daemon_start(NULL);
    sh(LISTS "execctl submit --each l x {2}", .status = 64, .err_has = "has {2}, but");
    sh("execctl submit --each l --shell 'x {2/}'", .status = 64, .err_has = "has {2/}, but");
    expect_states("", "");
    sh("echo a | " DRY "--each - grep -E 'a{2}' {}", .out = "grep -E 'a{2}' a\n");
    sh("echo a | " DRY "--each - -I @ grep -E 'a{2}{}'", .out = "grep -E 'a{2}{}' a\n");
    sh("echo a | " DRY "--each - sh -c 'x ${1}${2}' sh", .out = "sh -c 'x ${1}${2}' sh a\n");
}

E2E(a_mistyped_name_is_pointed_out_on_a_terminal)
{
    sh("script -qec '" DRY "--param seed=1 x {seed} {sed}' /dev/null",
       .out_has = "{sed} names no parameter");
}

E2E(items_that_do_not_fit_their_form_are_refused_over_the_socket)
{
    static const char *const cases[][2] = {
        {"{'job':{'argv':['x'],'inputs':['a','b']},'items':['1','2','3']}", "must have 2 values"},
        {"{'job':{'argv':['x'],'numbered':true},'items':['1']}", "after its number"},
        {"{'job':{'argv':['x'],'inputs':['a'],'max_items':2},'items':['1']}", "none with"},
        {"{'job':{'argv':['x'],'replace':''},'items':['1']}", "is empty"},
        {"{'job':{'argv':['x']},'jobs':[{'item':['1','2']}]}", "must have 1 value"},
        {"{'job':{'argv':['x']},'jobs':[{'item':['1'],'shell':true}]}", "shared command"},
        {"{'job':{'argv':['x']},'jobs':[{'inputs':['a']}]}", "as a whole"},
        {"{'job':{'argv':['x'],'item':['1']}}", "an item is for a worker"},
    };

    daemon_start(NULL);
    struct peer *peer = peer_connect();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_FREE char *reply = json_dumps(peer_call(peer, "Submit", cases[i][0]), 0);

        if (!strstr(reply, cases[i][1]))
            test_fail(HERE, "%s was answered with %s", cases[i][0], reply);
    }
    peer_call(peer, "Submit",
              "{'job':{'argv':['x'],'hold':true},'jobs':[{'unique':'u'},{'unique':'u'}]}");
    expect_job(1, "{'state':'queued'}");
    expect_job(2, "{'state':'cancelled'}");
}

E2E(without_a_command_each_item_is_a_command_line)
{
    daemon_start(NULL);
    file_write("l", "echo {a,b} {}\necho 1 | tr 1 2\n");
    sh(WAIT "--shell --each l >id; " OUTPUTS("1 2"), .out = "a b {}\n2\n");
    sh("execctl submit --each l", .status = 64, .err_has = "--shell");
    sh("execctl submit --shell --each l --each l", .status = 64, .err_has = "one value");
}

E2E(options_take_placeholders)
{
    daemon_start("[group default]\nchildren = 2\n");
    sh(LISTS "execctl submit --each l --key {} --name n{} --label l{#} gate");
    gate_await("a", 1);
    gate_await("b", 1);
    expect_job(2, "{'key':'b','name':'nb','label':'l2','argv':['gate','b']}");
    sh("mkdir '{}'; cd '{}'; printf 'a\\n/tmp\\n' | execctl submit --hold --each - --cwd {} x\n"
       "echo a | execctl submit --hold --each - x; execctl show --json 3",
       .out_has = "/{}/a\"");
    expect_job(4, "{'cwd':'/tmp','argv':['x']}");
    sh("execctl show --json 5", .out_has = "/{}\"");
    sh("printf 'a\\nb/\\n' | execctl submit --each - --key {/} x", .status = 65,
       .err_has = "line 2: --key: the value is empty");
}

E2E(standard_input_is_read_by_one_option_under_any_name)
{
    daemon_start(NULL);
    sh("seq 2 | execctl run --each /dev/stdin echo", .out = "1\n2\n");
    sh("seq 2 | execctl run --each - --each /dev/stdin echo", .status = 64, .err_has = "only one");
    sh("seq 2 | execctl run --each - --stdin /dev/stdin true", .status = 65, .err_has = "both");
}

E2E(a_unique_name_is_each_jobs_own)
{
    daemon_start(NULL);
    sh("printf 'a\\nb\\na\\n' | execctl submit --hold --each - --unique u{} --name n x",
       .out = "1-2\n", .err_has = "1 of 3");
    sh("printf 'b\\nc\\n' | execctl submit --hold --each - --unique u{} x {} {#}", .out = "3\n");
    expect_job(3, "{'argv':['x','c','2'],'unique':'uc'}");
    sh("execctl submit --unique ub x", .out = "2\n");
}

E2E(a_wait_covers_the_job_that_has_a_unique_name)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl submit --unique ua --shell 'gate a; false'");
    struct process *submit = sh_start(WAIT "--param p=a,b --unique u{p} true");

    wait_until(strcmp(file_read(submit->out_path), "2\n") == 0);
    gate_open("a");
    sh_finish(submit, .status = 1, .err_has = "1 failed");
}

E2E(taken_unique_names_are_found_all_through_a_long_batch)
{
    daemon_start(NULL);
    sh("execctl submit --hold --param p=1,4000,9000 --unique name-{p} x", .out = "1-3\n");
    sh("execctl cancel 1");
    sh("execctl submit --hold --param p=1..9000 --unique name-{p} x", .out = "4-9001\n",
       .err_has = "2 of 9000");
}

E2E(of_submissions_that_race_for_unique_names_one_job_each_can_run)
{
    daemon_start(NULL);
    sh("for i in 1 2 3 4; do execctl submit --hold --param p=1..200 --unique {p} x & done; wait");
    sh("execctl list --json --state queued | wc -l", .out = "200\n");
}

E2E(after_each_pairs_jobs_up)
{
    daemon_start("[group default]\nchildren = 2\n");
    sh(WAIT "--param p=0,1,0 sh -c 'exit {p}'", .status = 1);
    sh(WAIT "--after-each last --param p=a,b,c true", .status = 1, .out = "4-6\n");
    sh(WAIT "--after-each 2,4,6 --param p=a,b,c true", .status = 1);
    expect_job(4, "{'state':'succeeded','after':'1'}");
    expect_job(5, "{'state':'skipped','after':'2'}");
    expect_job(7, "{'state':'skipped','after':'2'}");
    expect_job(9, "{'state':'succeeded','after':'6'}");
    sh("execctl submit --after-each 1-3 --param p=a,b true", .status = 64, .err_has = "3 for 2");
    sh("execctl submit --after-each 1,99 --param p=a,b true", .status = 66, .err_has = "value 2");
}

E2E(skip_done_leaves_out_what_succeeded_or_is_unfinished)
{
    const char *sweep = "--label L --skip-done --param p=a,b,c --shell 'echo {#}; test -e {p}'";

    daemon_start(NULL);
    sh(textf("touch a c; " WAIT "%s", sweep), .status = 1, .out = "1-3\n");
    sh(textf("execctl submit --hold %s", sweep), .out = "4\n", .err_has = "2 of 3");
    sh(textf("execctl submit %s", sweep), .out = "", .err_has = "3 of 3");
    sh("touch b; execctl release 4 >id; execctl wait 4; execctl logs 4", .out = "2\n");
    sh(textf("mkdir d; cd d; execctl submit --hold %s", sweep), .out = "5-7\n");
    sh(WAIT "--label M --skip-done --param p=1 --env P={p} true", .out = "8\n");
    sh(WAIT "--label M --skip-done --param p=1,2 --env P={p} true", .out = "9\n");
    sh(WAIT "--label N --skip-done true; " WAIT "--label N --skip-done true", .out = "10\n");
    sh("for i in 1 2; do execctl run --label O --skip-done echo once; done", .out = "once\n");
    sh("execctl submit --skip-done true", .status = 64, .err_has = "--label");
}

E2E(skip_done_submissions_that_race_make_each_job_once)
{
    daemon_start(NULL);
    sh("for i in 1 2 3 4 5 6; do\n"
       "    execctl submit --hold --label L --skip-done --param n=$i..300$i true &\n"
       "    execctl submit --hold --label L --skip-done true single &\n"
       "done; wait");
    sh("execctl list -q --all | wc -l", .out = "3007\n");
    sh("{ seq 100000; execctl run --label A --skip-done true; } |\n"
       "execctl run --label C --skip-done --stdin - wc -l",
       .out = "100000\n");
}

E2E(a_wait_covers_the_unfinished_jobs_that_skip_done_leaves_out)
{
    const char *sweep = "--label L --skip-done --shell 'gate {n}; echo {n}; test {n} != a'";

    daemon_start(TWO_CHILDREN);
    gate_open("b");
    gate_open("c");
    sh(textf("execctl submit --param n=a %s", sweep));
    struct process *all_left_out = sh_start(textf(WAIT "--param n=a %s", sweep));
    wait_until(strstr(file_read(all_left_out->err_path), "left out"));
    struct process *run = sh_start(textf("execctl run --param n=a,b %s", sweep));
    wait_until(strcmp(file_read(run->out_path), "b\n") == 0);
    struct process *submit = sh_start(textf(WAIT "--param n=a,b,c %s", sweep));
    wait_until(strcmp(file_read(submit->out_path), "3\n") == 0);
    gate_open("a");
    sh_finish(all_left_out, .status = 1, .out = "");
    sh_finish(run, .status = 1, .out = "b\n", .err_has = "job 1 failed");
    sh_finish(submit, .status = 1, .err_has = "1 failed");
}

E2E(skip_done_runs_a_command_again_for_other_input_or_variables)
{
    daemon_start(NULL);
    sh("for i in a b a; do echo $i | execctl run --label L --skip-done --stdin - cat; done",
       .out = "a\nb\n");
    sh("for i in a b a; do\n"
       "    echo $i | execctl run --label M --skip-done --stdin - --param n=1,2 sed s/^/{n}/\n"
       "done",
       .out = "1a\n2a\n1b\n2b\n");
    sh("seq 100000 >x; for i in a b a; do\n"
       "    echo $i >y; execctl run --label N --skip-done --param f=x,y --stdin {f} tail -1\n"
       "done",
       .out = "100000\na\nb\n");
    sh("for i in a b a; do\n"
       "    execctl run --label O --skip-done --param n=1 --env V=$i{n} printenv V\n"
       "done",
       .out = "a1\nb1\n");
}

E2E(skip_done_looks_under_few_or_many_labels_with_placeholders)
{
    daemon_start(NULL);
    sh("execctl submit --hold --param p=2,1500 --label L{p} x", .out = "1-2\n");
    sh("execctl submit --hold --param p=1..3 --label L{p} --skip-done x", .out = "3-4\n");
    sh("execctl submit --hold --param p=1..1500 --label L{p} --skip-done x", .out = "5-1500\n");
}

E2E(a_dry_run_needs_no_daemon)
{
    sh(DRY "x 'a b'", .out = "x 'a b'\n");
    sh("execctl run --dry-run --param p=1 x; execctl run --dry-run y", .out = "x 1\ny\n");
    sh("echo '{\"argv\": [\"a;b\"], \"shell\": true}' | " DRY "--batch -",
       .out = "/bin/bash --norc -c 'a;b'\n");
    sh(DRY "--json --param p=1 --name {p} x", .json = "{'argv':['x','1'],'name':'1'}");
    sh(DRY "--param p=1,x --shell 'echo $(({p}))'", .status = 65, .out = "",
       .err_has = "--param p, value 2: {p} is 'x'");
}

E2E(a_table_is_read_as_spreadsheets_save_it)
{
    static const char *const tables[] = {
        "k,v\n1,a b\n2,\"c,;\"\"\"\n",
        "\xef\xbb\xbfk;v\r\n1;a b\r\n2;\"c,;\"\"\"",
        "k\tv\r1\ta b\r2\tc,;\"\r",
        "Runs, March\n\nk;v\n;\n1;a b\n\n2;\"c,;\"\"\"\n;\n",
        "sep=,\nTitle,,,\n,\"v\",K,\n,a b,1,\n,\"c,;\"\"\",2,\n",
        "k , v\n1, a b \n2, \"c,;\"\"\"\n",
    };

    for (size_t i = 0; i < LENGTH(tables); i++) {
        file_write("t", tables[i]);
        sh(DRY "--table t x {k} {v}", .out = "x 1 'a b'\nx 2 'c,;\"'\n");
    }
    file_write("t", "Title;\nfile name;n\n\"a\nb.c\";1,5\n");
    sh(DRY "--table t x", .out = "x 'a\nb.c' 1,5\n", .err_has = "header is on line 2");
    sh(DRY "--table - --param p=1..2 x '{file name.}' {p} <t", .out = "x 'a\nb' 1\nx 'a\nb' 2\n");
}

E2E(a_doubtful_table_is_refused_with_its_line)
{
    static const char *const cases[][2] = {
        {"k,v\n\"1\n\",2\n\n3\n", "t, line 5: it has 1 cell,"},
        {"k,v\r\n1,2,3\r\n", "t, line 2: it has 3 cells"},
        {"k,v\n1,\"2\n3,4\n", "t, line 2: a quoted cell"},
        {"k,v\n1,\"2\"x\n", "t, line 2: a quoted cell"},
        {"k,k\n1,2\n", "t, line 1: two columns"},
        {"a,b;c\n1,2;3\n", "t, line 1: commas or semicolons"},
        {"k,v\n1,2\nk,v\n", "t, line 3: it repeats"},
        {"k\n1,2\n", "t, line 2: this or the line above"},
        {"\xff\xfek", "UTF-16"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        file_write("t", cases[i][0]);
        sh(DRY "--table t x", .status = 65, .out = "", .err_has = cases[i][1]);
    }
    daemon_start(NULL);
    sh("printf 'k,v\\n\\n1,2\\nx,3\\n' | execctl submit --table - --shell 'echo $(({k}))'",
       .status = 65, .err_has = "line 4: {k} is 'x'");
}
