/* The order and the times in which output arrived. */
#include "tests/support/e2e.h"

/* Each write waits until the one before it is stored. */
#define STEPS                                                                                      \
    "say() { echo $1 >&$2; until execctl logs $EXECGROUP_JOB_ID 2>&1 | grep -qx $1; do :; done; "  \
    "}\n"

E2E(the_streams_come_in_the_order_in_which_they_arrived)
{
    daemon_start(TWO_CHILDREN);
    file_write("job", STEPS "say a 2; say b 1; say c 2; say d 2; seq $1; say e 1; say f 2");
    sh("execctl run sh job 0 2>&1", .out = "a\nb\nc\nd\ne\nf\n");
    sh("execctl submit --wait sh job 50000");
    sh("echo a b c d e f a b c d $(seq 50000) e f | tr ' ' '\\n' >want");
    sh("execctl logs 1-2 2>&1 | cmp - want; { execctl logs 1; execctl logs 2; } 2>&1 | cmp - want");
    sh("execctl logs 1", .out = "b\ne\n", .err = "a\nc\nd\nf\n");
    sh("execctl logs 1-2 -n 2 2>&1", .out = "b\nd\ne\nf\nd\n50000\ne\nf\n");
    sh("execctl prune; find $SANDBOX/state/output -type f", .out = "");
}

static int64_t time_of_line(const char *jobs, int line)
{
    return sh_number(textf("date +%%s%%3N -d \"$(TZ=XYZ-5:30 execctl logs %s --timestamps 2>&1 | "
                           "sed -n '%ds/ .*//p')\"",
                           jobs, line));
}

E2E(each_line_has_the_time_at_which_it_arrived)
{
    daemon_start(NULL);
    int64_t start_ms = clock_wall_ms();

    sh("execctl submit --shell 'echo a; gate a; echo b'");
    sh_until("execctl logs 1", .out = "a\n");
    int64_t seen_ms = clock_wall_ms();

    wait_until(clock_wall_ms() > seen_ms + 100);
    gate_open("a");
    sh("execctl wait 1; execctl run echo c");
    for (const char *const *jobs = (const char *[]){"1", "1-2", NULL}; *jobs; jobs++) {
        assert_in_range(time_of_line(*jobs, 1), start_ms, seen_ms);
        assert_in_range(time_of_line(*jobs, 2), seen_ms + 100, clock_wall_ms());
    }
    assert_in_range(time_of_line("2", 1), seen_ms + 50, clock_wall_ms());
    assert_int_equal(time_of_line("1-2", 3), time_of_line("2", 1));
    sh("TZ=XYZ-5:30 execctl logs 2 --timestamps --tag | tr 0-9 N",
       .out = "N\tNNNN-NN-NNTNN:NN:NN.NNN+NN:NN c\n");
    sh("execctl logs 2 --timestamps --json", .out_has = "\"time_at_ms\":");
}

E2E(a_damaged_index_costs_no_byte)
{
    static const char *const damages[] = {"truncate -s 40 $f", "head -c 999 /dev/zero >$f",
                                          "head -c 9999 /dev/urandom >$f", "rm $f"};

    daemon_start(NULL);
    const char *out = textf("b\nd\n%01000d", 0);

    file_write("job", STEPS "say a 2; say b 1; say c 2; say d 1; printf %01000d 0");
    sh("execctl submit --wait sh job; execctl run true");
    for (size_t i = 0; i < LENGTH(damages); i++) {
        sh(textf("f=$(ls $SANDBOX/state/output/*/*.index); %s", damages[i]));
        sh("execctl logs 1", .out = out, .err = "a\nc\n");
        sh("execctl logs 1-2", .out = out, .err = "a\nc\n");
    }
}

E2E(the_index_of_capped_output_stays_small_and_true_at_its_end)
{
    daemon_start("[group default]\nmax_log_size = 1K\n");
    file_write("job", STEPS "for i in $(seq 150); do say out-$i 1; say err-$i 2; done");
    sh("execctl submit --wait sh job");
    assert_in_range(sh_number("cat $SANDBOX/state/output/*/*.index* | wc -c"), 1, 4096);
    sh("execctl logs -n 2 2>&1", .out = "out-149\nerr-149\nout-150\nerr-150\n");
}
