/* --at, around the changes of Berlin's clocks in 2030: 31 March skips 02:00 to 03:00, and
 * 27 October has that hour twice. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/memory.h"
#include "ctl/cli/moment.h"
#include "tests/support/test.h"

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static int64_t utc(const char *text)
{
    struct tm fields = {0};

    assert_non_null(strptime(text, "%F %T", &fields));
    return (int64_t)timegm(&fields) * 1000;
}

static int64_t parse(const char *text, const char *now_utc)
{
    struct problem problem;
    int64_t at_ms;

    setenv("TZ", BERLIN, true);
    return moment_parse(text, utc(now_utc), &at_ms, &problem) ? at_ms : -1;
}

TEST(a_time_of_day_is_its_next_occurrence)
{
    static const struct {
        const char *text, *now, *expected;
    } cases[] = {
        {"22:00", "2030-01-10 12:00:00", "2030-01-10 21:00:00"},
        {"22:00", "2030-01-10 21:00:00", "2030-01-11 21:00:00"},
        {"0:30:15", "2030-12-31 23:10:00", "2030-12-31 23:30:15"},
        {"22:00", "2030-03-30 22:00:00", "2030-03-31 20:00:00"},
        {"02:30", "2030-03-30 22:00:00", "2030-04-01 00:30:00"},
        {"02:30", "2030-10-26 22:00:00", "2030-10-27 00:30:00"},
        {"02:30", "2030-10-27 00:45:00", "2030-10-27 01:30:00"},
        {"22:00", "2030-10-26 21:00:00", "2030-10-27 21:00:00"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(parse(cases[i].text, cases[i].now), utc(cases[i].expected));
}

TEST(a_date_is_local_unless_it_has_an_offset)
{
    static const char *const cases[][2] = {
        {"2030-01-31 22:00", "2030-01-31 21:00:00"},
        {"2030-07-31T22:00:05", "2030-07-31 20:00:05"},
        {"2032-02-29", "2032-02-28 23:00:00"},
        {"2030-10-27 02:30", "2030-10-27 00:30:00"},
        {"2030-01-31t22:00:00z", "2030-01-31 22:00:00"},
        {"2030-01-31T22:00:00-05:30", "2030-02-01 03:30:00"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(parse(cases[i][0], "2030-01-01 00:00:00"), utc(cases[i][1]));
    assert_int_equal(parse("2030-01-31T22:00:00.25099Z", "2030-01-01 00:00:00"),
                     utc("2030-01-31 22:00:00") + 250);
}

TEST(impossible_times_are_refused)
{
    static const char *const cases[] = {
        "",
        "22",
        "24:00",
        "22:60",
        "22:00:61",
        "22:00 ",
        "10pm",
        "22:00Z",
        "2030-02-29",
        "2030-13-01",
        "2030-04-31 9:00",
        "2030-03-31 02:30",
        "31.01.2030",
        "2030-01-00",
        "2030-01-31 22",
        "2030-01-31T22:00:00+25:00",
    };

    for (size_t i = 0; i < LENGTH(cases); i++)
        if (parse(cases[i], "2030-01-01 00:00:00") != -1)
            fail_msg("'%s' was accepted", cases[i]);
}

TEST(a_past_moment_is_the_latest_occurrence_or_on_the_named_day)
{
    static const struct {
        const char *text, *now, *expected;
    } cases[] = {
        {"09:00", "2030-01-10 12:00:00", "2030-01-10 08:00:00"},
        {"22:00", "2030-01-10 12:00:00", "2030-01-09 21:00:00"},
        {"13:00", "2030-01-10 12:00:00", "2030-01-10 12:00:00"},
        {"today", "2030-01-10 23:30:00", "2030-01-10 23:00:00"},
        {"today", "2030-03-31 12:00:00", "2030-03-30 23:00:00"},
        {"yesterday", "2030-03-31 22:30:00", "2030-03-30 23:00:00"},
        {"Yesterday 9:00", "2030-01-01 12:00:00", "2029-12-31 08:00:00"},
        {"02:30", "2030-03-31 12:00:00", "2030-03-31 01:00:00"},
        {"2029-06-01", "2030-01-10 12:00:00", "2029-05-31 22:00:00"},
    };
    struct problem problem;
    int64_t at_ms;

    setenv("TZ", BERLIN, true);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(moment_parse_past(cases[i].text, utc(cases[i].now), &at_ms, &problem));
        assert_int_equal(at_ms, utc(cases[i].expected));
    }
    assert_false(moment_parse_past("todays", 0, &at_ms, &problem));
    assert_false(moment_parse_past("today 25:00", 0, &at_ms, &problem));
    assert_false(moment_parse_past("today 2030-01-01", 0, &at_ms, &problem));
}
