#include "scheduler/planner.h"

#include <math.h>
#include <stdlib.h>

#include "scheduler/planner_rule.h"
#include "scheduler/planner_workers.h"
#include "scheduler/reservation.h"

/* What a start adds to its user's usage within one round, so that equal users alternate. */
#define EXPECTED_SECONDS 0.1
#define EXPECTED_SECONDS_OF_PREFETCHED_ITEM 0.001

/* The first candidate of a line. */
struct head {
    struct candidate candidate;
    size_t user;   /* an index of the plan's users */
    double lead;   /* see planner_worker_lead */
    int64_t taken; /* from its line in this round */
    bool waits;
};

/* A run queue that has candidates. */
struct contender {
    struct planned_queue *queue;
    struct planned_group *group;
    ARRAY(struct head) heads;
    struct head *next;  /* the first of those that may yet start in this round, or NULL */
    uint32_t waits_for; /* kinds of capacity that the groups share */
    bool is_prefetching;
};

struct planning {
    struct plan *plan;
    const struct candidates *candidates;
    ARRAY(struct contender) contenders;
    struct ledger soon; /* without the jobs that have only just started; empty until needed */
};

static bool is_put_first(const struct head *head)
{
    return head->candidate.shape < SHAPE_PLAIN;
}

/* Root's choice, then the user with the least recent use, then that user's own order. */
static bool head_goes_before(const struct plan *plan, const struct head *one,
                             const struct head *other)
{
    const struct candidate *own = &one->candidate, *rival = &other->candidate;
    double used = plan->users.items[one->user].seconds - (rival->worker ? one->lead : 0);
    double rival_used = plan->users.items[other->user].seconds - (own->worker ? other->lead : 0);

    if (is_put_first(one) != is_put_first(other))
        return is_put_first(one);
    /* Users who both have a worker take turns, or a window would leave one of those idle. */
    if (own->uid != rival->uid && fabs(used - rival_used) < fmin(one->lead, other->lead) &&
        one->taken != other->taken)
        return one->taken < other->taken;
    if (own->uid != rival->uid)
        return used != rival_used ? used < rival_used : own->uid < rival->uid;
    return own->priority != rival->priority ? own->priority > rival->priority : own->id < rival->id;
}

static struct head *find_next(const struct plan *plan, struct contender *contender)
{
    contender->next = NULL;
    ARRAY_FOREACH(head, contender->heads) {
        head->lead = planner_worker_lead(plan, &head->candidate,
                                         contender->is_prefetching ? WORKER_BUSY : WORKER_IDLE);
        if (!head->waits && (!contender->next || head_goes_before(plan, head, contender->next)))
            contender->next = head;
    }
    return contender->next;
}

static bool read_first(const struct planning *planning, const struct contender *contender,
                       int64_t line, struct candidate *candidate)
{
    const struct candidates *from = planning->candidates;

    return from->first(from->source, contender->group->id, contender->queue->number, line,
                       candidate);
}

/* Gives the line after it, or 0 if there is no further head. */
static int64_t add_head(const struct planning *planning, struct contender *contender, int64_t line)
{
    struct plan *plan = planning->plan;
    struct head head = {0};

    if (!read_first(planning, contender, line, &head.candidate))
        return 0;
    const struct user_usage *user = plan_user(plan, head.candidate.uid);

    head.user = (size_t)(user - plan->users.items);
    *ARRAY_ADD(contender->heads) = head;
    return LINE_OF(head.candidate.uid, head.candidate.shape) + 1;
}

/* Hooks count for no usage, so their users take turns. */
static void read_heads(const struct planning *planning, struct contender *contender)
{
    int64_t next_user = (int64_t)contender->queue->previous_uid + 1;

    if (contender->queue->number != QUEUE_HOOKS)
        for (int64_t line = 0; (line = add_head(planning, contender, line));)
            ;
    else if (!add_head(planning, contender, LINE_OF(next_user, SHAPE_LOWEST)))
        add_head(planning, contender, 0);
}

