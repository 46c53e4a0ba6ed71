/* Short output's form, and its way from a runner to a daemon. */
#include <errno.h>
#include <stdlib.h>

#include "common/output_mark.h"
#include "model/short_output.h"
#include "runner/protocol/journal.h"
#include "tests/support/disk.h"
#include "tests/support/runner_rig.h"

#define HEADER_BYTES 8
#define LONGEST (SHORT_OUTPUT_MAX - HEADER_BYTES)

/* What was added, byte by byte. */
struct added {
    size_t count;
    struct {
        char value;
        enum stream stream;
        int64_t at_ms;
    } bytes[SHORT_OUTPUT_MAX];
    int64_t sizes[STREAM_COUNT];
};

static void add_until_full(struct bytes *output, struct added *added)
{
    char data[300];
    struct output_chunk chunk = {.at_ms = INT64_C(1800000000000), .data = data};

    for (uint64_t most = 1 + test_random(sizeof(data));;) {
        size_t size_before = output->size;

        chunk.stream = test_random(3) ? chunk.stream : (enum stream)test_random(STREAM_COUNT);
        chunk.at_ms += (int64_t)test_random(12) - 2;
        chunk.size = 1 + test_random(most);
        for (size_t i = 0; i < chunk.size; i++)
            data[i] = (char)test_random(256);
        if (!short_output_add(output, chunk)) {
            assert_int_equal(output->size, size_before);
            assert_true(output->size + HEADER_BYTES + chunk.size > SHORT_OUTPUT_MAX);
            return;
        }
        for (size_t i = 0; i < chunk.size; i++)
            added->bytes[added->count++] =
                (__typeof__(added->bytes[0])){data[i], chunk.stream, chunk.at_ms};
        added->sizes[chunk.stream] += (int64_t)chunk.size;
    }
}

static void expect_as_added(const struct bytes *output, const struct added *added)
{
    struct bytes streams[STREAM_COUNT] = {0};
    AUTO_BYTES struct bytes index = {0};
    int64_t offsets[STREAM_COUNT] = {0};

    short_output_unpack(output, streams, &index);
    const struct output_mark *mark = (void *)index.data, *end = mark + index.size / sizeof(*mark);
    for (size_t i = 0; i < added->count; i++) {
        mark += mark + 1 < end && memcmp(mark[1].offsets, offsets, sizeof(offsets)) == 0;
        assert_int_equal(mark->stream, added->bytes[i].stream);
        assert_in_range(added->bytes[i].at_ms - mark->at_ms, 0, OUTPUT_MARK_STEP_MS - 1);
        assert_int_equal(streams[mark->stream].data[offsets[mark->stream]++],
                         added->bytes[i].value);
    }
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        assert_int_equal(streams[stream].size, added->sizes[stream]);
        bytes_free(&streams[stream]);
    }
}

TEST(any_run_of_chunks_keeps_its_bytes_order_and_times)
{
    for (int round = 0; round < 500; round++) {
        AUTO_BYTES struct bytes output = {0};
        AUTO_FREE struct added *added = xalloc(sizeof(*added));

        add_until_full(&output, added);
        expect_as_added(&output, added);
        assert_true(short_output_matches(&output, added->sizes));
        output.size = test_random(output.size);
        assert_false(short_output_matches(&output, added->sizes));
    }
}

TEST(a_result_whose_output_differs_from_its_sizes_is_refused)
{
    struct result result = {.output_bytes = {0, 2}};

    short_output_add(&result.short_output, (struct output_chunk){STREAM_STDERR, 1, "ab", 2});
    assert_true(result_is_valid(&result));
    result.output_bytes[STREAM_STDOUT] = 1;
    assert_false(result_is_valid(&result));
    bytes_free(&result.short_output);
}

static const char *padded(int width, int64_t number)
{
    return textf("%0*d", width, (int)number);
}

static const char *print_own_id(int width)
{
    return textf("printf %%0%dd $EXECGROUP_JOB_ID", width);
}

RIG_TEST(output_of_each_size_comes_over_the_board)
{
    static const int widths[] = {1, 60, 70, 80, 90, 100, 300, LONGEST, LONGEST + 1, 1};

    rig.board = board_port.open();
    struct probe *probe = rig_start(rig_open(), .script = "gate first", .launch.ticket.child = 1);
    for (size_t i = 0; i < LENGTH(widths); i++)
        assert_true(rig_offer(.script = print_own_id(widths[i])));
    gate_open("first");
    rig_finish(probe);
    assert_int_equal(probe->taken_count, LENGTH(widths));
    for (size_t i = 0; i < LENGTH(widths); i++)
        assert_string_equal(rig_output((int64_t)i + 2, STREAM_STDOUT),
                            padded(widths[i], (int64_t)i + 2));
}

/* Runs jobs until their output is more than the journal's file has room for. Gives the last. */
static int64_t outgrow_journal(struct probe *probe)
{
    for (size_t bytes = 0; bytes <= journal_max_size() + 8192; bytes += LONGEST)
        rig_run(probe, .script = print_own_id(LONGEST));
    return probe->job;
}

static void expect_recovered_output(int64_t first, int64_t last)
{
    for (int64_t job = first; job <= last; job++) {
        struct output_chunk chunk = {0};

        assert_true(short_output_next(&rig_recovered(job)->result.short_output, &chunk));
        assert_int_equal(chunk.size, LONGEST);
        assert_memory_equal(chunk.data, padded(LONGEST, job), LONGEST);
    }
}

RIG_TEST(a_busy_runner_hands_its_output_to_the_next_daemon)
{
    struct probe *probe = rig_open();
    int64_t last = outgrow_journal(probe);

    rig_start(probe, .script = "gate a");
    gate_await("a", 1);
    rig_crash();
    rig_restart();
    expect_recovered_output(1, last);
}

RIG_TEST(a_runner_that_exits_leaves_its_output_in_its_journal)
{
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);
    int64_t last = outgrow_journal(probe);

    rig_crash();
    wait_until(!pid_is_alive(runner));
    rig_restart();
    expect_recovered_output(2, last);
}

RIG_TEST(on_a_full_disk_the_journal_keeps_the_results_and_admits_what_it_drops)
{
    rig_crash();
    disk_mount_small("16m");
    rig.state = sandbox_path("state");
    rig_restart();
    struct probe *probe = rig_open();
    pid_t runner = rig_runner_pid(probe);
    int64_t last = outgrow_journal(probe);

    disk_fill();
    rig_crash();
    wait_until(!pid_is_alive(runner));
    rig_restart();
    assert_true(rig.recovered.complete);
    for (int64_t job = 2; job <= last; job++) {
        const struct result *result = &rig_recovered(job)->result;

        assert_int_equal(result->exit_code, 0);
        assert_int_equal(result->output_bytes[STREAM_STDOUT], LONGEST);
        assert_int_equal(result->output_error, result->has_no_files ? ENOSPC : 0);
        if (!result->has_no_files)
            assert_string_equal(file_read(rig_output_path(job, STREAM_STDOUT)),
                                padded(LONGEST, job));
    }
}
