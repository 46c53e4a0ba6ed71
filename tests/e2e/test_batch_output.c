/* `run` on a batch, and `logs` of many jobs. */
#include "tests/support/e2e.h"

#define RUN_SCRIPTS "execctl run --each items"

E2E(a_batch_prints_each_job_whole_and_in_input_order_as_they_end)
{
    daemon_start("[group default]\nchildren = 3\n");
    file_write("items", "a\nb\nc\n");
    struct process *run =
        sh_start(RUN_SCRIPTS " --shell 'echo {}1; gate {}; echo {}2 >&2; echo {}3'");

    gate_open("b");
    await_states("", "running succeeded running");
    assert_string_equal(file_read(run->out_path), "");
    gate_open("a");
    wait_until(strcmp(file_read(run->out_path), "a1\na3\nb1\nb3\n") == 0);
    gate_open("c");
    sh_finish(run, .out = "a1\na3\nb1\nb3\nc1\nc3\n", .err = "a2\nb2\nc2\n");
}

E2E(the_bytes_are_those_of_gnu_parallel)
{
    static const char *const options[] = {"", "--tag"};

    daemon_start(TWO_CHILDREN);
    file_write("items",
               "plain\nno end\nnothing\nreturns\nnul\nit's \"$odd\" \\1\n\xff\nbig\nlong\nfails\n");
    file_write("job", "case $1 in\n"
                      "'no end') printf 'a\\nb'; printf c >&2;;\n"
                      "nothing) ;;\n"
                      "returns) printf '\\r1%%\\r2%%\\r\\n\\n\\nx\\r';;\n"
                      "nul) printf '\\0\\n\\377\\0\\033[1m\\n';;\n"
                      "big) cat noise; seq 30000 >&2;;\n"
                      "long) head -c 200000 /dev/zero; echo;;\n"
                      "*) printf '%s\\n' \"$1\"; echo err >&2; echo out;;\n"
                      "esac\n");
    sh("head -c 300000 /dev/urandom >noise");
    for (size_t i = 0; i < LENGTH(options); i++) {
        sh(textf("HOME=$PWD LC_ALL=C parallel --will-cite -k %s sh job <items >theirs 2>theirs.err",
                 options[i]));
        sh(textf(RUN_SCRIPTS " %s sh job >ours 2>ours.err", options[i]));
        sh("test $(wc -c <theirs) -gt 500000; cmp ours theirs; cmp ours.err theirs.err");
    }
}

E2E(a_batch_ends_by_naming_its_failures)
{
    daemon_start(TWO_CHILDREN);
    sh("printf '0\\n3\\n0\\n7\\n' | execctl run --each - --shell 'echo {}; exit {}'", .status = 1,
       .out = "0\n3\n0\n7\n",
       .err = "execctl: job 2 (3) failed: exited with code 3\n"
              "execctl: job 4 (7) failed: exited with code 7\n"
              "execctl: 2 succeeded, 2 failed; see 'execctl list 1-4 --state failed'\n");
    sh("echo 9 | execctl run --each - --shell 'exit {}'", .status = 1);
    sh("seq 50 | execctl run --each - false 2>&1 | wc -l", .out = "11\n");
    sh("execctl run --each /dev/null false", .out = "");
    sh("execctl run", .status = 64, .err_has = "give a command");
}

E2E(only_the_last_attempt_of_a_job_in_a_batch_is_printed)
{
    daemon_start(NULL);
    sh("echo a | execctl run --each - --retries 1 --retry-delay 0 "
       "--shell 'echo $EXECGROUP_ATTEMPT; test -e {} || ! touch {}'",
       .out = "2\n");
}

E2E(an_interrupt_cancels_the_whole_batch)
{
    daemon_start(ONE_CHILD);
    sh("seq 3000 >items");
    struct process *run = sh_start("exec " RUN_SCRIPTS " --shell 'echo {}; gate a'");

    gate_await("a", 1);
    kill(run->pid, SIGINT);
    sh_finish(run, .status = 1, .out = "1\n", .err_has = "3000 cancelled");
    sh("execctl list --unfinished -q", .out = "");
}

E2E(a_batch_is_cancelled_when_its_reader_leaves)
{
    daemon_start(ONE_CHILD);
    file_write("items", "a\nb\nc\n");
    gate_open("a");
    sh(RUN_SCRIPTS " --shell 'gate {}; seq 200000' | head -1", .out = "1\n", .err = "");
    await_states("", "succeeded cancelled cancelled");
}

E2E(a_batch_repeats_and_misses_no_byte_when_the_daemon_is_killed)
{
    daemon_start(TWO_CHILDREN);
    sh("seq 600 >items; for i in $(seq 600); do seq $((i % 50 ? 2 : 30000)); echo $i; done >want");
    file_write("job", "case $1 in 200|400) gate $1; esac; seq $(($1 % 50 ? 2 : 30000)); echo $1");
    struct process *run = sh_start(RUN_SCRIPTS " sh job >got");

    gate_await("200", 1);
    sh_until("grep -qx 199 got");
    daemon_kill();
    gate_open("200");
    daemon_start(NULL);
    gate_await("400", 1);
    gate_open("400");
    sh("execctl restart");
    sh_finish(run, .err = "");
    sh("cmp got want");
}

