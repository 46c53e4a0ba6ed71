/* The ordeal for schedules: each firing must make exactly one job, and each job start once. */
#pragma once

#include "tests/torture/verdict.h"

/* Each blow is a kill or a power cut. `sabotage` is a command for after each, or NULL. */
struct verdict firings_ordeal(int blows, enum hardship hardship, const char *sabotage);
