/* Frames, fields and journals: what comes through, what is passed over, and what is refused. */
#include "common/hash.h"
#include "common/memory.h"
#include "runner/protocol/journal.h"
#include "runner/protocol/messages.h"
#include "tests/support/test.h"
#include "upgrade/runner1.h"

#define TEXT_BYTES(text) ((struct bytes){.data = (text), .size = sizeof(text) - 1})

static struct frame frame_of(enum message message, struct bytes body)
{
    return (struct frame){{(uint32_t)body.size, RUNNER_PROTOCOL, message}, body.data};
}

static struct frame only_frame(const struct bytes *encoded)
{
    struct inbox inbox = {.bytes = *encoded};
    struct frame frame;

    assert_int_equal(inbox_take(&inbox, &frame), FRAME_READY);
    assert_int_equal(inbox.taken, encoded->size);
    return frame;
}

TEST(a_start_comes_through_whole)
{
    static char env[70000] = "A=1";
    const struct context context = {
        .uid = UINT32_MAX, .cwd = TEXT_BYTES("/x"), .env = {env, sizeof(env), 0}};
    const struct launch launch = {
        .ticket = {.id = INT64_MAX, .attempt = 3, .child = ANY_CHILD},
        .context = &context,
        .argv = &TEXT_BYTES("echo\0\0"),
        .nice = INT32_MIN,
        .sets_nice = true,
    };
    AUTO_BYTES struct bytes encoded = {0};
    struct descriptors along = {0};
    struct decoded_start start;

    start_encode(&encoded, &launch, 7, &along);
    struct frame frame = only_frame(&encoded);
    assert_true(start_decode(&frame, &along, &start));
    assert_memory_equal(&start.launch.ticket, &launch.ticket, sizeof(launch.ticket));
    assert_true(bytes_equal(start.launch.argv, launch.argv));
    assert_true(bytes_equal(&start.context.env, &context.env));
    assert_string_equal(start.context.cwd.data, "/x");
    assert_true(start.context.uid == UINT32_MAX && start.launch.nice == INT32_MIN);
    assert_true(start.launch.sets_nice && !start.launch.discards_output);
    assert_int_equal(start.board, 7);

    assert_true(start_decode(&frame, NULL, &start));
    assert_int_equal(start.board, -1);
}

/* Runners that are already running read and write these very bytes. */
TEST(tags_and_numbers_keep_their_meaning)
{
    struct frame frame =
        frame_of(MESSAGE_ENDED, TEXT_BYTES("\1\2\0\2\2\1\4\3\1\6\4\1\10\5\1\12\6\1\14\7\1\1"
                                           "\10\1\20\11\1\2\12\1\4\13\1\26\14\1\30"));
    const struct result expected = {
        .started_at_ms = 256,
        .finished_at_ms = 2,
        .cpu_ms = 3,
        .peak_memory_kb = 4,
        .output_bytes = {5, 6},
        .exit_code = -1,
        .signal = 8,
        .stop = 1,
        .failed_step = 2,
        .launch_error = 11,
        .output_error = 12,
    };
    union message_body body;

    assert_true(frame_decode(&frame, &body));
    assert_memory_equal(&body.result, &expected, sizeof(expected));
}

TEST(unknown_fields_and_messages_are_passed_over)
{
    struct frame frame = frame_of(MESSAGE_ENDED, TEXT_BYTES("\310\3abc\7\1\6\311\0"));
    union message_body body;

    assert_true(frame_decode(&frame, &body));
    assert_int_equal(body.result.exit_code, 3);
    assert_int_equal(body.result.signal, 0);
    frame.header.message = MESSAGE_COUNT + 5;
    assert_true(frame_decode(&frame, &body));
}

static bool decodes(enum message message, struct bytes fields)
{
    struct frame frame = frame_of(message, fields);
    union message_body body;

    return frame_decode(&frame, &body);
}