E2E(a_stalled_reader_costs_no_memory_and_its_jobs_are_not_pruned)
{
    daemon_start("[group default]\nchildren = 2\nkeep_finished = 1\n[group outer]\n");
    sh("seq 300 >items");
    int64_t before = daemon_peak_memory_kb();

    sh("execctl submit -g outer --shell '" RUN_SCRIPTS " -g default --shell "
       "\"head -c \\$(({} % 2 ? 8000 : 1000000)) /dev/zero\" | { gate read; wc -c; }'");
    sh_until("execctl wait 2-301");
    gate_open("read");
    sh("execctl logs -f 1", .out = "151200000\n", .err = "");
    assert_in_range(number_at(job_show(1), "history.0.peak_memory_kb"), 1, 100 << 10);
    assert_in_range(daemon_peak_memory_kb(), 1, before + (100 << 10));
}

E2E(the_logs_of_jobs_of_which_one_was_pruned_are_no_success)
{
    daemon_start(NULL);
    sh("execctl submit --wait --param n=1..3 --shell 'echo {n}; test {n} != 1'", .status = 1);
    sh("execctl prune 1");
    sh("execctl logs -f", .status = 66, .out = "2\n3\n", .err_has = "pruned");
    sh("execctl logs", .status = 66, .out = "2\n3\n", .err_has = "pruned");
    sh("execctl submit --hold true");
    sh("execctl logs 1-4 -g default -n 1", .status = 66, .out = "2\n3\n", .err_has = "pruned");
    sh("execctl logs -f 2-3; execctl logs 2-9; execctl logs 1-4 --state succeeded",
       .out = "2\n3\n2\n3\n2\n3\n", .err = "");
}

E2E(a_batch_says_when_output_is_missing)
{
    daemon_start("[group default]\nmax_log_size = 1K\n");
    sh("printf '2\\n100000\\n1\\n' | execctl run --each - seq >got", .status = 74,
       .err_has = "job 2: ");
    sh("head -3 got; tail -2 got", .out = "1\n2\n1\n100000\n1\n");
}

E2E(a_batch_that_could_never_end_is_refused)
{
    daemon_start(ONE_CHILD);
    sh("seq 2 >items; execctl run " RUN_SCRIPTS " true", .status = 75, .err_has = "can never end");
    expect_states("", "failed cancelled cancelled");
}

E2E(a_batch_is_left_behind_by_a_group_that_terminates)
{
    daemon_start("[group other]\n");
    sh("seq 2 >items");
    struct process *run = sh_start(RUN_SCRIPTS " -g other --hold true");

    await_states("", "queued queued");
    sh("execctl shutdown other --keep-queued");
    sh_finish(run, .status = 75, .err_has = "has terminated");
}

E2E(a_terminal_shows_the_progress_of_a_batch)
{
    daemon_start(ONE_CHILD);
    file_write("items", "a\nb\n");
    gate_open("a");
    struct process *run =
        sh_start("TERM=xterm script -qec \"" RUN_SCRIPTS " --shell 'gate {}; echo {}' >got\" "
                 "/dev/null </dev/null");

    wait_until(strstr(file_read(run->out_path), " 1/2"));
    gate_open("b");
    sh_finish(run, .out_has = "\r\033[K");
    sh("cat got", .out = "a\nb\n");
}

E2E(logs_takes_any_selection_in_id_order)
{
    daemon_start(TWO_CHILDREN);
    sh("execctl logs", .status = 66);
    sh("execctl run --name first echo one; execctl run --label x --shell 'echo two; exit 1' || :");
    sh("execctl submit --hold true; seq 3 | execctl submit --wait --label x --each - echo item");
    sh("execctl logs", .out = "item 1\nitem 2\nitem 3\n");
    sh("execctl logs 5 1-3", .out = "one\ntwo\nitem 2\n", .err = "");
    sh("execctl logs --label x --state failed", .out = "two\n");
    sh("execctl logs 1-4 --tag", .out = "first\tone\n2\ttwo\n1\titem 1\n");
    sh("execctl logs 1 --tag; execctl logs 2 --tag; execctl logs 6 --tag",
       .out = "first\tone\n2\ttwo\n3\titem 3\n");
    sh("execctl logs 1,5 --json --tag",
       .rows = "[{'id':1,'tag':'first','data':'one\\n'},{'id':5,'tag':'2','stream':'stdout'}]");
    sh("execctl logs --state timed-out", .out = "", .err_has = "no job matches");
    sh("execctl logs 1 99", .status = 66, .out = "");
    sh("execctl logs 1-2 --attempt 1", .status = 64);
}

