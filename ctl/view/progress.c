#include "ctl/view/progress.h"

#include <inttypes.h>

#include "ctl/view/describe.h"
#include "ctl/view/tally.h"

enum {
    BAR_WIDTH = 20
};

void progress_describe(struct progress *progress, const json_t *counts, int64_t now_ms,
                       struct bytes *output)
{
    struct tally tally = tally_of(counts);

    if (!progress->started)
        *progress = (struct progress){true, now_ms, tally.finished};
    int64_t ended = tally.finished - progress->finished_before;
    int64_t elapsed = now_ms - progress->started_ms;

    describe_bar(tally.finished, tally.total, BAR_WIDTH, output);
    bytes_format(output, " %" PRId64 "/%" PRId64, tally.finished, tally.total);
    if (ended > 0 && elapsed > 0) {
        double rate = 1000.0 * (double)ended / (double)elapsed;
        int64_t seconds_left = (int64_t)((double)(tally.total - tally.finished) / rate + 0.999);

        bytes_format(output, ", %s, %s left", describe_rate(rate).text,
                     duration_format(seconds_left * 1000).text);
    }
    if (tally.unsuccessful)
        bytes_format(output, ", %" PRId64 " unsuccessful", tally.unsuccessful);
    bytes_format(output, ", %" PRId64 " running", tally.running);
}
