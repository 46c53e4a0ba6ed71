/* Time, and the two ways to wait: asleep on a futex, or briefly awake. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <execgroup/promise.h>

/* Keeps apart what different threads write. Processors fetch 64-byte lines in pairs. */
#define EG_CACHE_LINE 128

int64_t eg_now(void);
/* Saturates at EG_FOREVER. */
int64_t eg_deadline_after(int64_t duration);

/* Sleeps while the 32 bits at `word` equal `expected`; may return early. False at the deadline. */
bool eg_futex_wait(const void *word, uint32_t expected, int64_t deadline);
/* Does not touch `word`, which another thread may therefore have freed already. */
void eg_futex_wake(const void *word);

/* Keeps the core for that long, touching no shared memory. */
void eg_pause(int64_t duration);

/* One thread's record of whether spinning pays. Starts zeroed. */
struct eg_spinner {
    uint32_t penalty;
    uint32_t turns_to_skip;
    /* Set by the thread: how long to let pass before the first look. */
    int64_t head_start;
};

typedef bool eg_condition(const void *subject);

/* Watches for the condition for a moment, and says whether it came. Each attempt that does not pay
 * doubles the number of calls that return false without trying. */
bool eg_spin_until(struct eg_spinner *spinner, eg_condition *condition, const void *subject);
