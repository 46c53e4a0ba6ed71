/* Says in words what a job lacks, and refuses one that could never fit. */
#pragma once

#include "model/capacity.h"

/* Appends a list such as "4 cores (1 free) and 2 GPUs (0 free)". */
void lack_describe(const struct ledger *ledger, const struct needs *needs, struct bytes *text);
/* Appends a whole reason, which begins with "waiting". */
void lack_describe_wait(const struct ledger *ledger, const struct needs *needs, struct bytes *text);
/* Refuses resources, as a job stores them, that would not fit an idle machine. */
bool lack_check_possible(const struct ledger *ledger, int64_t group, const char *resources,
                         struct problem *problem);