/* Takes the contender's next, with its GPUs placed, and reads the one behind it. */
static void take_next(const struct planning *planning, struct contender *contender,
                      const struct needs *placed)
{
    struct plan *plan = planning->plan;
    struct head *head = contender->next;
    struct candidate *candidate = &head->candidate;
    int64_t line = LINE_OF(candidate->uid, candidate->shape);

    candidate->needs = *placed;
    head->taken++;
    plan->users.items[head->user].seconds +=
        ledger_share(&plan->ledger, &candidate->needs) *
        (candidate->worker && contender->is_prefetching ? EXPECTED_SECONDS_OF_PREFETCHED_ITEM
                                                        : EXPECTED_SECONDS);
    planning->candidates->take(planning->candidates->source, candidate);
    if (!read_first(planning, contender, line, candidate) ||
        LINE_OF(candidate->uid, candidate->shape) != line)
        *head = contender->heads.items[--contender->heads.count];
}

static bool waits_for_its_child(const struct plan *plan, const struct planned_queue *queue)
{
    struct needs needs = needs_of_child(plan->groups.items[queue->group].id, queue->number);

    return queue->number != QUEUE_SHARED && ledger_lacks(&plan->ledger, &needs) &&
           !planner_has_idle_worker(plan, needs.group, queue->number);
}

/* The queue of a busy child is not even read, unless it may prefetch. */
static void find_contenders(struct planning *planning)
{
    struct plan *plan = planning->plan;

    ARRAY_FOREACH(queue, plan->queues) {
        struct contender contender = {queue, .group = &plan->groups.items[queue->group]};

        if (!planner_obstacle(contender.group, queue->number) &&
            (queue->prefetch_room > 0 || !waits_for_its_child(plan, queue)))
            read_heads(planning, &contender);
        if (find_next(plan, &contender))
            *ARRAY_ADD(planning->contenders) = contender;
    }
}

/* A cap goes to the group with fewest jobs running, then to the one served longest ago. */
static bool group_goes_before(const struct contender *one, const struct contender *other)
{
    if (is_put_first(one->next) != is_put_first(other->next))
        return is_put_first(one->next);
    if (one->group->running != other->group->running)
        return one->group->running < other->group->running;
    if (one->group->served != other->group->served)
        return one->group->served < other->group->served;
    return one->queue->served < other->queue->served;
}

/* Jobs that book resources stand in one order, whatever their groups. */
static struct contender *first_contender(const struct planning *planning)
{
    struct contender *plain = NULL, *booking = NULL;

    ARRAY_FOREACH(each, planning->contenders) {
        if (!each->next)
            continue;
        if (!needs_book_resources(&each->next->candidate.needs))
            plain = !plain || group_goes_before(each, plain) ? each : plain;
        else if (!booking || head_goes_before(planning->plan, each->next, booking->next))
            booking = each;
    }
    return !plain || (booking && group_goes_before(booking, plain)) ? booking : plain;
}

/* Prefetched jobs hold no reservation, so they go back to their queue before another competes. */
static bool recalls_prefetched(struct plan *plan, const struct needs *needs)
{
    uint32_t kinds = needs_book_resources(needs) ? needs_kinds(needs) & CAPACITY_RESOURCES : 0;
    bool recalls = false;

    ARRAY_FOREACH(queue, plan->queues) {
        queue->must_withdraw |= (queue->prefetched_kinds & kinds) != 0;
        recalls |= (queue->prefetched_kinds & kinds) != 0;
    }
    return recalls;
}

/* One that could not start on an idle machine either holds nothing up. */
static void note_wait(struct plan *plan, struct contender *contender, struct hindrance hindrance)
{
    const struct candidate *next = &contender->next->candidate;
    uint32_t lacks = hindrance.lacks;

    contender->next->waits = true;
    *ARRAY_ADD(plan->waiting_heads) = (struct waiting_head){
        next->id, contender->group->id, LINE_OF(next->uid, next->shape), contender->queue->number};
    if (next->needs.child == QUEUE_SHARED && !contender->group->first_waiting)
        contender->group->first_waiting = next->id;
    if (lacks & CAPACITY_BIT(CAPACITY_STARTS) ||
        (!planner_is_plain(&next->needs) && !ledger_could_fit(&plan->ledger, &next->needs, false)))
        return;
    const struct needs missing = planner_missing(next, hindrance.worker);

    planner_end_workers(plan, &missing, hindrance.worker);
    contender->waits_for |= needs_kinds(&next->needs) & CAPACITY_RESOURCES;
    contender->waits_for |= lacks & CHILD_KINDS ? 0 : lacks & CAPACITY_SHARED;
    if (lacks && !planner_is_plain(&next->needs))
        reservation_add(plan, next->id, &next->needs);
}

