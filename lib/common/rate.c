#include "common/rate.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"

#define COUNT_MAX 1000000000

bool rate_parse(const char *text, struct rate *rate)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *unit = copy;
    const char *count = strsep(&unit, "/");

    *rate = (struct rate){0};
    if (!unit)
        return strcmp(count, "0") == 0;
    AUTO_FREE char *period = xformat("%s%s", isalpha((unsigned char)*unit) ? "1" : "", unit);

    return text_to_integer(count, 1, COUNT_MAX, &rate->count) &&
           duration_parse(period, &rate->period_ms) && !duration_doubt(period) &&
           rate->period_ms > 0;
}

void rate_format(struct rate rate, struct bytes *text)
{
    const struct duration_text period = duration_format(rate.period_ms);
    bool is_one_unit = strlen(period.text) == 2 && period.text[0] == '1';

    bytes_format(text, "%" PRId64 "/%s", rate.count, period.text + is_one_unit);
}
