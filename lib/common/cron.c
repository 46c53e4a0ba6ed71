/* Reads expressions. cron_times.c finds their times. */
#include "common/cron.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "common/bytes.h"
#include "common/memory.h"
#include "common/text.h"

#define BLANKS " \t\r\n"
#define FIELD_LIST "minute, hour, day of month, month and day of week"
#define NAME_LENGTH_MIN 3

static const char *const month_names[] = {"January",   "February", "March",    "April",
                                          "May",       "June",     "July",     "August",
                                          "September", "October",  "November", "December"};
static const char *const weekday_names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                            "Thursday", "Friday", "Saturday"};

static const struct field {
    const char *title;
    int first, last;
    const char *const *names;
    const char *range;
} fields[CRON_FIELDS] = {
    [CRON_MINUTE] = {"minute", 0, 59, NULL, "0 to 59"},
    [CRON_HOUR] = {"hour", 0, 23, NULL, "0 to 23"},
    [CRON_DAY] = {"day of month", 1, 31, NULL, "1 to 31"},
    [CRON_MONTH] = {"month", 1, 12, month_names, "1 to 12, or jan to dec"},
    [CRON_WEEKDAY] = {"day of week", 0, 6, weekday_names, "0 to 7, or sun to sat"},
};

static const struct {
    const char *word, *meaning;
} shorthands[] = {
    {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
};

#define refuse(problem, ...) problem_set(problem, PROBLEM_INVALID, __VA_ARGS__)

struct range {
    int64_t first, last, step;
};

static bool is_weekday(const struct field *field)
{
    return field == &fields[CRON_WEEKDAY];
}

static bool read_value(const struct field *field, const char *text, int64_t *value,
                       struct problem *problem)
{
    const size_t length = strlen(text);

    if (isdigit((unsigned char)*text) &&
        text_to_integer(text, field->first, field->last + is_weekday(field), value))
        return true;
    for (*value = field->first; field->names && *value <= field->last; ++*value)
        if (length >= NAME_LENGTH_MIN &&
            strncasecmp(field->names[*value - field->first], text, length) == 0)
            return true;
    if (!*text)
        return refuse(problem, "a value is missing");
    if (text[strspn(text, "0123456789?LW#~")] == '\0' && strpbrk(text, "?LW#~"))
        return refuse(problem, "?, L, W, # and ~ belong to other kinds of cron; use *, lists, "
                               "ranges and steps");
    return refuse(problem, "'%s' is not among %s", text, field->range);
}

/* Without an end, a range with a step runs to the last value, and one without is a value. */
static bool read_ends(const struct field *field, char *text, bool has_step, struct range *range,
                      struct problem *problem)
{
    const char *first = strsep(&text, "-");

    if (!read_value(field, first, &range->first, problem))
        return false;
    range->last = has_step ? MAX(field->last, range->first) : range->first;
    if (text && !read_value(field, text, &range->last, problem))
        return false;
    if (is_weekday(field) && range->first > 0 && range->last == 0)
        range->last = 7;
    return range->first <= range->last ||
           refuse(problem, "the range runs backwards; to wrap around, write %d-%d,%d-%d",
                  (int)range->first, MAX(field->last, (int)range->first), field->first,
                  (int)range->last);
}

/* A step longer than its field would quietly mean the field's first value alone. */
static bool read_range(const struct field *field, char *text, struct range *range,
                       struct problem *problem)
{
    const int count = field->last - field->first + 1;
    char *ends = strsep(&text, "/");

    *range = (struct range){field->first, field->last, 1};
    if (text && !text_to_integer(text, 1, count, &range->step))
        return refuse(problem, "a step is a number from 1 to %d; for other periods use --every",
                      count);
    return strcmp(ends, "*") == 0 || read_ends(field, ends, text, range, problem);
}

static bool read_field(const struct field *field, const char *text, uint64_t *values,
                       struct problem *problem)
{
    AUTO_FREE char *copy = xstrdup(text);
    struct range range;

    for (char *rest = copy; rest;) {
        if (!read_range(field, strsep(&rest, ","), &range, problem))
            return refuse(problem, "the %s field, '%.80s': %s", field->title, text,
                          problem->message);
        for (int64_t value = range.first; value <= range.last; value += range.step)
            *values |= UINT64_C(1) << (is_weekday(field) ? value % 7 : value);
    }
    return true;
}

/* Every date falls on each day of the week in some year, so only dates can be impossible. */
static bool ever_fires(const struct cron *cron)
{
    static const int longest[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

    for (int month = 1; month <= 12; month++)
        if (cron->values[CRON_MONTH] >> month & 1 &&
            __builtin_ctzll(cron->values[CRON_DAY]) <= longest[month])
            return true;
    return cron->takes_either_day;
}

static bool refuse_extra(const char *word, struct problem *problem)
{
    uint64_t values = 0;

    if (!word[strspn(word, "0123456789*?,-/")] ||
        read_field(&fields[CRON_WEEKDAY], word, &values, problem))
        return refuse(problem, "the expression has more than five fields: there is none for "
                               "seconds or years, only " FIELD_LIST);
    return refuse(problem,
                  "the expression should end before '%s': the command goes apart from it, "
                  "after the options",
                  word);
}

static bool read_fields(char *const words[], size_t count, struct cron *cron,
                        struct problem *problem)
{
    if (count > CRON_FIELDS)
        return refuse_extra(words[CRON_FIELDS], problem);
    if (count < CRON_FIELDS)
        return refuse(problem,
                      "the expression has %zu of the five fields " FIELD_LIST
                      "; quote it as one word, as in '30 2 * * *'",
                      count);
    for (size_t i = 0; i < CRON_FIELDS; i++)
        if (!read_field(&fields[i], words[i], &cron->values[i], problem))
            return false;
    cron->takes_either_day = *words[CRON_DAY] != '*' && *words[CRON_WEEKDAY] != '*';
    return ever_fires(cron) ||
           refuse(problem, "the expression never fires: none of its months has day %d",
                  __builtin_ctzll(cron->values[CRON_DAY]));
}

/* NULL if there is none. */
static const char *meaning_of(char *const words[], size_t count, struct problem *problem)
{
    const char *meaning = NULL;

    for (size_t i = 0; i < LENGTH(shorthands); i++)
        if (strcasecmp(words[0], shorthands[i].word) == 0)
            meaning = shorthands[i].meaning;
    if (meaning && count == 1)
        return meaning;
    if (meaning)
        refuse_extra(words[1], problem);
    else if (strcasecmp(words[0], "@reboot") == 0)
        refuse(problem, "@reboot names no time; to run something at boot, use a systemd unit");
    else
        refuse(problem,
               "'%s' is none of @hourly, @daily, @weekly, @monthly and @yearly; for a "
               "period use --every",
               words[0]);
    return NULL;
}

/* Splits in place, and stops at the first word too many. */
static size_t split(char *text, char *words[CRON_FIELDS + 1])
{
    size_t count = 0;

    while (count <= CRON_FIELDS && (words[count] = strtok_r(NULL, BLANKS, &text)))
        count++;
    return count;
}

bool cron_parse(const char *text, struct cron *cron, struct problem *problem)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *words[CRON_FIELDS + 1];
    size_t count = split(copy, words);

    *cron = (struct cron){0};
    if (strlen(text) > CRON_TEXT_MAX)
        return refuse(problem, "the expression is longer than %d bytes", CRON_TEXT_MAX);
    if (count && strstr(words[0], "TZ="))
        return refuse(problem, "'%s' is no part of an expression: use --tz", words[0]);
    if (!count || *words[0] != '@')
        return read_fields(words, count, cron, problem);
    const char *meaning = meaning_of(words, count, problem);

    return meaning && cron_parse(meaning, cron, problem);
}
