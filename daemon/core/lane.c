#include "core/lane.h"

#include <sys/param.h>

/* A few ends that come together by chance open no window. */
#define PACE_IGNORED 2
/* After a pause this long, which no commit explains, the pace says nothing of the jobs to come. */
#define PACE_LAPSES_MS 1000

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

void lane_note_start(struct lane *lane, int64_t at_ms)
{
    if (at_ms - lane->active_at_ms >= PACE_LAPSES_MS)
        lane->pace = 0;
    lane->active_at_ms = at_ms;
}

/* Each end counts 1, and fades as time passes. Time in which the job did not run is left out, or
 * slow commits would keep the window shut. */
void lane_note_end(struct lane *lane, const struct result *result, int64_t at_ms)
{
    int64_t gap_ms =
        MIN(result->finished_at_ms - result->started_at_ms, at_ms - lane->active_at_ms);
    double kept = 1 - (double)MIN(MAX(gap_ms, 0), WINDOW_STALL_MS) / WINDOW_STALL_MS;

    lane->pace = MIN(lane->pace * kept + 1, 2 * WINDOW_MAX);
    lane->active_at_ms = MAX(lane->active_at_ms, at_ms);
}

bool lane_has_stalled(const struct lane *lane, int64_t now_ms)
{
    return now_ms - lane->active_at_ms >= WINDOW_STALL_MS;
}

int64_t lane_window_wanted(const struct lane *lane, int64_t most, int64_t now_ms)
{
    int64_t wanted = (int64_t)lane->pace - PACE_IGNORED;

    return wanted < 0 || lane_has_stalled(lane, now_ms) ? 0 : MIN(wanted, most);
}

bool lane_is_overtaken(const struct lane *lane, int64_t priority)
{
    const struct claim *claim;

    TAILQ_FOREACH(claim, &lane->window, link)
        if (claim->priority < priority)
            return true;
    return false;
}
