/* Telling the store, with the next round, what became of a claim. */
#pragma once

#include "schedule/group.h"

/* Starts and quick ends wait this long at most for a round that has other business. */
#define REPORT_DELAY_MS 20

void report_started(struct group *group, const struct claim *claim);
/* Also decides on a retry, and counts the attempt. */
/* Logs and counts why an attempt loses output, once for each errno. 0 is no loss. */
void report_output_loss(struct group *group, struct claim *claim, int error);
void report_ended(struct group *group, const struct claim *claim, const struct result *result);
void report_withdrawn(struct group *group, const struct claim *claim);
/* Adds it to the group's metrics. */
void report_count_stored(struct group *group, const struct report *report);