static void note_candidate(struct plan *plan, struct planned_group *group,
                           const struct needs *needs)
{
    bool could_fit = planner_is_plain(needs) || ledger_could_fit(&plan->ledger, needs, true);

    plan->wants_gpus |= needs->gpu_parts > 0;
    group->has_fit |= could_fit && needs->child != QUEUE_HOOKS;
    group->has_unfit |= !could_fit;
}

static void start_or_wait(struct planning *planning, struct contender *contender)
{
    struct plan *plan = planning->plan;
    const struct candidate *next = &contender->next->candidate;
    struct needs placed;
    const struct hindrance hindrance = planner_judge(plan, contender->group, next, &placed);

    note_candidate(plan, contender->group, &next->needs);
    /* Its claim would wait behind the prefetched ones, and so be one too many of them. */
    if (hindrance.worker && contender->queue->prefetched > 0) {
        contender->next = NULL;
        return;
    }
    if (recalls_prefetched(plan, &next->needs) || hindrance.lacks || hindrance.behind) {
        note_wait(plan, contender, hindrance);
        /* What a plain job lacks, all behind it lack too. */
        if (hindrance.lacks && planner_is_plain(&next->needs))
            contender->next = NULL;
        else
            find_next(plan, contender);
        return;
    }
    if (hindrance.worker)
        planner_take_worker(plan, hindrance.worker);
    reservation_book_start(plan, &placed, planner_latest_end(plan, contender->group, next));
    contender->group->running += contender->queue->number != QUEUE_HOOKS;
    if (plan->gpu_delay && placed.gpu_parts && !hindrance.worker) {
        *ARRAY_ADD(plan->delayed) = next->id;
        contender->next->waits = true;
    } else {
        take_next(planning, contender, &placed);
    }
    find_next(plan, contender);
}

/* The kinds that the groups share and for which a queue other than this one waits. */
static uint32_t contested_kinds(const struct planning *planning, const struct planned_queue *queue)
{
    uint32_t kinds = 0;

    ARRAY_FOREACH(other, planning->contenders)
        kinds |= other->queue != queue ? other->waits_for : 0;
    ARRAY_FOREACH(other, planning->plan->queues)
        kinds |= other != queue ? other->prefetched_kinds & CAPACITY_RESOURCES : 0;
    return kinds;
}

/* Whether it only waits for jobs that may well be as quick as those before them. */
static bool fits_soon(struct planning *planning, const struct needs *needs)
{
    const struct plan *plan = planning->plan;

    if (planning->soon.rows.count == 0) {
        ledger_copy(&planning->soon, &plan->ledger);
        ARRAY_FOREACH(booking, plan->bookings)
            if (plan->now_ms - booking->started_at_ms < PREFETCH_STALL_MS)
                ledger_book(&planning->soon, &booking->needs, -1);
    }
    return !ledger_lacks(&planning->soon, needs);
}

/* A prefetched job takes over what an ending one has booked, so it must pass nobody by that. */
static bool may_prefetch(struct planning *planning, const struct needs *needs, uint32_t contested)
{
    ARRAY_FOREACH(reservation, planning->plan->reservations)
        if (reservation->needs.group == needs->group && !needs_book_resources(needs))
            return false;
    if (needs->amounts[CAPACITY_CHILDREN] != 1 || needs_kinds(needs) & contested)
        return false;
    return needs_book_resources(needs) ? fits_soon(planning, needs)
                                       : !ledger_is_exceeded(&planning->plan->ledger, needs);
}

