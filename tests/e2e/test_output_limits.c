/* Output that meets max_log_size, a short disk, a restored database or prune. */
#include "tests/support/disk.h"
#include "tests/support/e2e.h"
#include "tests/support/peer.h"

#define CAP(size) "[group default]\nmax_log_size = " size "\n"
#define OUTPUT_BYTES "find $SANDBOX/state/output -type f ! -name '*.index' -exec cat {} + | wc -c"
#define FREE_KB "df -k --output=avail $SANDBOX/state | tail -1"

/* `file` has both streams of execctl. Each gap that it reports must be the one that it has. */
static void expect_true_gaps(const char *file, const char *original)
{
    const char *got = file_read(file), *whole = file_read(original);
    size_t at = 0, size = strlen(whole);

    for (const char *report; (report = strstr(got, "execctl: job "));) {
        assert_in_range(at + (size_t)(report - got), 0, size);
        assert_memory_equal(got, whole + at, (size_t)(report - got));
        at += (size_t)(report - got) +
              strtoul(strchr(report + strlen("execctl:"), ':') + 1, NULL, 10);
        got = strchr(report, '\n') + 1;
    }
    assert_int_equal(at + strlen(got), size);
    assert_true(strcmp(got, whole + at) == 0);
}

E2E(the_cap_keeps_the_start_and_the_end)
{
    static const int64_t caps[] = {1, 7, 1000, 100000, 6000000};

    daemon_start(NULL);
    sh("seq 2000000 >whole");
    for (size_t i = 0; i < LENGTH(caps); i++) {
        sh(textf("execctl group set default --max-log-size %d", (int)caps[i]));
        sh("execctl submit --wait cat whole");
        sh("execctl logs last >got 2>&1", .status = 74);
        expect_true_gaps("got", "whole");
        assert_in_range(sh_number(OUTPUT_BYTES), caps[i] / 2, caps[i]);
        if (caps[i] >= 1000) {
            sh("head -2 got; execctl logs last -n 2", .out = "1\n2\n1999999\n2000000\n", .err = "");
            sh("execctl logs last --stderr", .out = "", .err = "");
        }
        sh("execctl show last", .out_has = "max_log_size");
        sh("execctl prune last; find $SANDBOX/state/output -mindepth 1", .out_lacks = ".out");
    }
    sh("execctl metrics", .out_has = "output_capped_total{group=\"default\"} 5\n");
}

E2E(output_up_to_the_cap_is_whole_and_one_byte_more_keeps_its_last_line)
{
    daemon_start(CAP("1K"));
    sh("execctl run head -c 1024 /dev/zero >got; wc -c <got", .out = "1024\n", .err = "");
    sh("execctl submit --wait --shell 'yes | head -c 1018; echo fatal!'");
    sh("execctl logs 2 -n 1", .out = "fatal!\n");
    sh("execctl logs 2", .status = 74, .err_has = "max_log_size");
    sh("execctl logs 2 --json", .status = 74, .out_has = "fatal!");
    sh("execctl logs 2 -f", .status = 74, .out_has = "fatal!");
}

E2E(a_flood_on_one_stream_spares_the_other)
{
    daemon_start(CAP("64K"));
    sh("execctl submit --wait --shell 'echo begun >&2; seq 200000; echo fatal >&2'");
    sh("execctl logs 1 --stderr", .out = "begun\nfatal\n", .err = "");
    sh("execctl prune 1; execctl submit --wait --shell 'seq 200000; seq 300000 >&2'");
    sh("execctl logs 2 -n 1", .out = "200000\n", .err = "300000\n");
    sh("execctl logs 2 >out 2>err || true; head -1 out; sed -n 2p err", .out = "1\n1\n");
    assert_in_range(sh_number(OUTPUT_BYTES), 32 << 10, 64 << 10);
}

E2E(the_cap_covers_all_attempts_and_the_oldest_go_first)
{
    daemon_start(CAP("100K"));
    sh("execctl submit --wait --retries 19 --retry-delay 0 --shell 'seq 8000; exit 3'",
       .status = 3);
    assert_int_equal(sh_number(OUTPUT_BYTES), 2 * sh_number("seq 8000 | wc -c"));
    sh("seq 8000 >whole; for n in 19 20; do execctl logs 1 --attempt $n >got; cmp got whole; done");
    sh("execctl logs 1 --attempt 18", .status = 74, .out = "", .err_has = "max_log_size");
    sh("execctl retry 1; execctl wait 1", .status = 3);
    assert_in_range(sh_number(OUTPUT_BYTES), 1, 100 << 10);
}

