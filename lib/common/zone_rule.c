#include "common/zone_rule.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/calendar.h"

static bool skip(const char **text, char mark)
{
    bool is_there = **text == mark;

    *text += is_there;
    return is_there;
}

static bool skip_name(const char **text)
{
    const char *start = *text;

    if (skip(text, '<')) {
        *text = strchrnul(*text, '>');
        return skip(text, '>');
    }
    while (isalpha((unsigned char)**text))
        ++*text;
    return *text - start >= 3;
}

static bool read_number(const char **text, int least, int most, int *value)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    long number = strtol(*text, &end, 10);

    *text = end;
    *value = (int)number;
    return number >= least && number <= most;
}

static bool read_time(const char **text, int most_hours, int *value)
{
    int sign = !skip(text, '+') && skip(text, '-') ? -1 : 1, hours, minutes = 0, seconds = 0;

    if (!read_number(text, 0, most_hours, &hours) ||
        (skip(text, ':') && !read_number(text, 0, 59, &minutes)) ||
        (skip(text, ':') && !read_number(text, 0, 59, &seconds)))
        return false;
    *value = sign * (hours * 3600 + minutes * 60 + seconds);
    return true;
}

/* POSIX counts offsets westwards. */
static bool read_offset(const char **text, int *offset)
{
    if (!read_time(text, 24, offset))
        return false;
    *offset = -*offset;
    return true;
}

static bool read_day(const char **text, struct zone_change *change)
{
    change->kind = skip(text, 'M') ? ON_WEEKDAY : skip(text, 'J') ? ON_DAY_OF_365 : ON_DAY_OF_YEAR;
    if (change->kind != ON_WEEKDAY)
        return read_number(text, change->kind == ON_DAY_OF_365, 365, &change->day);
    return read_number(text, 1, 12, &change->month) && skip(text, '.') &&
           read_number(text, 1, 5, &change->week) && skip(text, '.') &&
           read_number(text, 0, 6, &change->day);
}

static bool read_change(const char **text, struct zone_change *change)
{
    change->seconds = 2 * 3600;
    return skip(text, ',') && read_day(text, change) &&
           (!skip(text, '/') || read_time(text, 167, &change->seconds));
}

bool zone_rule_parse(const char *text, struct zone_rule *rule)
{
    *rule = (struct zone_rule){0};
    if (!skip_name(&text) || !read_offset(&text, &rule->offset))
        return false;
    if (!*text)
        return true;
    rule->has_summer = true;
    rule->summer_offset = rule->offset + 3600;
    return skip_name(&text) && (*text == ',' || read_offset(&text, &rule->summer_offset)) &&
           read_change(&text, &rule->to_summer) && read_change(&text, &rule->to_winter) && !*text;
}

static int64_t day_of(const struct zone_change *change, int year)
{
    if (change->kind == ON_DAY_OF_365 && change->day >= 60)
        return calendar_first_day(year, 2) + change->day - 60;
    if (change->kind != ON_WEEKDAY)
        return calendar_first_day(year, 0) + change->day - (change->kind == ON_DAY_OF_365);
    int64_t day = calendar_first_day(year, change->month - 1);

    day += (change->day - calendar_date(day).tm_wday + 7) % 7 + (change->week - 1) * 7;
    return day < calendar_first_day(year, change->month) ? day : day - 7;
}

/* Narrows the period around `seconds` by a change at `at`. Of two at one time, the later holds. */
static void narrow(struct zone_period *period, int64_t seconds, int64_t at, int new_offset)
{
    if (at > seconds)
        period->end = MIN(period->end, at);
    else if (at >= period->start)
        *period = (struct zone_period){at, period->end, new_offset};
}

struct zone_period zone_rule_period(const struct zone_rule *rule, int64_t seconds)
{
    struct zone_period period = {INT64_MIN, INT64_MAX, rule->offset};
    const int now = calendar_date(seconds / DAY_SECONDS).tm_year;

    /* A change may fall up to a week outside its own year. */
    for (int year = MAX(now - 2, 70); rule->has_summer && year <= now + 2; year++) {
        const struct zone_change *summer = &rule->to_summer, *winter = &rule->to_winter;

        narrow(&period, seconds,
               day_of(summer, year) * DAY_SECONDS + summer->seconds - rule->offset,
               rule->summer_offset);
        narrow(&period, seconds,
               day_of(winter, year) * DAY_SECONDS + winter->seconds - rule->summer_offset,
               rule->offset);
    }
    return period;
}
