/* While the machine has no room for more runners or processes, fewer jobs run at once and the
 * others wait. The ceiling drops to what runs at each refusal, and doubles each second after it. */
#pragma once

#include "schedule/scheduler.h"

/* After a start was refused for this errno, and its child released. */
void shortage_note(struct scheduler *scheduler, int error);
/* After each round. */
void shortage_review(struct scheduler *scheduler);
/* How many jobs may run at once, by max_running too; 0 for any number. */
int64_t shortage_running_max(const struct scheduler *scheduler);
/* Why a ready job cannot start now, or NULL. */
const char *shortage_obstacle(const struct scheduler *scheduler);
