#include "core/dispatch.h"

#include "core/child.h"
#include "core/report.h"

#define STREAK_MIN 4

/* A runner can end one window, and most of the next, before their results are stored. */
_Static_assert(2 * WINDOW_MAX <= RUNNER_MEMORY, "a runner must remember every unstored attempt");

static bool shares_queue(const struct group *group)
{
    return group->settings.chooser == CHOOSER_NEXT_IDLE;
}

static size_t lane_count(const struct group *group)
{
    size_t children = group_child_count(group);

    return shares_queue(group)              ? 1
           : children < (size_t)group->size ? children
                                            : (size_t)group->size;
}

static int32_t lane_number(const struct group *group, size_t index)
{
    return shares_queue(group) ? LANE_SHARED : (int32_t)index;
}

static struct lane *lane_of(struct group *group, int32_t number)
{
    return number == LANE_SHARED ? &group->lane : &group_child(group, (size_t)number)->lane;
}

static bool is_halted(const struct group *group)
{
    const struct scheduler *scheduler = group->scheduler;

    return scheduler->frozen || group_is_closing(group) ||
           (scheduler->starts_resume_at_ms &&
            scheduler_now(scheduler) < scheduler->starts_resume_at_ms);
}

static int64_t free_slots(const struct group *group, int32_t lane)
{
    if (group->occupied >= group->size)
        return 0;
    if (lane == LANE_SHARED)
        return group->size - group->occupied;
    return child_is_idle(group_child(group, (size_t)lane));
}

static bool has_stalled(const struct group *group, const struct lane *lane)
{
    return scheduler_now(group->scheduler) - lane->active_at_ms >= WINDOW_STALL_MS;
}

static int64_t window_wanted(const struct group *group, const struct lane *lane)
{
    int64_t most = WINDOW_MAX / (int64_t)lane_count(group);

    if (lane->streak < STREAK_MIN || group->scheduler->settings.max_running ||
        has_stalled(group, lane))
        return 0;
    return lane->streak < most ? lane->streak : most;
}

static void add_demand(struct group *group, int32_t number, struct round *round)
{
    const struct lane *lane = lane_of(group, number);
    const struct claim *last = TAILQ_LAST(&lane->window, claim_queue);
    int64_t slots = free_slots(group, number) + window_wanted(group, lane) - lane->window_slots;

    if (slots > 0)
        *ARRAY_ADD(round->demands) = (struct demand){
            .group = group->id,
            .lane = number,
            .slots = slots,
            .previous_uid = last ? last->context.uid : lane->previous_uid,
            .group_running = group->running,
            .group_served = group->served,
            .lane_served = lane->served,
        };
}

void dispatch_add_demands(struct group *group, struct round *round)
{
    group->recalled = false;
    if (is_halted(group))
        return;
    if ((group->hooks || group->settings.on_finish.size) && child_is_idle(group_herald(group)))
        *ARRAY_ADD(round->demands) =
            (struct demand){.group = group->id, .lane = LANE_HOOKS, .slots = 1};
    if (group_obstacle(group))
        return;
    for (size_t i = 0; i < lane_count(group); i++)
        add_demand(group, lane_number(group, i), round);
}

/* Has the chooser pick a child for each slot of the claim. NULL if too few are idle. */
static struct child *choose(struct group *group, struct claim *claim)
{
    struct eg_executor *leader = eg_group_next(group->children, NULL);
    int32_t found = 1;

    for (size_t i = 0; leader && found < claim->slots && i < group_child_count(group); i++) {
        struct child *child = group_child(group, i);

        if (&child->executor != leader && child_is_idle(child)) {
            ranges_add(&claim->partners, child->index + 1, child->index + 1);
            found++;
        }
    }
    if (leader && found == claim->slots)
        return CONTAINER_OF(leader, struct child, executor);
    ranges_free(&claim->partners);
    return NULL;
}

static struct claim *take_first(struct lane *lane)
{
    struct claim *claim = TAILQ_FIRST(&lane->window);

    TAILQ_REMOVE(&lane->window, claim, link);
    lane->window_slots -= claim->slots;
    return claim;
}

static void fill_children(struct group *group, int32_t number)
{
    struct lane *lane = lane_of(group, number);

    for (struct claim *claim; (claim = TAILQ_FIRST(&lane->window));) {
        if (claim->slots > free_slots(group, number))
            return;
        struct child *child =
            number == LANE_SHARED ? choose(group, claim) : group_child(group, (size_t)number);
        if (!child)
            return;
        lane->active_at_ms = scheduler_now(group->scheduler);
        lane->previous_uid = claim->context.uid;
        lane->served = group->served = ++group->scheduler->starts;
        child_start(child, take_first(lane));
    }
}

static void withdraw(struct group *group, struct claim *claim)
{
    report_withdrawn(group, claim);
    claim_free(claim);
}

void dispatch_accept(struct group *group, struct claim *claim)
{
    if (group->recalled || (claim->lane == LANE_HOOKS && !child_is_idle(group_herald(group)))) {
        withdraw(group, claim);
    } else if (claim->lane == LANE_HOOKS) {
        child_start(group_herald(group), claim);
    } else {
        struct lane *lane = lane_of(group, claim->lane);

        TAILQ_INSERT_TAIL(&lane->window, claim, link);
        lane->window_slots += claim->slots;
        fill_children(group, claim->lane);
    }
}

void dispatch_after_end(struct child *child, int64_t ran_ms)
{
    struct group *group = child->group;

    if (child->index == LANE_HOOKS || child->index >= group->size) {
        scheduler_want_round(group->scheduler);
        return;
    }
    int32_t number = lane_number(group, (size_t)child->index);
    struct lane *lane = lane_of(group, number);

    lane->streak = ran_ms >= WINDOW_STALL_MS && has_stalled(group, lane) ? 0 : lane->streak + 1;
    lane->active_at_ms = scheduler_now(group->scheduler);
    fill_children(group, number);
    if (6 * lane->window_slots <= window_wanted(group, lane) || !child->claim)
        scheduler_note_free_child(group->scheduler);
}

static void withdraw_window(struct group *group, struct lane *lane)
{
    while (!TAILQ_EMPTY(&lane->window))
        withdraw(group, take_first(lane));
}

void dispatch_recall(struct group *group)
{
    group->recalled = true;
    for (size_t i = 0; i < lane_count(group); i++)
        withdraw_window(group, lane_of(group, lane_number(group, i)));
}

static bool is_overtaken(const struct lane *lane, int64_t priority)
{
    const struct claim *claim;

    TAILQ_FOREACH(claim, &lane->window, link)
        if (claim->priority < priority)
            return true;
    return false;
}

void dispatch_review(struct group *group, int64_t top_priority)
{
    for (size_t i = 0; group->jobs[PHASE_CLAIMED] && i < lane_count(group); i++) {
        struct lane *lane = lane_of(group, lane_number(group, i));

        if (TAILQ_EMPTY(&lane->window))
            continue;
        if ((top_priority != INT64_MIN && is_overtaken(lane, top_priority)) ||
            has_stalled(group, lane))
            dispatch_recall(group);
        else
            scheduler_review_at(group->scheduler, lane->active_at_ms + WINDOW_STALL_MS);
    }
}
