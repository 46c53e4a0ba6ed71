/* Many jobs in one submission, and submissions that must not be repeated. */
#include "tests/support/e2e.h"

/* Submits with `input` on stdin, waits, and checks what the new jobs print in id order. */
#define expect_printed(input, arguments, printed)                                                  \
    do {                                                                                           \
        file_write("input", input);                                                                \
        sh("ids=$(execctl submit --wait " arguments " <input)\n"                                   \
           "for id in $(seq ${ids%-*} ${ids#*-}); do execctl logs $id; done",                      \
           .out = (printed));                                                                      \
    } while (0)

E2E(each_makes_a_job_per_line_and_prints_the_range)
{
    daemon_start(NULL);
    sh("execctl submit true; seq 3 >list; execctl submit --each list true", .out = "1\n2-4\n");
    expect_printed("a b\n-c\n", "--each - printf '[%s]' x", "[x][a b][x][-c]");
    expect_printed("a\nb\n", "--each - echo {}{} '<{}>'", "aa <a>\nbb <b>\n");
}

E2E(placeholders_are_those_of_parallel)
{
    daemon_start(NULL);
    expect_printed("d/e/f.tar.gz\nplain\nv1.0/{#}\n", "--each - echo {.} {/} {//} {#}",
                   "d/e/f.tar f.tar.gz d/e 1\nplain plain . 2\nv1.0/{#} {#} v1.0 3\n");
}

E2E(lists_saved_on_other_systems_read_like_clean_ones)
{
    daemon_start(NULL);
    expect_printed("\xef\xbb\xbfx\r\n\r\n\ny", "--each - printf '[%s]'", "[x][y]");
    expect_printed("\xef\xbb\xbf{\"argv\":[\"echo\",\"x\"]}\r\n\r\n{\"argv\":[\"echo\",\"y\"]}",
                   "--batch -", "x\ny\n");
}

E2E(items_divided_by_nul_are_exact_bytes)
{
    daemon_start(NULL);
    sh("printf 'a\\r\\n\\0\\377 b' | execctl submit --wait --each - -0 printf '[%s]'");
    sh("execctl logs 1; execctl logs 2", .out = "[a\r\n][\xff b]");
}

E2E(under_a_shell_an_item_never_becomes_code)
{
    daemon_start(NULL);
    expect_printed("$(touch x)\n'; touch x; '\n\"`touch x`\n", "--shell --each - 'echo {} | cat'",
                   "$(touch x)\n'; touch x; '\n\"`touch x`\n");
    expect_printed("a  b; touch x\n", "--shell --each - echo", "a  b; touch x\n");
    /* Quotes around the placeholder may be refused, but must not undo the quoting. */
    file_write("input", "$(touch x)\n; touch x;\n");
    sh("execctl submit --wait --shell --each input 'echo \"{}\"'", .status = ANY_STATUS);
    sh("execctl submit --wait --shell --each input \"echo '{}'\"", .status = ANY_STATUS);
    sh("ls", .out = "input\n");
}

E2E(a_bad_list_adds_no_job)
{
    daemon_start(NULL);
    sh("execctl submit --each missing true", .status = ANY_FAILURE, .err_has = "missing");
    sh("printf 'a\\nb\\0c\\n' | execctl submit --each - true", .status = 65, .err_has = "-0");
    sh("execctl submit --each /dev/null true", .status = ANY_STATUS, .out = "");
    expect_states("", "");
}

E2E(utf16_is_refused_with_a_command_that_converts_it)
{
    static const char *const readers[] = {"--each - echo", "--table - echo", "--batch -"};

    sh("printf '{\"argv\":[\"a\"]}\\r\\n' | iconv -t UTF-16 >wide");
    for (size_t i = 0; i < LENGTH(readers); i++)
        sh(textf("execctl submit --dry-run %s <wide", readers[i]), .status = 65,
           .err_has = "'iconv -f UTF-16 -t UTF-8'");
    sh("iconv -f UTF-16 -t UTF-8 wide | execctl submit --dry-run --batch -", .out = "a\n");
    sh("execgroupd --check-config --config wide", .status = 78, .err_has = "iconv -f UTF-16");
}

