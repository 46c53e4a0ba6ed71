#include <time.h>

#include "common/files.h"
#include "common/time_zone.h"
#include "tests/support/e2e.h"

#define DATABASE "/usr/share/zoneinfo/"
#define YEAR_1972 INT64_C(63072000)
#define YEAR_2060 INT64_C(2840140800)

static int forget_zone(void **state)
{
    unsetenv("TZ");
    unsetenv("TZDIR");
    return sandbox_teardown(state);
}

#define ZONE_TEST(name) TEST_WITH(name, sandbox_setup, forget_zone)

static void expect_offset_of_libc(const struct time_zone *zone, int64_t seconds)
{
    struct tm local;
    int offset = time_zone_offset(zone, seconds * 1000);

    localtime_r(&(time_t){seconds}, &local);
    if (local.tm_gmtoff != offset)
        fail_msg("%s at %lld: %d, not %ld", getenv("TZ"), (long long)seconds, offset,
                 local.tm_gmtoff);
}

/* At both ends of each period, and within it. Files list changes to 2037 at most. */
static void compare_with_libc(const char *setting, const char *name)
{
    struct problem problem = {0};

    setenv("TZ", setting, 1);
    tzset();
    AUTO_TIME_ZONE struct time_zone *zone = time_zone_open(name, &problem);

    assert_string_equal(problem.message, "");
    for (int64_t from = YEAR_1972, end; from < YEAR_2060; from = end) {
        end = time_zone_period(zone, from).end;
        end = end < YEAR_2060 ? end : YEAR_2060;
        assert_true(end > from);
        expect_offset_of_libc(zone, from);
        expect_offset_of_libc(zone, from + (int64_t)test_random((uint64_t)(end - from)));
        expect_offset_of_libc(zone, end - 1);
    }
}

ZONE_TEST(every_zone_has_the_offsets_that_the_c_library_gives)
{
    AUTO_FREE char *names = xstrdup(sh("awk '$1 == \"Z\" {print $2}' " DATABASE "tzdata.zi")->out);
    int count = 0;

    for (char *rest = names, *name; (name = strtok_r(NULL, "\n", &rest)); count++)
        compare_with_libc(name, name);
    assert_true(count > 300);
}

ZONE_TEST(a_file_that_leaves_most_years_to_its_rule_is_read_alike)
{
    sh("PATH=$PATH:/usr/sbin zic -b slim -d slim " DATABASE "tzdata.zi");
    setenv("TZDIR", sandbox_path("work/slim"), 1);
    static const char *const names[] = {"Europe/Paris",        "Europe/Dublin",  "America/Santiago",
                                        "Australia/Lord_Howe", "Asia/Jerusalem", "Asia/Tokyo"};

    for (size_t i = 0; i < LENGTH(names); i++)
        compare_with_libc(names[i], names[i]);
}

ZONE_TEST(the_machines_zone_follows_tz_in_each_of_its_forms)
{
    static const char *const settings[] = {
        "",
        "Asia/Kathmandu",
        ":Europe/Paris",
        ":/etc/localtime",
        "/usr/share/zoneinfo/America/New_York",
        "JST-9",
        "<+0330>-3:30",
        "CET-1CEST,M3.5.0,M10.5.0/3",
        "AAA3BBB1:30,J60/-1,J300/26:15:10",
        "AAA-10BBB,280,59/0",
    };

    for (size_t i = 0; i < LENGTH(settings); i++)
        compare_with_libc(settings[i], NULL);
}

static void expect_refusal(const char *name, const char *words)
{
    struct problem problem = {0};

    assert_null(time_zone_open(name, &problem));
    assert_int_equal(problem.kind, PROBLEM_INVALID);
    assert_non_null(strstr(problem.message, words));
}

ZONE_TEST(an_unknown_zone_is_never_taken_for_utc)
{
    static const char *const names[] = {"Mars/Olympus", "Europe",        "europe/paris", "CEST",
                                        "UTC+2",        "+02:00",        "leapseconds",  "zone.tab",
                                        "right/UTC",    "Europe/Paris ", ":UTC"};

    for (size_t i = 0; i < LENGTH(names); i++)
        expect_refusal(names[i], textf("unknown time zone '%s'", names[i]));
    setenv("TZ", "Mars/Olympus", 1);
    expect_refusal(NULL, "the machine's time zone, 'Mars/Olympus', is unknown");
}

ZONE_TEST(a_name_reaches_only_files_in_the_database)
{
    struct problem problem;

    sh("mkdir zones; mkfifo zones/Pipe; tee zones/Inside Outside <" DATABASE "Asia/Tokyo >copy");
    setenv("TZDIR", sandbox_path("work/zones"), 1);
    AUTO_TIME_ZONE struct time_zone *inside = time_zone_open("Inside", &problem);
    AUTO_TIME_ZONE struct time_zone *utc = time_zone_open("UTC", &problem);

    assert_int_equal(time_zone_offset(inside, YEAR_1972 * 1000), 9 * 3600);
    assert_int_equal(time_zone_offset(utc, YEAR_1972 * 1000), 0);
    expect_refusal("../Outside", "unknown");
    expect_refusal(sandbox_path("work/Outside"), "unknown");
    expect_refusal("/Inside", "unknown");
    expect_refusal("Pipe", "unknown");
}

TEST(a_file_that_is_cut_short_is_refused)
{
    AUTO_BYTES struct bytes file = {0};

    assert_true(file_read_all(AT_FDCWD, DATABASE "Europe/Paris", &file));
    for (size_t size = 0; size <= file.size; size++) {
        AUTO_TIME_ZONE struct time_zone *zone = time_zone_parse(file.data, size);

        assert_int_equal(zone != NULL, size == file.size);
    }
}

/* tzfile(5) writes it as a summer that ends when the next begins. */
ZONE_TEST(summer_time_may_last_all_year)
{
    struct problem problem;

    setenv("TZ", "EST5EDT,0/0,J365/25", 1);
    AUTO_TIME_ZONE struct time_zone *zone = time_zone_open(NULL, &problem);

    for (int64_t hour = -48; hour < 48; hour++)
        assert_int_equal(time_zone_offset(zone, (YEAR_2060 + hour * 3600) * 1000), -4 * 3600);
}
