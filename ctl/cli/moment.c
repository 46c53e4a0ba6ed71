#include "ctl/cli/moment.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/clock.h"

enum {
    DAY_SECONDS = 86400
};

struct written {
    struct tm fields;
    int milliseconds;
    bool has_date, has_offset;
    int offset_seconds;
};

static bool skip(const char **at, const char *one_of)
{
    bool found = **at && strchr(one_of, **at);

    *at += found;
    return found;
}

static bool read_number(const char **at, int fewest_digits, int most_digits, int *number)
{
    int digits = 0;

    for (*number = 0; digits < most_digits && isdigit((unsigned char)**at); digits++)
        *number = *number * 10 + *(*at)++ - '0';
    return digits >= fewest_digits;
}

static bool read_date(const char **at, struct tm *fields)
{
    bool valid = read_number(at, 4, 4, &fields->tm_year) && skip(at, "-") &&
                 read_number(at, 2, 2, &fields->tm_mon) && skip(at, "-") &&
                 read_number(at, 2, 2, &fields->tm_mday);

    fields->tm_year -= 1900;
    fields->tm_mon -= 1;
    return valid;
}

static bool read_time(const char **at, struct written *written)
{
    struct tm *fields = &written->fields;

    if (!read_number(at, 1, 2, &fields->tm_hour) || !skip(at, ":") ||
        !read_number(at, 2, 2, &fields->tm_min))
        return false;
    if (!skip(at, ":"))
        return true;
    if (!read_number(at, 2, 2, &fields->tm_sec))
        return false;
    if (!skip(at, "."))
        return true;
    const char *fraction = *at;
    for (int weight = 100; isdigit((unsigned char)**at); weight /= 10)
        written->milliseconds += (*(*at)++ - '0') * weight;
    return *at > fraction;
}

static bool read_offset(const char **at, struct written *written)
{
    int sign = **at == '-' ? -1 : 1, hours, minutes;

    written->has_offset = true;
    if (skip(at, "Zz"))
        return true;
    if (!skip(at, "+-") || !read_number(at, 2, 2, &hours))
        return false;
    skip(at, ":");
    if (!read_number(at, 2, 2, &minutes) || hours > 23 || minutes > 59)
        return false;
    written->offset_seconds = sign * (hours * 60 + minutes) * 60;
    return true;
}

static bool read_moment(const char *at, struct written *written)
{
    *written = (struct written){.fields = {.tm_year = 70, .tm_mday = 1},
                                .has_date = strspn(at, "0123456789") == 4};
    if (!written->has_date)
        return read_time(&at, written) && !*at;
    if (!read_date(&at, &written->fields))
        return false;
    if (!*at)
        return true;
    return skip(&at, "Tt ") && read_time(&at, written) && (!*at || read_offset(&at, written)) &&
           !*at;
}

/* A reading of a clock, as seconds since it showed the epoch. False if no calendar has it. */
static bool to_reading(const struct tm *fields, time_t *reading)
{
    struct tm normal = *fields;

    *reading = timegm(&normal);
    return normal.tm_mon == fields->tm_mon && normal.tm_mday == fields->tm_mday &&
           normal.tm_hour == fields->tm_hour && normal.tm_min == fields->tm_min;
}

static time_t local_offset(time_t at)
{
    struct tm local;

    return localtime_r(&at, &local) ? local.tm_gmtoff : 0;
}

/* The first time past `after` when local clocks show `reading`, or NEVER. Around a change of the
 * clocks, the offsets of the day before and the day after may both fit, or neither. */
static int64_t first_showing(time_t reading, int64_t after)
{
    for (time_t side = -DAY_SECONDS; side <= DAY_SECONDS; side += DAY_SECONDS) {
        time_t at = reading - local_offset(reading + side);

        if (at > after && at + local_offset(at) == reading)
            return at;
    }
    return NEVER;
}

static int64_t next_showing(time_t time_of_day, time_t now)
{
    time_t midnight = (now + local_offset(now)) / DAY_SECONDS * DAY_SECONDS;
    int64_t at = NEVER;

    for (time_t day = midnight; at == NEVER; day += DAY_SECONDS)
        at = first_showing(day + time_of_day, now);
    return at;
}

bool moment_parse(const char *text, int64_t now_ms, int64_t *at_ms, struct problem *problem)
{
    struct written written;
    time_t reading;

    if (!read_moment(text, &written))
        return problem_set(problem, PROBLEM_INVALID,
                           "'%.80s' is not a time such as 22:00, '2030-01-31 22:00' or "
                           "2030-01-31T22:00:00Z",
                           text);
    if (!to_reading(&written.fields, &reading))
        return problem_set(problem, PROBLEM_INVALID, "there is no such %s as '%.80s'",
                           written.has_date ? "date or time" : "time", text);
    tzset();
    int64_t at = written.has_offset ? reading - written.offset_seconds
                 : written.has_date ? first_showing(reading, INT64_MIN)
                                    : next_showing(reading, (time_t)(now_ms / 1000));
    if (at == NEVER)
        return problem_set(problem, PROBLEM_INVALID,
                           "local clocks skip '%.80s'; choose another time or add an offset", text);
    *at_ms = at > 0 ? at * 1000 + written.milliseconds : 1;
    return true;
}

/* When local clocks reached `time_of_day`, which they may have skipped, so many days ago. */
static int64_t showing_on(time_t now, int days_ago, time_t time_of_day)
{
    time_t day = (now + local_offset(now)) / DAY_SECONDS - days_ago;
    int64_t at = NEVER;

    for (time_t reading = day * DAY_SECONDS + time_of_day; at == NEVER; reading += 60)
        at = first_showing(reading, INT64_MIN);
    return at;
}

/* Moves past today or yesterday, and gives how many days ago that is; else -1. */
static int read_day(const char **at)
{
    static const char *const days[] = {"today", "yesterday"};

    for (int ago = 0; ago < 2; ago++) {
        if (strncasecmp(*at, days[ago], strlen(days[ago])) != 0)
            continue;
        *at += strlen(days[ago]);
        skip(at, " ");
        return ago;
    }
    return -1;
}

bool moment_parse_past(const char *text, int64_t now_ms, int64_t *at_ms, struct problem *problem)
{
    const char *rest = text;
    int days_ago = read_day(&rest);
    struct written written;
    time_t reading, now = (time_t)(now_ms / 1000);

    /* That one reads dates, and words the errors. */
    if (!read_moment(*rest || days_ago < 0 ? rest : "0:00", &written) || written.has_date ||
        !to_reading(&written.fields, &reading))
        return moment_parse(text, now_ms, at_ms, problem);
    tzset();
    if (days_ago < 0)
        days_ago = showing_on(now, 0, reading) > now;
    *at_ms = showing_on(now, days_ago, reading) * 1000 + written.milliseconds;
    return true;
}

bool moment_is_meant(const char *text)
{
    return read_day(&text) >= 0 || (isdigit((unsigned char)*text) && strpbrk(text, ":-"));
}
