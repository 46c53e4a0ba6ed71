#include "scheduler/prefetch.h"

#include <stdlib.h>
#include <sys/param.h>

#include "scheduler/attempts.h"
#include "scheduler/children.h"
#include "scheduler/launch_spec.h"
#include "scheduler/next_round.h"
#include "scheduler/report.h"
#include "scheduler/throttle.h"

/* A few ends that come together by chance open no window. */
#define PACE_IGNORED 2
/* After a pause this long, which no commit explains, the pace says nothing of the jobs to come. */
#define PACE_LAPSES_MS 1000
/* A window is refilled no later than when it is down to one part in so many. */
#define REFILL_PARTS 6
/* A longer round is mostly its sync, and takes as long for few jobs as for many. */
#define SLOW_ROUND_MS 1.5
#define ROUNDS_AVERAGED 16

/* A runner can end one window, and most of the next, before their results are stored. */
_Static_assert(2 * PREFETCH_MAX <= RUNNER_MEMORY, "a runner must remember every unstored attempt");

struct window {
    struct claim_queue claims;
    int64_t count;
    int64_t offered;      /* so many at its front are on the board */
    double pace;          /* about how many attempts end in PREFETCH_STALL_MS */
    double speed;         /* the same without a ceiling, and so slower to fall */
    int64_t active_at_ms; /* its last start or end, by the steady clock */
    bool ran_low;         /* during this round */
};

struct prefetch {
    ARRAY(struct window *) windows; /* the shared queue's, then each child's */
    struct board *board;            /* NULL until something is offered */
    double round_ms;                /* how long rounds have taken of late */
};

static struct window *window_of(struct group *group, int32_t queue)
{
    if (!group->prefetch)
        group->prefetch = xalloc(sizeof(*group->prefetch));
    while (group->prefetch->windows.count <= (size_t)(queue - QUEUE_SHARED)) {
        struct window *window = *ARRAY_ADD(group->prefetch->windows) = xalloc(sizeof(*window));

        TAILQ_INIT(&window->claims);
    }
    return group->prefetch->windows.items[queue - QUEUE_SHARED];
}

static const struct board_port *boards_of(const struct group *group)
{
    return &group->scheduler->ports.runners.boards;
}

static struct claim *take_first(struct window *window)
{
    struct claim *claim = TAILQ_FIRST(&window->claims);

    TAILQ_REMOVE(&window->claims, claim, link);
    window->count--;
    window->offered -= window->offered > 0;
    return claim;
}

/* Each end counts 1, and fades as time passes. Time in which the job did not run is left out, or
 * slow commits would keep the window shut. */
static void note_end(struct window *window, const struct result *result, int64_t at_ms)
{
    int64_t gap_ms =
        MIN(result->finished_at_ms - result->started_at_ms, at_ms - window->active_at_ms);
    double kept = 1 - (double)MIN(MAX(gap_ms, 0), PREFETCH_STALL_MS) / PREFETCH_STALL_MS;

    window->pace = MIN(window->pace * kept + 1, 2 * PREFETCH_MAX);
    window->speed = window->speed * kept + 1;
    window->active_at_ms = MAX(window->active_at_ms, at_ms);
}

static void note_start(struct window *window, int64_t at_ms)
{
    if (at_ms - window->active_at_ms >= PACE_LAPSES_MS)
        window->pace = 0;
    window->active_at_ms = at_ms;
}

static bool has_stalled(const struct group *group, const struct window *window)
{
    return scheduler_now(group->scheduler) - window->active_at_ms >= PREFETCH_STALL_MS;
}

static int64_t count_wanted(const struct group *group, const struct window *window)
{
    int64_t wanted = (int64_t)window->pace - PACE_IGNORED;

    if (wanted < 0 || group->scheduler->shortage.ceiling || throttle_applies(group) ||
        has_stalled(group, window))
        return 0;
    return MIN(wanted, PREFETCH_MAX / (int64_t)children_queue_count(group));
}

/* At how many claims a window is refilled: at what a round's time uses up, so that the children go
 * on meanwhile. A round can add only what is free as it begins, so more than half gains nothing,
 * and a slow one that far outlasts the window should add all it can. */
static int64_t low_mark(const struct group *group, const struct window *window)
{
    double round_ms = group->prefetch->round_ms;
    int64_t wanted = count_wanted(group, window), least = wanted / REFILL_PARTS;
    int64_t used = (int64_t)(window->speed * round_ms / PREFETCH_STALL_MS);

    if (round_ms > SLOW_ROUND_MS && used > 2 * wanted)
        return least;
    return MAX(least, MIN(used, wanted / 2));
}

