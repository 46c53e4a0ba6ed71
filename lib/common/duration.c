#include "common/duration.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

/* Largest first, which is also the order in which they must be written. */
static const struct unit {
    const char *name;
    int64_t ms;
    const char *spellings;
} units[] = {
    {"d", 86400000, "d day days"},
    {"h", 3600000, "h hour hours"},
    {"m", 60000, "m min mins minute minutes"},
    {"s", 1000, "s sec secs second seconds"},
    {"ms", 1, "ms"},
};

enum {
    UNIT_SECONDS = 3
};

#define BILLION INT64_C(1000000000)

struct decimal {
    int64_t whole, billionths;
};

static bool read_decimal(const char **text, struct decimal *number)
{
    const char *at = *text;

    *number = (struct decimal){0};
    for (; isdigit((unsigned char)*at); at++) {
        number->whole = number->whole * 10 + (*at - '0');
        if (number->whole > DURATION_MAX_MS)
            return false;
    }
    if (*at == '.' && isdigit((unsigned char)at[1])) {
        at++;
        for (int64_t weight = BILLION / 10; isdigit((unsigned char)*at); at++, weight /= 10)
            number->billionths += (*at - '0') * weight;
    }
    bool found = at != *text;
    *text = at + strspn(at, " ");
    return found;
}

static const struct unit *read_unit(const char **text, const struct unit *first_allowed)
{
    char word[sizeof("minutes")];
    size_t length = 0;

    for (; length < sizeof(word) && isalpha((unsigned char)(*text)[length]); length++)
        word[length] = (char)tolower((unsigned char)(*text)[length]);
    for (const struct unit *unit = first_allowed; unit < units + LENGTH(units); unit++) {
        if (text_is_among(word, length, unit->spellings)) {
            *text += length + strspn(*text + length, " ");
            return unit;
        }
    }
    return NULL;
}

bool duration_parse(const char *text, int64_t *ms)
{
    const struct unit *allowed = units;
    int64_t total = 0;

    do {
        struct decimal number;

        if (!read_decimal(&text, &number))
            return false;
        bool bare = allowed == units && *text == '\0';
        const struct unit *unit = bare ? &units[UNIT_SECONDS] : read_unit(&text, allowed);
        if (!unit || number.whole > DURATION_MAX_MS / unit->ms)
            return false;
        total += number.whole * unit->ms + (number.billionths * unit->ms + BILLION - 1) / BILLION;
        allowed = unit + 1;
    } while (*text);
    if (total > DURATION_MAX_MS)
        return false;
    *ms = total;
    return true;
}

const char *duration_doubt(const char *text)
{
    const char *unit = text + strspn(text, "0123456789. ");

    if (*unit == 'M' && !isalpha((unsigned char)unit[1]))
        return "is ambiguous: write min for minutes, or count months in days, as in 180d";
    return NULL;
}

struct duration_text duration_format(int64_t ms)
{
    struct duration_text result = {"0s"};
    const struct unit *unit = units;

    if (ms <= 0)
        return result;
    while (ms < unit->ms)
        unit++;
    int64_t whole = ms / unit->ms, rest = ms % unit->ms;
    if (unit == &units[UNIT_SECONDS] && rest >= 100)
        snprintf(result.text, sizeof(result.text), "%d.%ds", (int)whole, (int)(rest / 100));
    else if (unit < &units[UNIT_SECONDS] && rest >= unit[1].ms)
        snprintf(result.text, sizeof(result.text), "%" PRId64 "%s%d%s", whole, unit->name,
                 (int)(rest / unit[1].ms), unit[1].name);
    else
        snprintf(result.text, sizeof(result.text), "%" PRId64 "%s", whole, unit->name);
    return result;
}