E2E(the_end_of_a_running_job_can_be_read_and_outlasts_its_runner)
{
    daemon_start(CAP("10K"));
    sh("execctl submit --shell 'seq 100000; echo $PPID >runner; gate a'");
    gate_await("a", 1);
    sh_until("execctl logs 1 -n 1", .out = "100000\n");
    sh("execctl logs 1", .status = 74, .err_has = "max_log_size");
    sh("kill -KILL $(cat runner); execctl wait 1", .status = ANY_FAILURE);
    sh("execctl logs 1 -n 1", .out = "100000\n");
    sh("execctl logs 1", .status = 74);
}

E2E(a_follower_of_a_capped_flood_reports_each_gap_exactly)
{
    daemon_start(CAP("50K") "[group big]\nmax_log_size = 5M\n");
    sh("seq 3000000 >whole");
    for (int big = 0; big < 2; big++) {
        sh(textf("execctl run -g %s cat whole >got 2>&1 || test $? = 74", big ? "big" : "default"));
        expect_true_gaps("got", "whole");
    }
}

/* What execctl has sent to a pipe is still pages of the file. */
E2E(cutting_a_file_does_not_change_what_a_stalled_reader_gets)
{
    daemon_start(CAP("3000"));
    sh("seq 100000 >whole; execctl submit --shell 'head -c 2900 whole; gate a; tail -c +2901 "
       "whole'");
    gate_await("a", 1);
    sh_until("execctl logs 1 | wc -c", .out = "2900\n");
    struct process *reader = sh_start(
        "{ execctl logs 1; touch sent; } | { gate b; cat >got; }; head -c 2900 whole | cmp - got");

    sh_until("test -e sent");
    gate_open("a");
    sh("execctl wait 1");
    gate_open("b");
    sh_finish(reader);
}

E2E(a_follower_that_keeps_up_misses_nothing_under_the_cap)
{
    daemon_start(CAP("4K"));
    sh("seq 3000 >whole; split -b 400 whole part; touch got");
    file_write("paced", "for part in part*; do cat $part; cat $part >>sent\n"
                        "until cmp -s sent got; do sleep 0.01; done; done");
    sh("execctl run sh paced >got; cmp got whole", .err = "");
    sh("execctl logs 1", .status = 74);
}

E2E(the_one_shot_call_gives_the_start_and_names_the_loss)
{
    daemon_start(CAP("1K"));
    sh("execctl submit --wait seq 100000");
    struct peer *peer = peer_connect();

    expect_json(peer_call(peer, "Output", "{'id':1}"),
                "{'parameters':{'stdout':'~1\\n2\\n3\\n','output_lost':'~max_log_size'}}");
    expect_json(peer_call(peer, "Output", "{'id':1,'wait':true,'stdout_offset':1000}"),
                "{'parameters':{'stdout':'','ended':true,'output_lost':'~max_log_size'}}");
}

E2E(an_endless_writer_leaves_a_tenth_of_the_disk_and_room_for_other_output)
{
    disk_mount_small("128m");
    daemon_start(TWO_CHILDREN);
    sh("execctl submit --shell 'yes | head -c 300M; echo last; gate a'");
    gate_await("a", 1);
    sh_until("execctl metrics", .out_has = "output_lost_total{group=\"default\"} 1\n");
    sh("cat $SANDBOX/daemon.log", .out_has = "its output is truncated: No space left");
    sh("execctl show 1", .out_has = "No space left");
    sh("execctl run head -c 30M /dev/zero >got; wc -c <got", .out = "31457280\n", .err = "");
    sh_until("execctl logs 1 -n 1", .out = "last\n");
    for (int i = 0; i < 8; i++)
        sh("execctl submit --wait head -c 40M /dev/zero");
    sh("seq 100 | execctl submit --wait --each - sh -c 'head -c 60000 /dev/zero' {}");
    assert_in_range(sh_number(FREE_KB), (128 << 10) / 10, 128 << 10);
}

E2E(output_leaves_a_tenth_of_the_inodes)
{
    disk_mount_small("64m,nr_inodes=400");
    daemon_start(ONE_CHILD);
    sh("seq 500 | execctl submit --wait --each - printf %01000d");
    assert_in_range(sh_number("df --output=iavail $SANDBOX/state | tail -1"), 40, 80);
    sh("execctl run seq 1000", .status = 74, .out = "", .err_has = "No space left");
    sh("execctl run echo short", .out = "short\n", .err = "");
    sh("execctl submit --shell 'echo more; gate a'");
    sh_until("execctl logs last", .status = 74, .err_has = "No space left");
}

