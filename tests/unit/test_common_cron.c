#include <inttypes.h>
#include <time.h>

#include "common/cron.h"
#include "tests/support/e2e.h"

#define MINUTE_MS INT64_C(60000)
#define DAY_MS (1440 * MINUTE_MS)
#define FORMAT "%Y-%m-%d %H:%M%z"

static struct cron parsed(const char *text)
{
    struct problem problem;
    struct cron cron;

    if (!cron_parse(text, &cron, &problem))
        fail_msg("%s: %s", text, problem.message);
    return cron;
}

static struct time_zone *opened(const char *name)
{
    struct problem problem;
    struct time_zone *zone = time_zone_open(name, &problem);

    if (!zone)
        fail_msg("%s", problem.message);
    return zone;
}

static int64_t ms_of(const char *text)
{
    struct tm time = {0};

    assert_non_null(strptime(text, FORMAT, &time));
    const int64_t offset = time.tm_gmtoff;

    return (timegm(&time) - offset) * 1000;
}

/* Each of the times is the next after the one before. */
static void expect_sequence(const char *text, const char *zone_name, const char *const *times)
{
    AUTO_TIME_ZONE struct time_zone *zone = opened(zone_name);
    const struct cron cron = parsed(text);

    for (; times[1]; times++) {
        int64_t error = cron_next(&cron, zone, ms_of(times[0])) - ms_of(times[1]);

        if (error)
            fail_msg("'%s' misses %s by %" PRId64 " ms", text, times[1], error);
    }
}

#define expect_times(text, zone, ...)                                                              \
    expect_sequence(text, zone, (const char *const[]){__VA_ARGS__, NULL})

