#include "wait.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Longer than a wake-up takes, or two threads that answer each other would never both be up. */
    SPIN_NANOSECONDS = 50000,
    MAXIMUM_PENALTY = 1023,
};

int64_t eg_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * EG_SECOND + now.tv_nsec;
}

int64_t eg_deadline_after(int64_t duration)
{
    int64_t deadline;
    return __builtin_add_overflow(eg_now(), duration, &deadline) ? EG_FOREVER : deadline;
}

bool eg_futex_wait(const void *word, uint32_t expected, int64_t deadline)
{
    /* The system call's own layout, which keeps a long for the seconds whatever time_t is. */
    struct {
        long seconds;
        long nanoseconds;
    } until = {(long)(deadline / EG_SECOND), (long)(deadline % EG_SECOND)};
    bool is_endless = deadline / EG_SECOND >= INT32_MAX;
    long result = syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
                          is_endless ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
    return result == 0 || errno != ETIMEDOUT;
}

void eg_futex_wake(const void *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void eg_pause(int64_t duration)
{
    int64_t deadline = eg_deadline_after(duration);
    while (eg_now() < deadline)
        continue;
}

bool eg_spin_until(struct eg_spinner *spinner, eg_condition *condition, const void *subject)
{
    if (spinner->turns_to_skip > 0) {
        spinner->turns_to_skip--;
        return false;
    }
    /* Yielding lets the awaited thread run if it shares this core, and otherwise keeps us off the
     * cache line that it is writing. A yield that comes back late has not paid either. */
    int64_t start = eg_now();
    for (int64_t elapsed = 0; elapsed < SPIN_NANOSECONDS;) {
        sched_yield();
        elapsed = eg_now() - start;
        if (elapsed >= spinner->head_start && elapsed < SPIN_NANOSECONDS && condition(subject)) {
            spinner->penalty = 0;
            return true;
        }
    }
    if (spinner->penalty < MAXIMUM_PENALTY)
        spinner->penalty = 2 * spinner->penalty + 1;
    spinner->turns_to_skip = spinner->penalty;
    return condition(subject);
}
