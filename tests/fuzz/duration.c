/* Durations, and the times of --at. */
#include "common/duration.h"
#include "ctl/cli/moment.h"
#include "tests/fuzz/fuzz.h"

#define NOW_MS INT64_C(1900000000000)

/* Formatting keeps two units, so it loses under a tenth and is exact the second time. */
static void check_round_trip(int64_t ms)
{
    struct duration_text text = duration_format(ms);
    int64_t again;

    require(ms >= 0 && ms <= DURATION_MAX_MS);
    require(duration_parse(text.text, &again));
    require(again <= ms && ms - again <= ms / 10);
    require(strcmp(duration_format(again).text, text.text) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_text(data, size);
    struct problem problem = {0};
    int64_t ms = -1;

    if (duration_parse(text, &ms))
        check_round_trip(ms);
    else
        require(ms == -1);
    require(moment_parse(text, NOW_MS, &ms, &problem) || problem.message[0]);
    return 0;
}
