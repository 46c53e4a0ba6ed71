#include "common/ranges.h"
#include "tests/support/test.h"

static void expect_merged(const char *text, const char *expected)
{
    AUTO_RANGES struct ranges ranges = {0};
    AUTO_BYTES struct bytes shown = {0};

    assert_true(ranges_parse(&ranges, text, &(struct problem){0}));
    ranges_merge(&ranges);
    ranges_format(&ranges, &shown);
    assert_string_equal(bytes_text(&shown), expected);
}

TEST(ids_and_ranges_are_sorted_and_joined)
{
    expect_merged("", "");
    expect_merged("3 5-8", "3,5-8");
    expect_merged("9,1-3,4,\r\n7-7", "1-4,7,9");
    expect_merged("1-100,5-6", "1-100");
    expect_merged("last", "last");
    expect_merged("last,2", "2,last");
    expect_merged("1-4611686018427387904", "1-4611686018427387904");
}

TEST(a_bad_part_is_named)
{
    static const char *const cases[] = {
        "abc", "0", "-3", "3-", "8-5", "1-2-3", "+4", "1.5", "4611686018427387905", "1-last",
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_RANGES struct ranges ranges = {0};
        AUTO_FREE char *text = xformat("1,%s,9", cases[i]);
        struct problem problem = {0};

        assert_false(ranges_parse(&ranges, text, &problem));
        assert_int_equal(problem.kind, PROBLEM_INVALID);
        assert_non_null(strstr(problem.message, cases[i]));
    }
}

enum {
    IDS = 100
};

static void add_random_ranges(struct ranges *ranges, bool member[IDS])
{
    for (uint64_t left = test_random(12); left > 0; left--) {
        int64_t first = 1 + (int64_t)test_random(IDS - 10), last = first + (int64_t)test_random(9);

        ranges_add(ranges, first, last);
        for (int64_t id = first; id <= last; id++)
            member[id] = true;
    }
}

static void expect_members(const struct ranges *ranges, const bool member[IDS])
{
    int64_t next = 0;

    for (int64_t id = IDS - 1; id > 0; id--) {
        const struct range *found = ranges_seek(ranges, id);

        next = member[id] ? id : next;
        assert_int_equal(ranges_contain(ranges, id), member[id]);
        assert_int_equal(!found ? 0 : found->first > id ? found->first : id, next);
    }
}

TEST(ranges_agree_with_a_bitmap_through_text_and_copies)
{
    for (int round = 0; round < 2000; round++) {
        AUTO_RANGES struct ranges ranges = {0};
        AUTO_RANGES struct ranges read = {0};
        AUTO_BYTES struct bytes text = {0};
        bool member[IDS] = {false};

        add_random_ranges(&ranges, member);
        ranges_merge(&ranges);
        expect_members(&ranges, member);
        AUTO_RANGES struct ranges copy = ranges_copy(&ranges);
        ranges_format(&copy, &text);
        assert_true(ranges_parse(&read, bytes_text(&text), &(struct problem){0}));
        expect_members(&read, member);
    }
}