E2E(run_on_a_short_disk_prints_every_byte_or_exits_74)
{
    disk_mount_small("16m");
    daemon_start(NULL);
    sh("execctl run true; seq 100000 >whole");
    sh("head -c $(($(" FREE_KB ") - 2600))K /dev/zero >$SANDBOX/state/filler");
    sh("execctl run cat whole >got 2>&1 || { test $? = 74; grep -q missing got; }");
    expect_true_gaps("got", "whole");
    sh("execctl logs 2 >got 2>&1", .status = 74);
    expect_true_gaps("got", "whole");
}

E2E(output_that_has_gone_from_the_disk_is_an_error)
{
    daemon_start(NULL);
    sh("execctl run seq 1000; truncate -s 4 $SANDBOX/state/output/*/*");
    sh("execctl logs 1", .status = 74, .out = "1\n2\n", .err_has = "3889 bytes");
    sh("rm $SANDBOX/state/output/*/*; execctl logs -f 1", .status = 74, .err_has = "3893 bytes");
}

static void swap_database(const char *command)
{
    daemon_stop();
    sh(textf("cd $SANDBOX/state; %s", command));
    daemon_start(NULL);
}

E2E(a_restored_database_shows_no_job_the_output_of_another)
{
    daemon_start(NULL);
    swap_database("cp jobs.db ../older");
    sh("execctl run --shell 'seq 1000; echo secret >&2'; execctl run seq 1000");
    swap_database("cp jobs.db ../newer; cp ../older jobs.db");
    sh("execctl submit gate a");
    gate_await("a", 1);
    await_job(1, "{'history':[{'stdout_bytes':0,'stderr_bytes':0}]}");
    sh("execctl logs 1", .out = "", .err = "");
    gate_open("a");
    sh("execctl logs -f 1; execctl run echo public", .out = "public\n", .err = "");
    swap_database("cp ../newer jobs.db");
    sh("execctl logs 2", .out = sh("seq 1000")->out);
    swap_database("cp ../older jobs.db");
    sh("execctl run true; execctl prune 1; ls $SANDBOX/state/output", .out_lacks = "0");
}

E2E(an_attempt_that_a_restored_database_repeats_starts_with_no_output)
{
    daemon_start(NULL);
    sh("execctl submit --hold --shell 'test -e again || { seq 999; seq 9 >&2; exit; }; gate a'");
    swap_database("cp jobs.db ../older");
    sh("execctl release 1; execctl wait 1; touch again");
    swap_database("cp ../older jobs.db");
    sh("execctl release 1");
    gate_await("a", 1);
    await_job(1, "{'history':[{'stdout_bytes':0,'stderr_bytes':0}]}");
    gate_open("a");
    sh("execctl logs -f 1", .out = "", .err = "");
}

E2E(big_output_is_deleted_off_the_stores_thread_even_after_a_crash)
{
    daemon_start(NULL);
    sh("execctl submit --wait head -c 20M /dev/zero; execctl prune 1");
    sh(textf("cat /proc/%d/task/*/comm", daemon_pid()), .out_has = "trash\n");
    sh_until("find $SANDBOX/state/output $SANDBOX/state/trash -mindepth 1", .out = "");
    daemon_kill();
    sh("cd $SANDBOX/state/trash; mkdir 1; touch 1/0 2");
    daemon_start(NULL);
    sh_until("ls $SANDBOX/state/trash", .out = "");
}

E2E(a_stalled_follower_gets_every_attempt_that_a_drain_finished)
{
    daemon_start(NULL);
    file_write("job",
               "echo begun; gate a; i=0\n"
               "while [ $((i += 1)) -le 300 ]; do echo $i; /bin/true; done; echo end >&2; exit 6");
    sh("execctl submit --retries 3 --retry-delay 0 sh job");
    struct process *follower = sh_start("exec execctl logs -f 1");

    wait_until(strcmp(file_read(follower->out_path), "begun\n") == 0);
    process_signal(follower, SIGSTOP);
    sh("execctl shutdown");
    gate_open("a");
    daemon_await_exit();
    process_signal(follower, SIGCONT);
    sh_finish(follower, .status = 6, .err = "end\nend\nend\nend\n",
              .out = sh("for n in 1 2 3 4; do echo begun; seq 300; done")->out);
}
