#include "core/lane.h"

#include <sys/param.h>

#define STREAK_MIN 4

/* A runner can end one window, and most of the next, before their results are stored. */
_Static_assert(2 * WINDOW_MAX <= RUNNER_MEMORY, "a runner must remember every unstored attempt");

void lane_init(struct lane *lane)
{
    TAILQ_INIT(&lane->window);
}

void lane_add(struct lane *lane, struct claim *claim)
{
    TAILQ_INSERT_TAIL(&lane->window, claim, link);
    lane->window_slots += claim->slots;
}

struct claim *lane_take(struct lane *lane)
{
    struct claim *claim = TAILQ_FIRST(&lane->window);

    TAILQ_REMOVE(&lane->window, claim, link);
    lane->window_slots -= claim->slots;
    lane->offered -= lane->offered > 0;
    return claim;
}

void lane_note_end(struct lane *lane, const struct result *result, int64_t at_ms)
{
    bool was_slow = result->finished_at_ms - result->started_at_ms >= WINDOW_STALL_MS;

    lane->streak = was_slow && lane_has_stalled(lane, at_ms) ? 0 : lane->streak + 1;
    lane->active_at_ms = MAX(lane->active_at_ms, at_ms);
}

bool lane_has_stalled(const struct lane *lane, int64_t now_ms)
{
    return now_ms - lane->active_at_ms >= WINDOW_STALL_MS;
}

int64_t lane_window_wanted(const struct lane *lane, int64_t most, int64_t now_ms)
{
    return lane->streak < STREAK_MIN || lane_has_stalled(lane, now_ms) ? 0
                                                                       : MIN(lane->streak, most);
}

bool lane_is_overtaken(const struct lane *lane, int64_t priority)
{
    const struct claim *claim;

    TAILQ_FOREACH(claim, &lane->window, link)
        if (claim->priority < priority)
            return true;
    return false;
}
