/* A queue: the claimed jobs that wait for a child, and how fast their kind has been turning over.
 *
 * A claim costs a commit. While a queue's jobs end within milliseconds of each other, it is given a
 * window of claims ahead of need, as many as it uses in WINDOW_STALL_MS. As soon as they stop, the
 * unused ones are withdrawn, because after a power cut a claimed job can only be called
 * interrupted. */
#pragma once

#include "model/round.h"

#define WINDOW_MAX 64 /* for a group */
#define WINDOW_STALL_MS 50

/* Times are of the steady clock. */
struct queue {
    struct claim_queue window;
    int64_t window_slots;
    int64_t offered;       /* so many at the window's front are on the group's board */
    double pace;           /* about how many attempts end in WINDOW_STALL_MS */
    int64_t active_at_ms;  /* its last start or end */
    uint32_t previous_uid; /* of the last job started */
    uint64_t served;
};

void lane_init(struct queue *queue);
void lane_add(struct queue *queue, struct claim *claim);
/* Gives the first claim to the caller. */
struct claim *lane_take(struct queue *queue);

void lane_note_start(struct queue *queue, int64_t at_ms);
void lane_note_end(struct queue *queue, const struct result *result, int64_t at_ms);
bool lane_has_stalled(const struct queue *queue, int64_t now_ms);
/* How many claims it should hold ahead of need, up to `most`. */
int64_t lane_window_wanted(const struct queue *queue, int64_t most, int64_t now_ms);
/* Whether a job of this priority should go before one in the window. */
bool lane_is_overtaken(const struct queue *queue, int64_t priority);
