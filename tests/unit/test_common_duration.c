#include "common/duration.h"
#include "common/memory.h"
#include "tests/support/test.h"

TEST(durations_read_as_people_write_them)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {
        {"0", 0},
        {"90", 90000},
        {"500ms", 500},
        {"90s", 90000},
        {"1.5h", 5400000},
        {"1h30m", 5400000},
        {"1H 30M", 5400000},
        {"2d", 172800000},
        {".5", 500},
        {"0.0001", 1},
        {"1d1h1m1s1ms", 90061001},
        {"5min", 300000},
        {"1sec", 1000},
        {"2 Hours 1 minute 30 secs", 7290000},
        {"2days", 172800000},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        int64_t ms = -1;

        assert_true(duration_parse(cases[i].text, &ms));
        assert_int_equal(ms, cases[i].ms);
    }
}

TEST(anything_else_is_refused_and_changes_nothing)
{
    static const char *const cases[] = {
        "",
        "s",
        "-1",
        "5x",
        "1m1h",
        "1s1s",
        "1h30",
        "1.",
        "1e3",
        "0x10",
        "nan",
        "1,5s",
        "40000d",
        "5mi",
        "5mss",
        "5hs",
        "5minss",
        "1m1min",
        "99999999999999999999999",
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        int64_t ms = -1;

        if (duration_parse(cases[i], &ms))
            test_fail(HERE, "'%s' was accepted", cases[i]);
        assert_int_equal(ms, -1);
    }
}

TEST(durations_show_in_at_most_two_units)
{
    assert_string_equal(duration_format(0).text, "0s");
    assert_string_equal(duration_format(250).text, "250ms");
    assert_string_equal(duration_format(1500).text, "1.5s");
    assert_string_equal(duration_format(125000).text, "2m5s");
    assert_string_equal(duration_format(3600999).text, "1h");
    assert_string_equal(duration_format(INT64_C(76) * 3600000 + 61000).text, "3d4h");
}

TEST(what_is_shown_reads_back_within_a_tenth)
{
    for (int round = 0; round < 20000; round++) {
        int64_t ms = (int64_t)test_random((DURATION_MAX_MS >> test_random(40)) + 1), read;

        assert_true(duration_parse(duration_format(ms).text, &read));
        assert_in_range(read, ms - ms / 10, ms);
    }
}

TEST(random_text_never_gives_a_duration_out_of_range)
{
    static const char letters[] = "0199.. dhmsms-";
    int accepted = 0;

    for (int round = 0; round < 50000; round++) {
        char text[24] = "";
        int64_t ms;

        for (size_t left = test_random(sizeof(text)); left > 0; left--)
            text[left - 1] = letters[test_random(sizeof(letters) - 1)];
        if (duration_parse(text, &ms)) {
            assert_in_range(ms, 0, DURATION_MAX_MS);
            accepted++;
        }
    }
    assert_true(accepted > 100);
}
