/* Output that is stored with its result reads like any other. */
#include <fcntl.h>

#include "common/files.h"
#include "tests/support/disk.h"
#include "tests/support/e2e.h"

#define LONGEST 892
#define FILES "find $SANDBOX/state -path '*/output/*' -type f | wc -l"
#define UNTIL_READABLE "until execctl logs $EXECGROUP_JOB_ID 2>&1 | grep -q .; do :; done"

static void expect_from_each_reader(int id, const char *text)
{
    const char *tail = strlen(text) > 1 ? text + 1 : "";

    sh(textf("execctl logs %d", id), .out = text, .err = "");
    sh(textf("execctl logs -f %d", id), .out = text, .err = "");
    sh(textf("execctl logs %d-99", id), .out = text, .err = "");
    sh(textf("execctl logs --stderr %d", id), .out = "", .err = "");
    sh(textf("execctl logs -n 1 %1$d >got; execctl logs %1$d | tail -n 1 | cmp - got", id));
    expect_job(id, textf("{'history':[{'stdout_bytes':%zu,'stderr_bytes':0}]}", strlen(text)));
    const json_t *reply =
        peer_call(peer_connect(), "Output", textf("{'id':%d,'stdout_offset':1}", id));
    assert_string_equal(json_string_value(value_at(reply, "parameters.stdout")), tail);
}

E2E(each_reader_gets_the_same_on_both_sides_of_the_limit)
{
    static const int sizes[] = {1, 128, 129, LONGEST - 1, LONGEST, LONGEST + 1, 9000};
    int id = 0, files = 0;

    daemon_start(NULL);
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        const char *text = sh(textf("seq 9000 | head -c %d | tee data", sizes[i]))->out;

        for (int is_slow = 0; is_slow <= 1; is_slow++) {
            sh(is_slow ? "execctl run --shell 'cat data; " UNTIL_READABLE "'"
                       : "execctl run cat data",
               .out = text, .err = "");
            expect_from_each_reader(++id, text);
            files += sizes[i] > LONGEST;
            assert_int_equal(sh_number(FILES), files);
        }
    }
    sh("execctl prune >/dev/null; " FILES, .out = "0\n");
}

E2E(a_follower_misses_and_repeats_nothing_as_the_output_moves_into_the_store)
{
    daemon_start(NULL);
    struct process *run =
        sh_start("execctl run --shell 'echo a; gate a; echo b >&2; gate b; echo c' >got 2>&1");

    sh_until("cat got", .out = "a\n");
    sh("execctl logs 1", .out = "a\n");
    gate_open("a");
    sh_until("cat got", .out = "a\nb\n");
    daemon_kill();
    gate_open("b");
    sh_until("cat $SANDBOX/state/output/*/*.out", .out = "a\nc\n");
    daemon_start(NULL);
    sh_finish(run, .status = 0);
    sh("cat got; execctl logs 1 2>&1; " FILES, .out = "a\nb\nc\na\nb\nc\n0\n");
}

E2E(a_workers_items_need_files_only_past_the_limit)
{
    daemon_start(TWO_CHILDREN);
    file_write("worker", "while read -r size; do printf %0${size}d $size; echo 0 >&3; done");
    sh(textf("seq %d >sizes; sh worker <sizes >want 3>/dev/null", LONGEST + 2));
    sh("execctl run --worker --each sizes sh worker | cmp - want; execctl logs last | cmp - want");
    sh(FILES, .out = "2\n");
}

E2E(each_attempt_keeps_its_own)
{
    daemon_start(NULL);
    sh("execctl run --retries 2 --retry-delay 0 --shell 'echo $EXECGROUP_ATTEMPT; false'",
       .status = 1, .out = "1\n2\n3\n");
    daemon_restart();
    sh("execctl logs --attempt 1 1; execctl logs --attempt 2 1; execctl logs 1; " FILES,
       .out = "1\n2\n3\n0\n");
}

E2E(prune_leaves_none_of_it_in_the_databases_log)
{
    daemon_start(NULL);
    file_write("data", "hunter2");
    sh("execctl run true; execctl run cat data; grep -q hunter2 $SANDBOX/state/jobs.db*");
    sh("execctl prune 2");
    sh_until("cat $SANDBOX/state/jobs.db* | grep -ac hunter2", .status = 1, .out = "0\n");
}

E2E(max_log_size_holds_for_short_output_too)
{
    daemon_start("[group default]\nmax_log_size = 1K\n");
    sh("execctl run echo line; " FILES, .out = "line\n0\n");
    sh("execctl submit --wait --retries 1 --retry-delay 0 --shell 'printf %0800d 0; false'",
       .status = 1);
    sh("execctl logs 2 | wc -c", .out = "800\n");
    sh("execctl logs --attempt 1 2", .status = 74, .out = "", .err_has = "max_log_size");
}

E2E(with_no_space_for_output_only_a_line_is_kept)
{
    disk_mount_small("400m");
    sh("fallocate -l 361M $SANDBOX/state/filler");
    daemon_start(NULL);
    sh("execctl run printf %0128d 0", .out = textf("%0128d", 0), .err = "");
    sh("execctl run printf %0129d 0", .status = 74, .out = "", .err_has = "No space left");
}

/* Adds a job that writes random bytes to both streams, and what it writes to `written`. */
static void plan_job(int number, struct bytes written[2])
{
    AUTO_BYTES struct bytes script = {0};

    for (uint64_t writes = test_random(5); writes > 0; writes--) {
        uint64_t stream = test_random(2);

        bytes_add_text(&script, "printf '");
        for (uint64_t size = 1 + test_random(test_random(2) ? 600 : 20); size > 0; size--) {
            char byte = (char)test_random(256);

            bytes_format(&script, "\\%03o", (unsigned char)byte);
            bytes_add(&written[stream], &byte, 1);
        }
        bytes_format(&script, "' >&%d\n", (int)stream + 1);
    }
    file_write(textf("job%d", number), bytes_text(&script));
}

static void expect_file(const char *path, const struct bytes *expected)
{
    AUTO_BYTES struct bytes found = {0};

    assert_true(file_read_all(AT_FDCWD, path, &found));
    assert_int_equal(found.size, expected->size);
    assert_memory_equal(found.data, expected->data, found.size);
}

E2E(random_jobs_are_collected_byte_for_byte)
{
    static const char *const readers[] = {"seq 200 | execctl run --each - sh job{}",
                                          "execctl logs 1-200",
                                          "for id in $(seq 200); do execctl logs $id; done"};
    struct bytes written[2] = {0};

    daemon_start(TWO_CHILDREN);
    for (int number = 1; number <= 200; number++)
        plan_job(number, written);
    for (size_t i = 0; i < LENGTH(readers); i++) {
        sh(textf("{ %s; } >out 2>err", readers[i]));
        expect_file("out", &written[0]);
        expect_file("err", &written[1]);
    }
    bytes_free(&written[0]);
    bytes_free(&written[1]);
}

E2E(a_finished_job_with_one_line_takes_under_300_bytes_and_no_file)
{
    daemon_start(TWO_CHILDREN);
    daemon_stop();
    int64_t empty = sh_number("wc -c <$SANDBOX/state/jobs.db");

    daemon_start(NULL);
    sh("seq 1000001 1002000 >items; execctl run --each items /bin/echo | cmp - items");
    daemon_stop();
    sh(FILES, .out = "0\n");
    assert_in_range((sh_number("wc -c <$SANDBOX/state/jobs.db") - empty) / 2000, 8, 299);
}
