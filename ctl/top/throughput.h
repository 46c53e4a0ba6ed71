/* How fast each group's jobs have ended over the last seconds. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Zeroed has seen nothing. A sample is {"at": steady time, "ended": {GROUP: count}}. */
struct throughput {
    json_t *samples, *latest;
};

/* Takes the Groups of a Status with metrics. */
void throughput_observe(struct throughput *throughput, const json_t *groups, int64_t now_ms);
/* Jobs a second. */
double throughput_of(const struct throughput *throughput, const char *group);
void throughput_forget(struct throughput *throughput);
