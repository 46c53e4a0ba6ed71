/* Cron expressions, zone rules and zone files. An input is a zone's file, or else an expression
 * and, on a second line, a zone rule. */
#include "common/cron.h"
#include "common/zone_rule.h"
#include "tests/fuzz/fuzz.h"

#define START_MS INT64_C(1900000000000)
#define YEAR_MS (INT64_C(366) * 24 * 3600 * 1000)

static void check_periods(const struct time_zone *zone)
{
    int64_t seconds = START_MS / 1000;

    for (int i = 0; i < 4 && seconds < 2 * START_MS / 1000; i++) {
        const struct zone_period period = time_zone_period(zone, seconds);

        require(period.start <= seconds && seconds < period.end);
        require(abs(period.offset) <= ZONE_OFFSET_MAX);
        seconds = period.end;
    }
}

/* Counting and stepping agree, over a year or 20 firings. */
static void check_times(const struct cron *cron, const struct time_zone *zone)
{
    int64_t at_ms = START_MS, last_ms;

    check_periods(zone);
    for (int count = 1; count <= 20 && at_ms < START_MS + YEAR_MS; count++) {
        const int64_t next_ms = cron_next(cron, zone, at_ms);

        require(next_ms > at_ms);
        at_ms = next_ms;
        if (at_ms < START_MS + YEAR_MS)
            require(cron_count(cron, zone, START_MS, at_ms, &last_ms) == count && last_ms == at_ms);
    }
}

static void check_text(char *rule)
{
    const char *expression = strsep(&rule, "\n");
    struct problem problem = {0};
    struct zone_rule parsed;
    struct cron cron;

    if (!cron_parse(expression, &cron, &problem)) {
        require(problem.message[0]);
        return;
    }
    AUTO_TIME_ZONE struct time_zone *utc = time_zone_open("UTC", &problem);

    require(cron_next(&cron, utc, START_MS) < START_MS + 40 * YEAR_MS);
    check_times(&cron, utc);
    /* Only a rule goes into TZ, where other text would be the path of a file. */
    if (!rule || !zone_rule_parse(rule, &parsed))
        return;
    static char variable[4096]; /* setenv would keep every value */

    snprintf(variable, sizeof(variable), "TZ=%s", rule);
    putenv(variable);
    AUTO_TIME_ZONE struct time_zone *zone = time_zone_open(NULL, &problem);

    require(zone);
    check_times(&cron, zone);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    AUTO_TIME_ZONE struct time_zone *zone = time_zone_parse(data, size);

    if (zone)
        check_periods(zone);
    else
        check_text(text);
    return 0;
}
