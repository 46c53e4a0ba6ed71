/* Telling the store, with the next round, what became of a claim. */
#pragma once

#include "scheduler/state.h"

/* Starts and quick ends wait this long at most for a round that has other business. */
#define REPORT_DELAY_MS 20

void report_started(struct group *group, const struct claim *claim);
/* Logs and counts why an attempt loses output, once for each errno. 0 is no loss. */
void report_output_loss(struct group *group, struct claim *claim, int error);
/* Also decides on a retry. */
void report_ended(struct group *group, const struct claim *claim, const struct result *result);
void report_withdrawn(struct group *group, const struct claim *claim);
/* The same, and frees the claim. */
void report_unused(struct group *group, struct claim *claim);
/* Adds it to the group's metrics. */
void report_count_stored(struct group *group, const struct report *report);