static bool runs_low(const struct group *group, const struct window *window)
{
    return window->count <= low_mark(group, window);
}

/* A round under way may fill the window, and another straight after it would add next to nothing.
 */
static void ask_for_more(struct group *group, struct window *window)
{
    if (group->scheduler->awaits_claims)
        window->ran_low = true;
    else
        next_round_for_free_child(group->scheduler);
}

void prefetch_after_round(struct group *group, int64_t began_at_ms)
{
    struct prefetch *prefetch = group->prefetch;
    double round_ms = (double)(scheduler_now(group->scheduler) - began_at_ms);

    if (!prefetch)
        return;
    prefetch->round_ms += (round_ms - prefetch->round_ms) / ROUNDS_AVERAGED;
    for (size_t i = 0; i < prefetch->windows.count; i++) {
        struct window *window = prefetch->windows.items[i];

        if (window->ran_low &&
            (runs_low(group, window) || group->children.running < group->state.size))
            ask_for_more(group, window);
        window->ran_low = false;
    }
}

void prefetch_describe(struct group *group, struct planned_queue *queue)
{
    const struct window *window = window_of(group, queue->number);
    const struct claim *claim;

    queue->prefetched = window->count;
    queue->prefetch_room = count_wanted(group, window) - window->count;
    TAILQ_FOREACH(claim, &window->claims, link)
        queue->prefetched_kinds |= needs_kinds(&claim->needs);
}

static void collect(struct group *group, struct window *window)
{
    int64_t offered = window->offered;
    struct taken_offer start;

    while (window->offered > 0 && boards_of(group)->collect(group->prefetch->board, &start)) {
        note_end(window, &start.result, start.steady_ms);
        attempt_follow(children_at(group, (size_t)start.child), &start.result, take_first(window));
    }
    if (window->offered < offered && runs_low(group, window))
        ask_for_more(group, window);
}

/* Runners need not wake the daemon while a round is due or under way, as its end leads here. */
void prefetch_catch_up(struct group *group)
{
    struct window *window = window_of(group, QUEUE_SHARED);

    collect(group, window);
    if (!group->prefetch->board || group->scheduler->wants_round || group->scheduler->awaits_claims)
        return;
    boards_of(group)->listen(group->prefetch->board, low_mark(group, window));
    collect(group, window);
}

static bool has_room_for_each_child(const struct group *group, struct capacity_need need)
{
    const struct ledger_row row = ledger_row(&group->scheduler->ledger, group->state.id, need);
    int64_t of_others = row.used, most = need.amount;

    for (size_t i = 0; i < children_count(group); i++) {
        const struct claim *running = children_at(group, i)->claim;
        int64_t amount = running ? needs_amount(&running->needs, need) : 0;

        of_others -= amount;
        most = MAX(most, amount);
    }
    return most <= (row.limit - of_others) / group->state.size;
}

static bool holds_bookings(const struct group *group)
{
    const struct claim *claim;

    for (size_t i = 0; group->prefetch && i < group->prefetch->windows.count; i++)
        TAILQ_FOREACH(claim, &group->prefetch->windows.items[i]->claims, link)
            if (needs_book_resources(&claim->needs))
                return true;
    return false;
}

/* Runners do not ask the ledger. The planner withdraws offers before others book the same. */
static bool resources_suffice(const struct group *group, const struct needs *needs)
{
    if (!needs_book_resources(needs))
        return true;
    NEEDS_FOREACH(need, needs)
        if (CAPACITY_BIT(need.kind) & CAPACITY_RESOURCES &&
            (need.kind == CAPACITY_GPU || !has_room_for_each_child(group, need)))
            return false;
    GROUPS_FOREACH(other, group->scheduler)
        if (other != group && holds_bookings(other))
            return false;
    return true;
}

/* Whether the claim fits in the place of whichever job of the group ends first. */
static bool may_follow_any(const struct group *group, const struct claim *claim)
{
    return claim->queue == QUEUE_SHARED && claim->needs.amounts[CAPACITY_CHILDREN] == 1 &&
           group->children.lent == 0 && resources_suffice(group, &claim->needs) &&
           children_count(group) == (size_t)group->state.size &&
           !ledger_is_exceeded(&group->scheduler->ledger, &claim->needs);
}

/* A job that one failure may cancel must wait for the daemon to hear of each end, and a board
 * carries no descriptor. */
