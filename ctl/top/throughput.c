#include "ctl/top/throughput.h"

#include "ctl/client/field.h"
#include "ctl/view/describe.h"

enum {
    WINDOW_MS = 10000,
    SPACING_MS = 1000,
};

static int64_t time_of(const json_t *sample)
{
    return field_number(sample, "at");
}

static void keep_latest(struct throughput *throughput, int64_t now_ms)
{
    json_t *samples = throughput->samples, *latest = throughput->latest;
    size_t count = json_array_size(samples);

    /* A gap means that there were no events, so the counts held until just now. */
    if (time_of(latest) < now_ms - 2 * (int64_t)SPACING_MS)
        field_set_number(latest, "at", now_ms - SPACING_MS);
    if (count == 0 || time_of(latest) - time_of(json_array_get(samples, count - 1)) >= SPACING_MS)
        json_array_append(samples, latest);
    while (json_array_size(samples) > 1 && time_of(json_array_get(samples, 0)) < now_ms - WINDOW_MS)
        json_array_remove(samples, 0);
}

void throughput_observe(struct throughput *throughput, const json_t *groups, int64_t now_ms)
{
    json_t *ended = json_object();

    if (throughput->samples)
        keep_latest(throughput, now_ms);
    else
        throughput->samples = json_array();
    ELEMENTS_FOREACH(group, groups)
        field_set_number(ended, field_text(group, "name"),
                         tally_of(json_object_get(group, "results")).finished);
    json_decref(throughput->latest);
    throughput->latest = json_pack("{s:I,s:o}", "at", (json_int_t)now_ms, "ended", ended);
}

double throughput_of(const struct throughput *throughput, const char *group)
{
    const json_t *first = json_array_get(throughput->samples, 0), *last = throughput->latest;
    int64_t elapsed = time_of(last) - time_of(first);
    int64_t ended = field_number(json_object_get(last, "ended"), group) -
                    field_number(json_object_get(first, "ended"), group);

    return first && ended > 0 && elapsed > 0 ? 1000.0 * (double)ended / (double)elapsed : 0;
}

void throughput_forget(struct throughput *throughput)
{
    json_decref(throughput->samples);
    json_decref(throughput->latest);
    *throughput = (struct throughput){0};
}
