/* While the machine has no room for more runners or processes, fewer jobs run at once and the
 * others wait. The ceiling drops to what runs at each refusal, and doubles each second after it. */
#pragma once

#include "scheduler/state.h"

/* After a start was refused for this errno, and its child released. */
void shortage_note(struct scheduler *scheduler, int error);
/* After each round, which began at this time. */
void shortage_review(struct scheduler *scheduler, int64_t round_began_at_ms);
/* Why nothing starts for a moment after a refusal, or NULL. */
const char *shortage_halt(const struct scheduler *scheduler);