static bool offer(struct group *group, const struct claim *claim)
{
    struct board **board = &group->prefetch->board;
    AUTO_LAUNCH_SPEC struct launch_spec spec = {0};

    if (claim->flags & (JOB_COUNTS_FAILS | JOB_TAKES_INPUT) || !may_follow_any(group, claim) ||
        launch_spec_needs_child(group) || (!*board && !(*board = boards_of(group)->open())))
        return false;
    launch_spec_write(&spec, group, claim);
    return boards_of(group)->offer(*board, &spec.launch);
}

static void offer_rest(struct group *group, struct window *window)
{
    const struct claim *claim;
    int64_t place = 0;

    TAILQ_FOREACH(claim, &window->claims, link) {
        if (place++ < window->offered)
            continue;
        if (!offer(group, claim))
            return;
        window->offered++;
    }
}

/* Each is for one worker, and must not keep the others waiting. None of them is on offer. */
static void start_items_with_gpus(struct group *group, struct window *window)
{
    const struct claim *first = TAILQ_FIRST(&window->claims);
    struct claim *claim = first && first->needs.gpu_parts ? TAILQ_NEXT(first, link) : NULL;

    while (claim && claim->worker && claim->worker == first->worker &&
           claim->priority == first->priority) {
        struct claim *next = TAILQ_NEXT(claim, link);
        struct child *child = children_choose(group, claim);

        if (child) {
            TAILQ_REMOVE(&window->claims, claim, link);
            window->count--;
            attempt_start_on(child, claim, group->prefetch->board);
        }
        claim = next;
    }
}

static void start_what_fits(struct group *group, struct window *window)
{
    for (struct child *child;
         window->count > 0 && (child = children_choose(group, TAILQ_FIRST(&window->claims)));) {
        /* A runner may have been quicker, and then the window has a new front. */
        if (window->offered > 0 && !boards_of(group)->reclaim(group->prefetch->board)) {
            prefetch_catch_up(group);
            continue;
        }
        note_start(window, scheduler_now(group->scheduler));
        attempt_start_on(child, take_first(window), group->prefetch->board);
    }
    if (group->children.running < group->state.size)
        start_items_with_gpus(group, window);
    offer_rest(group, window);
}

void prefetch_add(struct group *group, struct claim *claim)
{
    struct window *window = window_of(group, claim->queue);

    TAILQ_INSERT_TAIL(&window->claims, claim, link);
    window->count++;
    start_what_fits(group, window);
}

void prefetch_after_end(const struct child *child, const struct result *result)
{
    struct group *group = child->group;
    struct window *window = window_of(group, children_queue_number(group, (size_t)child->index));

    note_end(window, result, scheduler_now(group->scheduler));
    start_what_fits(group, window);
    if (runs_low(group, window) || !child->claim)
        ask_for_more(group, window);
}

int64_t prefetch_count_items(const struct child *child, const struct claim *served)
{
    const struct window *window =
        window_of(child->group, children_queue_number(child->group, (size_t)child->index));
    const struct claim *claim;

    int64_t count = 0;

    TAILQ_FOREACH(claim, &window->claims, link)
        count += claims_share_worker(claim, served);
    return count;
}

static bool is_overtaken(const struct window *window, int64_t priority)
{
    const struct claim *claim;

    TAILQ_FOREACH(claim, &window->claims, link)
        if (claim->priority < priority)
            return true;
    return false;
}

bool prefetch_is_outdated(struct group *group, int64_t top_priority)
{
    prefetch_catch_up(group);
    ARRAY_FOREACH(window, group->prefetch->windows) {
        if ((*window)->count == 0)
            continue;
        if (has_stalled(group, *window) ||
            (top_priority != INT64_MIN && is_overtaken(*window, top_priority)))
            return true;
        next_round_check_at(group->scheduler, (*window)->active_at_ms + PREFETCH_STALL_MS);
    }
    return false;
}

void prefetch_withdraw(struct group *group)
{
    if (window_of(group, QUEUE_SHARED)->offered > 0)
        boards_of(group)->retract(group->prefetch->board);
    prefetch_catch_up(group);
    ARRAY_FOREACH(window, group->prefetch->windows)
        while ((*window)->count > 0)
            report_unused(group, take_first(*window));
}

void prefetch_free(struct group *group)
{
    if (!group->prefetch)
        return;
    if (group->prefetch->board)
        boards_of(group)->close(group->prefetch->board);
    ARRAY_FOREACH(window, group->prefetch->windows)
        free(*window);
    free(group->prefetch->windows.items);
    free(group->prefetch);
}
