#include "schedule/prefetch.h"

#include <sys/param.h>

/* A few ends that come together by chance open no window. */
#define PACE_IGNORED 2
/* After a pause this long, which no commit explains, the pace says nothing of the jobs to come. */
#define PACE_LAPSES_MS 1000

/* A runner can end one window, and most of the next, before their results are stored. */
_Static_assert(2 * WINDOW_MAX <= RUNNER_MEMORY, "a runner must remember every unstored attempt");

void lane_init(struct queue *queue)
{
    TAILQ_INIT(&queue->window);
}

void lane_add(struct queue *queue, struct claim *claim)
{
    TAILQ_INSERT_TAIL(&queue->window, claim, link);
    queue->window_slots += claim->slots;
}

struct claim *lane_take(struct queue *queue)
{
    struct claim *claim = TAILQ_FIRST(&queue->window);

    TAILQ_REMOVE(&queue->window, claim, link);
    queue->window_slots -= claim->slots;
    queue->offered -= queue->offered > 0;
    return claim;
}

void lane_note_start(struct queue *queue, int64_t at_ms)
{
    if (at_ms - queue->active_at_ms >= PACE_LAPSES_MS)
        queue->pace = 0;
    queue->active_at_ms = at_ms;
}

/* Each end counts 1, and fades as time passes. Time in which the job did not run is left out, or
 * slow commits would keep the window shut. */
void lane_note_end(struct queue *queue, const struct result *result, int64_t at_ms)
{
    int64_t gap_ms =
        MIN(result->finished_at_ms - result->started_at_ms, at_ms - queue->active_at_ms);
    double kept = 1 - (double)MIN(MAX(gap_ms, 0), WINDOW_STALL_MS) / WINDOW_STALL_MS;

    queue->pace = MIN(queue->pace * kept + 1, 2 * WINDOW_MAX);
    queue->active_at_ms = MAX(queue->active_at_ms, at_ms);
}

bool lane_has_stalled(const struct queue *queue, int64_t now_ms)
{
    return now_ms - queue->active_at_ms >= WINDOW_STALL_MS;
}

int64_t lane_window_wanted(const struct queue *queue, int64_t most, int64_t now_ms)
{
    int64_t wanted = (int64_t)queue->pace - PACE_IGNORED;

    return wanted < 0 || lane_has_stalled(queue, now_ms) ? 0 : MIN(wanted, most);
}

bool lane_is_overtaken(const struct queue *queue, int64_t priority)
{
    const struct claim *claim;

    TAILQ_FOREACH(claim, &queue->window, link)
        if (claim->priority < priority)
            return true;
    return false;
}
