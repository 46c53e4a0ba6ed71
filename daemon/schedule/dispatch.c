#include "schedule/dispatch.h"

#include "schedule/child.h"
#include "schedule/inputs.h"
#include "schedule/launch_spec.h"
#include "schedule/report.h"
#include "schedule/shortage.h"

/* A window is refilled when it is down to one part in so many, which lasts for a commit. */
#define REFILL_PARTS 6

static const struct board_port *boards_of(const struct group *group)
{
    return &group->scheduler->ports.runners.boards;
}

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
    return shares_queue(group) ? QUEUE_SHARED : (int32_t)index;
}

static struct queue *lane_of(struct group *group, int32_t number)
{
    return number == QUEUE_SHARED ? &group->queue : &group_child(group, (size_t)number)->queue;
}

static bool is_halted(const struct group *group)
{
    const struct scheduler *scheduler = group->scheduler;

    return scheduler->frozen || group->awaited_input || group_is_closing(group) ||
           (scheduler->starts_resume_at_ms &&
            scheduler_now(scheduler) < scheduler->starts_resume_at_ms);
}

static int64_t free_slots(const struct group *group, int32_t queue)
{
    if (group->occupied >= group->size)
        return 0;
    if (queue == QUEUE_SHARED)
        return group->size - group->occupied;
    return child_is_idle(group_child(group, (size_t)queue));
}

/* Leaves out children whose runners are on their way out, as a claim could only wait for those. */
static int64_t usable_slots(const struct group *group, int32_t queue)
{
    int64_t most = free_slots(group, queue), idle = 0;

    if (queue != QUEUE_SHARED)
        return most;
    for (size_t i = 0; idle < most && i < group_child_count(group); i++)
        idle += child_is_idle(group_child(group, i));
    return idle;
}

static int64_t window_wanted(const struct group *group, const struct queue *queue)
{
    int64_t most = shortage_running_max(group->scheduler) ? 0 : WINDOW_MAX;

    return lane_window_wanted(queue, most / (int64_t)lane_count(group),
                              scheduler_now(group->scheduler));
}

static bool runs_low(const struct group *group, const struct queue *queue)
{
    return REFILL_PARTS * queue->window_slots <= window_wanted(group, queue);
}

static void add_demand(struct group *group, int32_t number, struct round *round)
{
    const struct queue *queue = lane_of(group, number);
    const struct claim *last = TAILQ_LAST(&queue->window, claim_queue);
    int64_t slots = usable_slots(group, number) + window_wanted(group, queue) - queue->window_slots;

    if (slots > 0)
        *ARRAY_ADD(round->demands) = (struct demand){
            .group = group->id,
            .queue = number,
            .slots = slots,
            .previous_uid = last ? last->context.uid : queue->previous_uid,
            .group_running = group->running,
            .group_served = group->served,
            .lane_served = queue->served,
        };
}

void dispatch_add_demands(struct group *group, struct round *round)
{
    group->recalled = false;
    if (group->awaited_input && scheduler_now(group->scheduler) >= group->scheduler->inputs_due_ms)
        group->awaited_input = 0;
    if (is_halted(group))
        return;
    if ((group->hooks || group->settings.on_finish.size) && child_is_idle(group_hook_child(group)))
        *ARRAY_ADD(round->demands) =
            (struct demand){.group = group->id, .queue = QUEUE_HOOKS, .slots = 1};
    if (group_obstacle(group))
        return;
    for (size_t i = 0; i < lane_count(group); i++)
        add_demand(group, lane_number(group, i), round);
}

static struct claim *serve(struct group *group, struct queue *queue)
{
    struct claim *claim = lane_take(queue);

    queue->previous_uid = claim->context.uid;
    queue->served = group->served = ++group->scheduler->starts;
    return claim;
}

void dispatch_catch_up(struct group *group)
{
    struct queue *queue = &group->queue;
    int64_t offered = queue->offered;

    for (struct turn turn; queue->offered > 0 && boards_of(group)->collect(group->board, &turn);) {
        lane_note_end(queue, &turn.result, turn.steady_ms);
        child_move_on(group_child(group, (size_t)turn.child), &turn.result, serve(group, queue));
    }
    if (queue->offered < offered && runs_low(group, queue))
        scheduler_note_free_child(group->scheduler);
}

/* Whether any job of one slot may follow any other on its child, with no need to count. */
static bool may_offer(const struct group *group)
{
    return shares_queue(group) && group->running == group->occupied &&
           group_child_count(group) == (size_t)group->size && !launch_spec_needs_child(group);
}