TEST(spellings_mean_what_crontab_means)
{
    static const char *const pairs[][2] = {
        {" \t0  2\t* *  * \r\n", "0 2 * * *"},
        {"*/20 1-3,08 * * *", "0,20,40 1,2,3,8 * * *"},
        {"5/20 9-17/4 * */5 *", "5,25,45 9,13,17 * 1,6,11 *"},
        {"*/60 */24 * * *", "0 0 * * *"},
        {"0 0 * JAN-Mar,december Mon-FRI/2", "0 0 * 1,2,3,12 1,3,5"},
        {"0 0 * sept Tues,thursday", "0 0 * 9 2,4"},
        {"0 0 * * 7", "0 0 * * 0"},
        {"0 0 * * 5-7", "0 0 * * 0,5,6"},
        {"0 0 * * sat-sun", "0 0 * * 0,6"},
        {"0 0 * * sun-sun", "0 0 * * 0"},
        {"0 0 * * */2", "0 0 * * 0,2,4,6"},
        {"@hourly", "0 * * * *"},
        {" @Daily ", "0 0 * * *"},
        {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * sun"},
        {"@monthly", "0 0 1 * *"},
        {"@yearly", "0 0 1 jan *"},
        {"@annually", "0 0 1 jan *"},
    };

    for (size_t i = 0; i < LENGTH(pairs); i++) {
        const struct cron first = parsed(pairs[i][0]), second = parsed(pairs[i][1]);

        if (memcmp(first.values, second.values, sizeof(first.values)) != 0)
            fail_msg("'%s' is not '%s'", pairs[i][0], pairs[i][1]);
    }
}

TEST(a_refusal_names_the_field_and_the_cause)
{
    static const char *const cases[][2] = {
        {"", "has 0 of the five fields"},
        {"30 2 * *", "has 4 of the five fields"},
        {"0 30 2 * * *", "none for seconds or years"},
        {"0 0 12 * * MON-FRI", "none for seconds or years"},
        {"0 0 1 1 * 2030", "none for seconds or years"},
        {"30 2 * * * /usr/bin/backup /srv", "should end before '/usr/bin/backup'"},
        {"@daily backup", "should end before 'backup'"},
        {"@reboot", "@reboot names no time"},
        {"@every 5m", "use --every"},
        {"CRON_TZ=UTC 0 0 * * *", "use --tz"},
        {"60 * * * *", "the minute field, '60': '60' is not among 0 to 59"},
        {"0 1,24 * * *", "the hour field, '1,24': '24' is not among 0 to 23"},
        {"0 0 0 * *", "the day of month field, '0': '0' is not among 1 to 31"},
        {"0 0 * mon *", "the month field, 'mon': 'mon' is not among 1 to 12, or jan to dec"},
        {"0 0 * ju *", "'ju' is not among"},
        {"0 0 * * 8", "the day of week field, '8'"},
        {"0 0 * * monkey", "'monkey' is not among"},
        {"0 22-2 * * *", "runs backwards; to wrap around, write 22-23,0-2"},
        {"0 0 * * fri-mon", "write 5-6,0-1"},
        {"*/0 * * * *", "a step is a number from 1 to 60"},
        {"*/90 * * * *", "for other periods use --every"},
        {"*/2/2 * * * *", "a step is"},
        {"1,,2 * * * *", "a value is missing"},
        {"1- * * * *", "a value is missing"},
        {"1-2-3 * * * *", "'2-3' is not among"},
        {"+1 * * * *", "'+1' is not among"},
        {"99999999999999999999 * * * *", "is not among 0 to 59"},
        {"0 0 L * *", "other kinds of cron"},
        {"0 0 ? * 1#2", "other kinds of cron"},
        {"0 0 30 2 *", "never fires: none of its months has day 30"},
        {"0 0 31 apr,jun */2", "never fires"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct problem problem = {0};
        struct cron cron;

        if (cron_parse(cases[i][0], &cron, &problem) || !strstr(problem.message, cases[i][1]))
            fail_msg("'%s' gives '%s'", cases[i][0], problem.message);
    }
}

TEST(either_day_field_is_enough_unless_one_starts_with_a_star)
{
    expect_times("0 0 13 * fri", "UTC", "2027-01-02 00:00Z", "2027-01-08 00:00Z",
                 "2027-01-13 00:00Z", "2027-01-15 00:00Z");
    expect_times("0 0 */2 * fri", "UTC", "2027-01-02 00:00Z", "2027-01-15 00:00Z",
                 "2027-01-29 00:00Z", "2027-02-05 00:00Z");
    expect_times("0 0 1-31 * fri", "UTC", "2027-01-02 00:00Z", "2027-01-03 00:00Z");
    expect_times("0 0 30 2 mon", "UTC", "2027-01-02 00:00Z", "2027-02-01 00:00Z");
}

TEST(rare_days_are_waited_for)
{
    expect_times("0 0 29 2 *", "UTC", "2093-01-01 00:00Z", "2096-02-29 00:00Z",
                 "2104-02-29 00:00Z");
    expect_times("0 0 29 2 */7", "Europe/Paris", "2061-01-01 00:00Z", "2088-02-29 00:00+01",
                 "2128-02-29 00:00+01");
    expect_times("0 0 31 * *", "UTC", "2027-01-31 00:00Z", "2027-03-31 00:00Z");
}

TEST(skipped_times_fire_once_as_the_gap_ends)
{
    expect_times("30 2 * * *", "Europe/Paris", "2024-03-30 02:30+01", "2024-03-31 03:00+02",
                 "2024-04-01 02:30+02");
    expect_times("*/30 1-3 * * *", "America/New_York", "2024-03-10 01:30-05", "2024-03-10 03:00-04",
                 "2024-03-10 03:30-04");
    expect_times("15 2 * * *", "Australia/Lord_Howe", "2024-10-05 02:15+1030",
                 "2024-10-06 02:30+11", "2024-10-07 02:15+11");
    expect_times("@daily", "America/Sao_Paulo", "2018-11-03 00:00-03", "2018-11-04 01:00-02",
                 "2018-11-05 00:00-02");
    /* Samoa had no 30 December 2011. */
    expect_times("0 12 * * *", "Pacific/Apia", "2011-12-29 12:00-10", "2011-12-31 00:00+14",
                 "2011-12-31 12:00+14");
}

TEST(repeated_times_fire_the_first_time)
{
    expect_times("30 2 * * *", "Europe/Paris", "2024-10-26 02:30+02", "2024-10-27 02:30+02",
                 "2024-10-28 02:30+01");
    expect_times("30 2 * * *", "Europe/Paris", "2024-10-27 02:10+01", "2024-10-28 02:30+01");
    expect_times("45 1 * * *", "Australia/Lord_Howe", "2024-04-06 01:45+11", "2024-04-07 01:45+11",
                 "2024-04-08 01:45+1030");
    expect_times("30 23 * * *", "America/Sao_Paulo", "2018-02-17 23:30-02", "2018-02-18 23:30-03");
}

TEST(an_expression_of_every_hour_keeps_its_pace)
{
    expect_times("*/30 * * * *", "Europe/Paris", "2024-10-27 02:00+02", "2024-10-27 02:30+02",
                 "2024-10-27 02:00+01", "2024-10-27 02:30+01", "2024-10-27 03:00+01");
    expect_times("30 * * * *", "Europe/Paris", "2024-03-31 01:30+01", "2024-03-31 03:30+02");
}

TEST(the_ends_of_time_are_safe)
{
    AUTO_TIME_ZONE struct time_zone *zone = opened("America/New_York");
    const struct cron cron = parsed("@daily");
    int64_t last = 0;

    assert_int_equal(cron_next(&cron, zone, INT64_MIN), ms_of("1970-01-01 00:00-05"));
    assert_int_equal(cron_next(&cron, zone, NEVER), NEVER);
    assert_int_equal(cron_count(&cron, zone, NEVER, INT64_MIN, &last), 0);
    assert_int_equal(
        cron_count(&cron, zone, ms_of("2000-01-01 00:00-05"), ms_of("2400-01-01 00:00-05"), &last),
        146097);
}

static int between(int first, int last)
{
    return first + (int)test_random((uint64_t)last - (uint64_t)first + 1);
}

static void add_list(struct bytes *text, int first, int last)
{
    for (int left = between(1, 3); left > 0; left--) {
        int from = between(first, last - 1), to = between(from + 1, last), form = between(0, 2);

        bytes_format(text, "%d", form ? from : between(first, last));
        if (form > 0)
            bytes_format(text, "-%d", to);
        if (form > 1)
            bytes_format(text, "/%d", between(2, 5));
        bytes_add_text(text, left > 1 ? "," : " ");
    }
}

static void add_field(struct bytes *text, int first, int last)
{
    int form = between(0, 3);

    if (form == 0)
        bytes_add_text(text, "* ");
    else if (form == 1)
        bytes_format(text, "*/%d ", between(2, last));
    else
        add_list(text, first, last);
}

/* croniter departs from crontab(5) in the day fields: it takes either day though one field is a
 * star with a step, and both though one lists every day. So here a day field is a bare star, or a
 * list that leaves a day out. It also skips days in March after one that February lacks. */
static void add_expression_for_croniter(struct bytes *text)
{
    add_field(text, 0, 59);
    add_field(text, 0, 23);
    if (between(0, 1))
        add_list(text, 1, 28);
    else
        bytes_add_text(text, "* ");
    add_field(text, 1, 12);
    if (between(0, 1))
        add_list(text, 2, 7);
    else
        bytes_add_text(text, "* ");
    text->data[--text->size] = '\0';
}

E2E(seeded_expressions_agree_with_croniter)
{
    AUTO_TIME_ZONE struct time_zone *zone = opened("UTC");
    AUTO_BYTES struct bytes questions = {0}, answers = {0};

    for (int round = 0; round < 2000; round++) {
        AUTO_BYTES struct bytes text = {0};
        int64_t seconds = between(1000000000, 2100000000);

        add_expression_for_croniter(&text);
        const struct cron cron = parsed(text.data);

        bytes_format(&questions, "%" PRId64 " %s\n", seconds, text.data);
        bytes_format(&answers, "%" PRId64 " %s ->", seconds, text.data);
        for (int i = 0; i < 5; i++) {
            seconds = cron_next(&cron, zone, seconds * 1000) / 1000;
            bytes_format(&answers, " %" PRId64 "%s", seconds, i < 4 ? "" : "\n");
        }
    }
    file_write("questions", questions.data);
    file_write("ours", answers.data);
    sh("/usr/bin/python3 \"$SOURCE/tests/unit/croniter_times.py\" <questions | diff - ours >&2");
}

static bool matches(const struct cron *cron, time_t local)
{
    struct tm time;

    gmtime_r(&local, &time);
    bool day = cron->values[CRON_DAY] >> time.tm_mday & 1;
    bool weekday = cron->values[CRON_WEEKDAY] >> time.tm_wday & 1;

    return cron->values[CRON_MINUTE] >> time.tm_min & cron->values[CRON_HOUR] >> time.tm_hour &
               cron->values[CRON_MONTH] >> (time.tm_mon + 1) & 1 &&
           (cron->takes_either_day ? day || weekday : day && weekday);
}

/* As a cron daemon that wakes each minute, by the C library's clock. `reached` is the latest local
 * time that it has seen. */
static bool fires_now(const struct cron *cron, time_t now, time_t *reached)
{
    struct tm time;
    const time_t local = now + localtime_r(&now, &time)->tm_gmtoff;
    bool fires = false;

    if (cron->values[CRON_HOUR] == 0xffffff)
        return matches(cron, local);
    for (*reached = *reached ?: local - 60; *reached < local;)
        fires |= matches(cron, *reached += 60);
    return fires;
}

static void walk_past(const char *text, const struct time_zone *zone, int64_t change_ms)
{
    const struct cron cron = parsed(text);
    const int64_t start = change_ms - DAY_MS / 2;
    int64_t previous = start, count = 0, last = start;
    time_t reached = 0;

    for (int64_t now = start + MINUTE_MS; now < change_ms + DAY_MS; now += MINUTE_MS) {
        bool fires = fires_now(&cron, now / 1000, &reached);
        int64_t next = cron_next(&cron, zone, now - between(1, 60000));

        if (fires != (next == now) || (fires && cron_next(&cron, zone, previous) != now))
            fail_msg("'%s' in %s at %" PRId64, text, getenv("TZ"), now / 1000);
        count += fires;
        previous = fires ? now : previous;
        if (now == change_ms || !between(0, 20)) {
            assert_int_equal(cron_count(&cron, zone, start, now, &last), count);
            assert_int_equal(last, previous);
        }
    }
}

TEST(seeded_expressions_agree_with_a_walk_past_changes_of_the_clocks)
{
    static const char *const places[][2] = {
        {"Europe/Paris", "2024-01-01 00:00Z"},        {"America/New_York", "2050-01-01 00:00Z"},
        {"Australia/Lord_Howe", "2024-01-01 00:00Z"}, {"America/Sao_Paulo", "2018-01-01 00:00Z"},
        {"Pacific/Apia", "2011-10-01 00:00Z"},        {"Antarctica/Troll", "2024-01-01 00:00Z"},
        {"America/Havana", "2024-01-01 00:00Z"},      {"Pacific/Chatham", "2024-01-01 00:00Z"},
    };

    for (size_t round = 0; round < 20 * LENGTH(places); round++) {
        const char *const *place = places[round % LENGTH(places)];
        AUTO_TIME_ZONE struct time_zone *zone = opened(place[0]);
        AUTO_BYTES struct bytes text = {0};
        const int64_t change = time_zone_period(zone, ms_of(place[1]) / 1000).end;

        setenv("TZ", place[0], 1);
        tzset();
        add_field(&text, 0, 59);
        add_field(&text, 0, between(0, 1) ? 3 : 23);
        bytes_add_text(&text, between(0, 2) ? "* * *" : "30 * sun");
        walk_past(text.data, zone, change * 1000);
        walk_past(text.data, zone, time_zone_period(zone, change).end * 1000);
    }
}