/* Of those whose items are quick, the one with fewest ahead of it; or NULL. */
static struct planned_worker *choose_busy_worker(struct planning *planning,
                                                 const struct candidate *candidate)
{
    struct planned_worker *best = NULL;

    ARRAY_FOREACH(worker, planning->plan->workers) {
        if (!planner_worker_suits(worker, candidate, WORKER_BUSY) ||
            (best && best->prefetched <= worker->prefetched))
            continue;
        const struct needs placed = planner_place_on_worker(candidate, worker);

        best = fits_soon(planning, &placed) ? worker : best;
    }
    return best;
}

/* A claim names its GPUs, so only an item for a worker that has some can be prefetched, and only
 * while no further worker could be started or given it. */
static bool place_ahead(struct planning *planning, const struct contender *contender,
                        struct needs *placed)
{
    struct plan *plan = planning->plan;
    const struct candidate *next = &contender->next->candidate;

    *placed = next->needs;
    if (!next->needs.gpu_parts)
        return true;
    plan->wants_gpus = true;
    if (plan->delayed.count > 0 || !planner_judge(plan, contender->group, next, placed).lacks)
        return false;
    struct planned_worker *worker = choose_busy_worker(planning, next);

    if (!worker)
        return false;
    worker->prefetched++;
    *placed = planner_place_on_worker(next, worker);
    return true;
}

static void prefetch(struct planning *planning, struct contender *contender)
{
    struct planned_queue *queue = contender->queue;
    uint32_t contested = contested_kinds(planning, queue);
    struct needs placed;

    ARRAY_FOREACH(head, contender->heads)
        head->waits = false;
    contender->is_prefetching = true;
    for (int64_t room = queue->prefetch_room;
         room > 0 && find_next(planning->plan, contender) &&
         place_ahead(planning, contender, &placed) && may_prefetch(planning, &placed, contested) &&
         planner_may_follow(planning->plan, contender->group, &contender->next->candidate);
         room--) {
        queue->prefetched_kinds |= needs_kinds(&placed);
        take_next(planning, contender, &placed);
    }
}

/* Jobs behind prefetched ones that book resources cannot start before those. */
static void plan_starts(struct planning *planning)
{
    ARRAY_FOREACH(contender, planning->contenders) {
        if (contender->queue->prefetched_kinds & CAPACITY_RESOURCES) {
            contender->next = NULL;
            contender->group->has_fit = true;
        }
    }
    for (struct contender *first; (first = first_contender(planning));)
        start_or_wait(planning, first);
}

/* Nothing is prefetched while a window is on its way back, or two queues could swap for ever. */
static void plan_prefetching(struct planning *planning)
{
    bool any_withdraws = false;

    ARRAY_FOREACH(queue, planning->plan->queues) {
        if (queue->prefetched_kinds && queue->prefetched_kinds & contested_kinds(planning, queue))
            queue->must_withdraw = true;
        any_withdraws |= queue->must_withdraw;
    }
    ARRAY_FOREACH(contender, planning->contenders)
        if (!any_withdraws && contender->queue->prefetch_room > 0)
            prefetch(planning, contender);
}

void planner_run(struct plan *plan, const struct candidates *candidates)
{
    struct planning planning = {plan, .candidates = candidates};

    find_contenders(&planning);
    plan->is_held_up = plan->halt && planning.contenders.count > 0;
    if (!plan->halt) {
        plan_starts(&planning);
        plan_prefetching(&planning);
    }
    ARRAY_FOREACH(contender, planning.contenders)
        free(contender->heads.items);
    free(planning.contenders.items);
    ledger_free(&planning.soon);
}

int32_t planner_choose_queue(const struct planned_group *group, const struct job *job)
{
    const struct eg_hint hint = {.key = job->key.data,
                                 .key_size = group->chooses_by_key ? job->key.size : 0};

    if (!group->chooser)
        return QUEUE_SHARED;
    if (hint.key_size == 0 && job->queue >= 0 && job->queue < group->size)
        return job->queue;
    return (int32_t)eg_chooser_choose(group->chooser, NULL, (size_t)group->size, &hint);
}
