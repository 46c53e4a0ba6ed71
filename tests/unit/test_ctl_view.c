/* The words, figures and exit codes that execctl makes of replies. */
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ctl/cli/suggest.h"
#include "ctl/client/jobs.h"
#include "ctl/client/stream.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/terminal.h"
#include "tests/support/test.h"

static const char *nearest_command(const char *typed)
{
    struct suggestion suggestion = {.typed = typed};

    for (const struct command *const *command = commands; *command; command++)
        suggest_consider(&suggestion, (*command)->name);
    return suggestion.best ? suggestion.best : "";
}

TEST(only_near_misses_get_a_suggestion)
{
    assert_string_equal(nearest_command("sumbit"), "submit");
    assert_string_equal(nearest_command("LIST"), "list");
    assert_string_equal(nearest_command("shut"), "shutdown");
    assert_string_equal(nearest_command("group ad"), "group add");
    assert_string_equal(nearest_command("frobnicate"), "");
}

TEST(no_command_has_two_options_of_one_name)
{
    for (const struct command *const *command = commands; *command; command++) {
        struct option_list list = command_options(*command);

        assert_non_null(strstr((*command)->example, (*command)->name));
        for (size_t i = 0; i < list.count; i++) {
            for (size_t j = 0; j < i; j++) {
                assert_string_not_equal(list.rows[i]->name, list.rows[j]->name);
                assert_true(!list.rows[i]->letter || list.rows[i]->letter != list.rows[j]->letter);
            }
        }
    }
}

static int exit_code(const char *state, int code, int signal)
{
    json_auto_t *job =
        json_pack("{s:s,s:i,s:i}", "state", state, "exit_code", code, "signal", signal);

    return jobs_exit_code(job);
}

TEST(only_success_exits_zero)
{
    assert_int_equal(exit_code("succeeded", 0, 0), 0);
    assert_int_equal(exit_code("failed", 7, 0), 7);
    assert_int_equal(exit_code("failed", 0, 11), 139);
    assert_int_equal(exit_code("timed-out", 0, 15), 124);
    assert_int_equal(exit_code("cancelled", 0, 0), 1);
}

TEST(the_rate_leaves_out_jobs_that_had_ended_before)
{
    AUTO_BYTES struct bytes line = {0};
    struct progress progress = {0};
    json_auto_t *before = json_pack("{s:i,s:i}", "succeeded", 40, "queued", 60);
    json_auto_t *after =
        json_pack("{s:i,s:i,s:i,s:i}", "succeeded", 49, "failed", 1, "running", 2, "queued", 48);

    describe_progress(&progress, before, 1000, &line);
    assert_string_equal(line.data, "[########------------] 40/100, 0 running");
    bytes_clear(&line);
    describe_progress(&progress, after, 6000, &line);
    assert_string_equal(
        line.data, "[##########----------] 50/100, 2.0/s, 25s left, 1 unsuccessful, 2 running");
}

TEST(text_is_measured_in_columns_and_cut_between_characters)
{
    const char *text = "a\xe6\x97\xa5"
                       "e\xcc\x81";

    assert_int_equal(terminal_fit(text, INT_MAX).columns, 4);
    assert_int_equal(terminal_fit(text, 2).size, 1);
    assert_int_equal(terminal_fit(text, 3).size, 4);
}

static void expect_shortened(const char *text, int columns, const char *expected)
{
    AUTO_BYTES struct bytes shown = {0};

    terminal_shorten(text, columns, &shown);
    assert_string_equal(bytes_text(&shown), expected);
}

TEST(long_text_loses_its_middle_and_keeps_its_last_word)
{
    expect_shortened("gzip --best photo.png", 21, "gzip --best photo.png");
    expect_shortened("gzip --best photo.png", 17, "gzip... photo.png");
    expect_shortened("abcdefghijklmnop", 9, "abc...nop");
    expect_shortened("abcdef", 3, "abc");
}

TEST(shortened_text_never_takes_more_than_its_columns)
{
    static const char *const pieces[] = {"a", " ", "\xe6\x97\xa5", "e\xcc\x81"};

    for (int round = 0; round < 5000; round++) {
        AUTO_BYTES struct bytes text = {0};
        AUTO_BYTES struct bytes shown = {0};
        int columns = (int)test_random(20);

        for (uint64_t left = test_random(30); left > 0; left--)
            bytes_add_text(&text, pieces[test_random(LENGTH(pieces))]);
        int taken = terminal_shorten(bytes_text(&text), columns, &shown);
        assert_in_range(taken, 0, columns);
        assert_int_equal(terminal_fit(bytes_text(&shown), INT_MAX).columns, taken);
    }
}

TEST(text_wraps_at_blanks_where_it_can)
{
    static const char expected[] = "one two\0three\0"
                                   "abcdefg\0hi";
    AUTO_BYTES struct bytes lines = {0};

    terminal_wrap("one two three abcdefghi", 7, &lines);
    assert_int_equal(lines.size, sizeof(expected));
    assert_memory_equal(lines.data, expected, sizeof(expected));
}

TEST(a_tail_counts_lines_across_blocks)
{
    AUTO_CLOSE int file = memfd_create("output", 0);
    struct stream stream = {600000, 600000, 1, {{file, 0, 600000, NULL}}};

    for (int line = 0; line < 100000; line++)
        dprintf(file, "%05d\n", line);
    assert_int_equal(stream_tail(&stream, 0, 0), 600000);
    assert_int_equal(stream_tail(&stream, 1, 0), 599994);
    assert_int_equal(stream_tail(&stream, 70000, 0), 180000);
    assert_int_equal(stream_tail(&stream, 100001, 0), 0);
    stream.end -= 2;
    assert_int_equal(stream_tail(&stream, 1, 0), 599994);
}