TEST(what_is_cut_short_or_does_not_fit_is_refused)
{
    AUTO_BYTES struct bytes lingering = {0};

    assert_false(decodes(MESSAGE_ENDED, TEXT_BYTES("\7")));
    assert_false(decodes(MESSAGE_ENDED, TEXT_BYTES("\7\2\6")));
    assert_false(decodes(MESSAGE_ENDED, TEXT_BYTES("\310\377\1")));
    assert_false(decodes(MESSAGE_ENDED, TEXT_BYTES("\310\377\377\377\377\377")));
    assert_false(decodes(MESSAGE_ENDED, TEXT_BYTES("\7\5\0\0\0\0\1")));
    assert_false(decodes(MESSAGE_ENDED, TEXT_BYTES("\7\2\0\2")));
    assert_false(decodes(MESSAGE_HELLO, TEXT_BYTES("\1\2ab")));
    assert_false(decodes(MESSAGE_LINGERS, TEXT_BYTES("\1\22\2\20sixteen letters.")));
    for (int count = 1; count <= LINGERING_MAX + 1; count++) {
        bytes_add(&lingering, "\1", 2);
        assert_int_equal(decodes(MESSAGE_LINGERS, lingering), count <= LINGERING_MAX);
    }
}

TEST(a_full_journal_fits_its_room_and_keeps_its_order)
{
    static struct journal journal = {.pid = INT32_MAX, .start_ticks = UINT64_MAX}, read;
    AUTO_BYTES struct bytes encoded = {0};

    for (int64_t i = RUNNER_MEMORY + 2; i >= 0; i--)
        journal_add(&journal, (struct ticket){.id = INT64_MAX - i, .attempt = INT32_MAX})->result =
            (struct result){.started_at_ms = INT64_MIN, .cpu_ms = INT64_MAX, .exit_code = 255};
    journal_encode(&journal, &encoded);
    assert_true(encoded.size <= journal_max_size());
    assert_int_equal(journal_decode(encoded.data, encoded.size + 1, &read), JOURNAL_VALID);
    assert_int_equal(read.count, RUNNER_MEMORY);
    for (int32_t age = 0; age < RUNNER_MEMORY; age++)
        assert_int_equal(journal_entry(&read, age)->ticket.id, INT64_MAX - age);
    assert_int_equal(journal_decode(encoded.data, encoded.size - 1, &read), JOURNAL_DAMAGED);
}

/* In words of 4 bytes: a header of 20, and then entries of 22. */
TEST(a_journal_of_protocol_1_is_read)
{
    static uint32_t words[11344 / 4] = {0x6b6f6f62, 1, [6] = 77, JOURNAL_SEALED, [18] = 130};
    static struct journal journal;

    for (uint32_t attempt = 1; attempt <= 130; attempt++) {
        uint32_t *entry = &words[20 + (attempt - 1) % 128 * 22];

        entry[0] = entry[16] = attempt;
    }
    memcpy(&words[2], &(uint64_t){hash_bytes((char *)&words[4], sizeof(words) - 16)}, 8);
    assert_int_equal(journal_decode(words, sizeof(words), &journal), JOURNAL_VALID);
    assert_true(journal.pid == 77 && journal.state == JOURNAL_SEALED && journal.count == 128);
    for (int32_t age = 0; age < 128; age++) {
        assert_int_equal(journal_entry(&journal, age)->ticket.id, 130 - age);
        assert_int_equal(journal_entry(&journal, age)->result.exit_code, 130 - age);
    }
    words[30]++;
    assert_int_equal(journal_decode(words, sizeof(words), &journal), JOURNAL_DAMAGED);
}

TEST(a_runner_of_protocol_1_is_spoken_to_in_its_own_words)
{
    const uint32_t stop[] = {24, 1 | MESSAGE_STOP << 16, 9, 0, 2, 3, STOP_DEADLINE, 0};
    const uint32_t result[18] = {[8] = 500, [12] = UINT32_MAX, 15, STOP_CANCEL};
    struct frame ended = {{sizeof(result), 1, MESSAGE_ENDED}, (const char *)result};
    AUTO_BYTES struct bytes sent = {0};
    union message_body body;

    runner1_encode(&sent, MESSAGE_STOP, &(struct stop_order){{9, 2, 3}, STOP_DEADLINE});
    assert_int_equal(sent.size, sizeof(stop));
    assert_memory_equal(sent.data, stop, sizeof(stop));
    assert_false(frame_decode(&ended, &body));
    assert_true(runner1_decode(&ended, &body));
    assert_true(body.result.output_bytes[STREAM_STDOUT] == 500 && body.result.exit_code == -1);
    assert_true(body.result.signal == 15 && body.result.stop == STOP_CANCEL);
    ended.header.size--;
    assert_false(runner1_decode(&ended, &body));
}