E2E(a_batch_file_takes_options_by_their_long_names)
{
    daemon_start("[group other]\n");
    file_write("jobs", requote("{'argv':['true'],'group':'other','priority':3,'timeout':'1m',"
                               "'retries':2,'key':'k','hold':true,'name':'first'}\n"
                               "{'argv':['true'],'label':'own','after':['first']}\n"));
    sh("execctl submit --label shared --batch jobs", .out = "1-2\n");
    expect_job(1, "{'group':'other','priority':3,'timeout_ms':60000,'retries':2,'key':'k',"
                  "'held':true,'name':'first','label':'shared'}");
    expect_job(2, "{'group':'default','label':'own','after':'1'}");
}

E2E(a_bad_line_rejects_the_whole_file_and_is_given)
{
    static const char *const lines[] = {
        "{'argv':['true'",
        "{'name':'no command'}",
        "{'argv':['true'],'retrys':1}",
        "{'argv':['true'],'timeout':'soon'}",
        "{'argv':['true'],'after':['unknown']}",
        "{'argv':['true'],'name':'good'}",
        "{'argv':['true'],'name':'self','after':['self']}",
    };

    daemon_start(NULL);
    for (size_t i = 0; i < LENGTH(lines); i++) {
        file_write("jobs", requote(textf("{'argv':['true'],'name':'good'}\n\n%s\n", lines[i])));
        sh("execctl submit --batch jobs", .status = 65, .out = "");
        sh("execctl submit --batch jobs 2>&1 | grep -E 'jobs(:|, line )3:'");
    }
    expect_states("", "");
}

E2E(max_fails_cancels_the_rest_of_its_batch_only)
{
    daemon_start(ONE_CHILD);
    sh("execctl pause default");
    sh("printf '%s\\n' false true false true true | execctl submit --max-fails 2 --each - env");
    sh("execctl submit true; execctl resume default");
    sh("execctl wait 1-6", .status = 1);
    expect_states("", "failed succeeded failed cancelled cancelled succeeded");
    expect_job(4, "{'reason':'~fail'}");
}

E2E(waiting_shows_progress_only_on_a_terminal)
{
    daemon_start(TWO_CHILDREN);
    assert_null(strpbrk(sh("seq 5 | execctl submit --wait --each - true")->err, "\r\033"));
    struct process *terminal =
        sh_start("seq 4 >list; TERM=xterm script -qefc 'execctl submit --wait --each list gate a' "
                 "/dev/null");

    /* A rate needs jobs that end after the first picture. */
    sh_until(textf("cat %s", terminal->out_path), .out_has = "0/4");
    gate_admit("a", 2);
    sh_until(textf("cat %s", terminal->out_path), .out_has = "2/4");
    sh_until(textf("grep -E '/(s|min), ' %s", terminal->out_path), .out_has = "left");
    gate_open("a");
    sh_finish(terminal);
}

E2E(racing_unique_submissions_make_one_job)
{
    daemon_start(NULL);
    sh("for i in $(seq 50); do execctl submit --unique cron gate a & done | uniq -c | xargs",
       .out = "50 1\n");
    gate_open("a");
    sh("execctl wait 1; execctl submit --wait --unique cron true", .out = "2\n");
    assert_int_equal(gate_arrivals("a"), 1);
}

E2E(a_repeated_request_id_adds_nothing_even_after_the_end)
{
    daemon_start(NULL);
    sh("for i in 1 2; do seq 3 | execctl submit --wait --request-id r --each - true; done",
       .out = "1-3\n1-3\n");
    sh("execctl submit --request-id other true", .out = "4\n");
}