E2E(logs_follows_each_job_in_its_turn)
{
    daemon_start(TWO_CHILDREN);
    sh("printf 'a\\nb\\n' | execctl submit --each - --shell 'echo {}1; gate {}; echo {}2; [ {} = a "
       "]'");
    await_states("", "running running");
    struct process *follower = sh_start("execctl logs -f --tag --state running");

    wait_until(strcmp(file_read(follower->out_path), "a\ta1\n") == 0);
    gate_open("b");
    await_states("", "running failed");
    sh("execctl restart");
    gate_open("a");
    sh_finish(follower, .status = 1, .out = "a\ta1\na\ta2\nb\tb1\nb\tb2\n",
              .err_has = "job 2 (b) failed");
}

E2E(logs_follows_jobs_that_are_not_made_yet)
{
    daemon_start(TWO_CHILDREN);
    sh("seq 50000 | execctl submit --hold --each - echo");
    struct process *follower = sh_start("execctl logs -f 1-50000");

    sh("execctl cancel 1-49999; execctl release 50000");
    sh_finish(follower, .status = 1, .out = "50000\n", .err_has = "49999 cancelled");
}

E2E(lines_can_be_filtered_and_counted_back)
{
    daemon_start(NULL);
    sh("printf '30\\n100000\\n' | execctl submit --wait --each - seq");
    sh("execctl logs -n 1 --tag", .out = "30\t30\n100000\t100000\n");
    sh("execctl logs --grep '^(7|99999)$'", .out = "7\n7\n99999\n");
    sh("execctl logs --grep 5$ -n 2", .out = "15\n25\n99985\n99995\n");
    sh("execctl logs --grep 5 -n 0; execctl logs 2 --grep '^5$' -n 9", .out = "5\n");
    sh("execctl logs --grep '('", .status = 64, .err_has = "regular expression");
    sh("printf 'a\\nb\\n' | execctl submit --wait --each - printf '\\0%s'");
    sh("execctl logs --grep '[ab]$' | tr '\\0' 0", .out = "0a\n0b\n");
    sh("execctl logs --tag | tr '\\0' 0", .out = "a\t0a\nb\t0b");
}

E2E(grep_says_when_a_line_is_too_long_to_search_whole)
{
    daemon_start(NULL);
    sh("execctl submit --wait --shell 'head -c 17M /dev/zero; echo b'");
    sh("execctl logs --grep b >got", .status = 74, .err_has = "in parts");
    sh("execctl logs --grep b -n 1 >got", .status = 74, .err_has = "in parts");
}

E2E(a_line_that_redraws_itself_counts_as_its_last_state)
{
    daemon_start(NULL);
    sh("execctl submit --wait --shell \"echo start; seq 500000 | tr '\\n' '\\r'; "
       "printf '\\nend\\r\\n\\r1\\r2'\"");
    sh("execctl logs -n 3", .out = "500000\r\nend\r\n2");
    sh("execctl logs -n 9 | head -1; execctl logs | wc -c", .out = "start\n3388911\n");
}

E2E(a_batch_gets_the_last_output_of_a_daemon_that_drains)
{
    daemon_start(ONE_CHILD);
    sh("printf '1\\n2\\n50000\\n3\\n' >items; xargs -a items -n1 seq >want");
    struct process *run = sh_start(RUN_SCRIPTS " --shell 'seq {}; [ {} != 2 ] || gate a' >got");

    sh_until("test -s got");
    sh("execctl shutdown");
    gate_open("a");
    sh_finish(run, .err = "");
    sh("cmp got want");
    daemon_await_exit();
}

E2E(a_daemon_that_stops_leaves_the_rest_of_a_batch_behind)
{
    daemon_start(ONE_CHILD);
    file_write("items", "a\nb\nc\n");
    gate_open("a");
    struct process *run = sh_start(RUN_SCRIPTS " --shell 'gate {}; echo {}'");

    gate_await("b", 1);
    wait_until(strcmp(file_read(run->out_path), "a\n") == 0);
    sh("execctl shutdown --keep-queued");
    gate_open("b");
    sh_finish(run, .status = 75, .out = "a\nb\n", .err_has = "has shut down");
    daemon_await_exit();
}

E2E(a_reader_that_does_not_leave_cannot_keep_the_daemon)
{
    daemon_start(NULL);
    sh("seq 600 | execctl submit --wait --each - echo");
    struct peer *peer = peer_connect();
    json_t *page = peer_call(peer, "ListOutput", "{'unfinished':'wait','after':6}");

    assert_int_equal(number_at(page, "parameters.jobs.0.id"), 7);
    assert_true(json_is_false(json_object_get(json_object_get(page, "parameters"), "complete")));
    assert_non_null(json_object_get(peer_call(peer, "ListOutput", "{'unfinished':'x'}"), "error"));
    daemon_stop();
}