/* A job that one failure may cancel must wait for the daemon to hear of each end, and a board
 * carries no descriptor. */
static bool offer(struct group *group, const struct claim *claim)
{
    AUTO_LAUNCH_SPEC struct launch_spec spec = {0};

    if (claim->slots > 1 || claim->flags & (JOB_COUNTS_FAILS | JOB_TAKES_INPUT) ||
        !may_offer(group) || (!group->board && !(group->board = boards_of(group)->open())))
        return false;
    launch_spec_write(&spec, group, claim);
    return boards_of(group)->offer(group->board, &spec.launch);
}

static void offer_window(struct group *group)
{
    const struct claim *claim;
    int64_t place = 0;

    TAILQ_FOREACH(claim, &group->queue.window, link) {
        if (place++ < group->queue.offered)
            continue;
        if (!offer(group, claim))
            return;
        group->queue.offered++;
    }
}

/* Has the chooser pick a child for each slot of the claim. NULL if too few are idle. */
static struct child *choose(struct group *group, struct claim *claim)
{
    struct eg_executor *executor = eg_group_next(group->children, NULL);

    if (!executor)
        return NULL;
    struct child *leader = CONTAINER_OF(executor, struct child, executor);
    if (child_find_partners(leader, claim))
        return leader;
    ranges_free(&claim->partners);
    return NULL;
}

static void fill_children(struct group *group, int32_t number)
{
    struct queue *queue = lane_of(group, number);

    for (struct claim *claim;
         (claim = TAILQ_FIRST(&queue->window)) && claim->slots <= free_slots(group, number);) {
        struct child *child =
            number == QUEUE_SHARED ? choose(group, claim) : group_child(group, (size_t)number);

        if (!child)
            break;
        /* A runner may have been quicker, and then the window has a new front. */
        if (queue->offered > 0 && !boards_of(group)->reclaim(group->board)) {
            dispatch_catch_up(group);
            continue;
        }
        lane_note_start(queue, scheduler_now(group->scheduler));
        child_start(child, serve(group, queue));
    }
    offer_window(group);
}

static void withdraw(struct group *group, struct claim *claim)
{
    report_withdrawn(group, claim);
    claim_free(claim);
}

void dispatch_accept(struct group *group, struct claim *claim)
{
    if (!group->recalled && inputs_are_expected(group->scheduler, claim)) {
        group->awaited_input = claim->job;
        group->recalled = true;
    }
    if (group->recalled ||
        (claim->queue == QUEUE_HOOKS && !child_is_idle(group_hook_child(group)))) {
        withdraw(group, claim);
    } else if (claim->queue == QUEUE_HOOKS) {
        child_start(group_hook_child(group), claim);
    } else {
        lane_add(lane_of(group, claim->queue), claim);
        fill_children(group, claim->queue);
    }
}

void dispatch_after_end(struct child *child, const struct result *result)
{
    struct group *group = child->group;

    if (child->index == QUEUE_HOOKS || child->index >= group->size) {
        scheduler_want_round(group->scheduler);
        return;
    }
    int32_t number = lane_number(group, (size_t)child->index);
    struct queue *queue = lane_of(group, number);

    lane_note_end(queue, result, scheduler_now(group->scheduler));
    fill_children(group, number);
    if (runs_low(group, queue) || !child->claim)
        scheduler_note_free_child(group->scheduler);
}

static void withdraw_window(struct group *group, struct queue *queue)
{
    while (!TAILQ_EMPTY(&queue->window))
        withdraw(group, lane_take(queue));
}

void dispatch_withdraw(struct group *group)
{
    group->recalled = true;
    if (group->queue.offered > 0)
        boards_of(group)->retract(group->board);
    dispatch_catch_up(group);
    for (size_t i = 0; i < lane_count(group); i++)
        withdraw_window(group, lane_of(group, lane_number(group, i)));
}

void dispatch_review(struct group *group, int64_t top_priority)
{
    if (group->awaited_input)
        scheduler_check_at(group->scheduler, group->scheduler->inputs_due_ms);
    dispatch_catch_up(group);
    for (size_t i = 0; group->jobs[PHASE_CLAIMED] && i < lane_count(group); i++) {
        struct queue *queue = lane_of(group, lane_number(group, i));

        if (TAILQ_EMPTY(&queue->window))
            continue;
        if ((top_priority != INT64_MIN && lane_is_overtaken(queue, top_priority)) ||
            lane_has_stalled(queue, scheduler_now(group->scheduler)))
            dispatch_withdraw(group);
        else
            scheduler_review_at(group->scheduler, queue->active_at_ms + WINDOW_STALL_MS);
    }
}
