#include "schedule/planner.h"

#include <inttypes.h>
#include <stdlib.h>

/* Why a candidate does not start. It does if none of these is set. */
struct hindrance {
    const char *obstacle;
    enum capacity_kind lack; /* or CAPACITY_KINDS */
    int64_t behind;          /* the job that it may not pass */
};

/* A run queue that has a candidate. */
struct contender {
    struct planned_queue *queue;
    struct planned_group *group;
    struct candidate next;
    bool has_next;
    enum capacity_kind lack; /* for which it waits; CAPACITY_KINDS until then */
};

struct planning {
    struct plan *plan;
    const struct candidates *candidates;
    ARRAY(struct contender) contenders;
    int64_t waiting_for[CAPACITY_KINDS]; /* contenders */
};

static const char *obstacle_to(const struct planned_group *group, int32_t queue)
{
    return group->obstacle && queue != QUEUE_HOOKS ? group->obstacle : group->halt;
}

/* The one rule behind both the starts and the reasons. */
static struct hindrance judge(const struct plan *plan, const struct planned_group *group,
                              const struct candidate *candidate)
{
    const char *obstacle = obstacle_to(group, candidate->needs.child);
    bool is_behind =
        candidate->needs.child == QUEUE_SHARED && group->first_waiting != candidate->id;

    return (struct hindrance){obstacle ? obstacle : plan->halt,
                              ledger_lack(&plan->ledger, &candidate->needs),
                              is_behind ? group->first_waiting : 0};
}

/* The first candidate of the next user, after the previous one, who has any. */
static bool find_next(const struct planning *planning, struct contender *contender)
{
    const struct candidates *from = planning->candidates;
    const struct planned_queue *queue = contender->queue;
    int64_t group = contender->group->id, uid = (int64_t)queue->previous_uid + 1;

    return contender->has_next =
               from->first(from->source, group, queue->number, uid, &contender->next) ||
               from->first(from->source, group, queue->number, 0, &contender->next);
}

static void take_next(const struct planning *planning, struct contender *contender)
{
    planning->candidates->take(planning->candidates->source, &contender->next);
    contender->queue->previous_uid = contender->next.uid;
    contender->has_next = false;
}

static bool has_free_child(const struct plan *plan, int64_t group, int32_t queue)
{
    struct needs needs = needs_of_child(group, queue == QUEUE_SHARED ? 0 : queue);

    needs.amounts[CAPACITY_CHILD] = queue != QUEUE_SHARED;
    return ledger_lack(&plan->ledger, &needs) == CAPACITY_KINDS;
}

/* A queue whose children are all busy is not even read, unless it may prefetch. */
static void find_contenders(struct planning *planning)
{
    struct plan *plan = planning->plan;

    ARRAY_FOREACH(queue, plan->queues) {
        struct planned_group *group = &plan->groups.items[queue->group];
        struct contender contender = {queue, group, .lack = CAPACITY_KINDS};

        if (!obstacle_to(group, queue->number) &&
            (queue->prefetch_room > 0 || has_free_child(plan, group->id, queue->number)) &&
            find_next(planning, &contender))
            *ARRAY_ADD(planning->contenders) = contender;
    }
}

/* What groups share goes to the one with fewest jobs running, then to the one served longest ago.
 */
static bool goes_before(const struct contender *one, const struct contender *other)
{
    if (one->group->running != other->group->running)
        return one->group->running < other->group->running;
    if (one->group->served != other->group->served)
        return one->group->served < other->group->served;
    return one->queue->served < other->queue->served;
}

static struct contender *first_contender(const struct planning *planning)
{
    struct contender *first = NULL;

    ARRAY_FOREACH(each, planning->contenders)
        if (each->has_next && each->lack == CAPACITY_KINDS && (!first || goes_before(each, first)))
            first = each;
    return first;
}

/* Nothing passes a job that does not fit, so a wide one cannot starve. */
static void start_or_wait(struct planning *planning, struct contender *contender)
{
    const struct candidate *next = &contender->next;
    struct planned_group *group = contender->group;

    contender->lack = judge(planning->plan, group, next).lack;
    if (contender->lack == CAPACITY_KINDS) {
        ledger_book(&planning->plan->ledger, &next->needs, 1);
        group->running += contender->queue->number != QUEUE_HOOKS;
        take_next(planning, contender);
        find_next(planning, contender);
        return;
    }
    planning->waiting_for[contender->lack]++;
    if (contender->queue->number == QUEUE_SHARED) {
        group->first_waiting = next->id;
        group->slots_awaited = next->needs.amounts[CAPACITY_CHILDREN];
    }
}

/* Whether another queue waits for something that the groups share. `own` is what this one does. */
static bool is_contested(const struct planning *planning, enum capacity_kind own)
{
    for (enum capacity_kind kind = 0; kind < CAPACITY_KINDS; kind++)
        if (capacity_is_shared(kind) && planning->waiting_for[kind] > (kind == own))
            return true;
    return false;
}

/* A prefetched job takes over what an ending one has booked, so it must pass nobody by that. */
static void prefetch(const struct planning *planning, struct contender *contender)
{
    const struct needs *needs = &contender->next.needs;
    struct planned_queue *queue = contender->queue;

    queue->must_withdraw = is_contested(planning, contender->lack);
    for (int64_t room = queue->must_withdraw ? 0 : queue->prefetch_room;
         room > 0 && (contender->has_next || find_next(planning, contender)) &&
         needs->amounts[CAPACITY_CHILDREN] == 1 &&
         !ledger_is_exceeded(&planning->plan->ledger, needs);
         room--)
        take_next(planning, contender);
}

void planner_run(struct plan *plan, const struct candidates *candidates)
{
    struct planning planning = {plan, .candidates = candidates};

    find_contenders(&planning);
    plan->is_held_up = plan->halt && planning.contenders.count > 0;
    if (plan->halt)
        planning.contenders.count = 0;
    for (struct contender *first; (first = first_contender(&planning));)
        start_or_wait(&planning, first);
    ARRAY_FOREACH(queue, plan->queues)
        queue->must_withdraw = is_contested(&planning, CAPACITY_KINDS);
    ARRAY_FOREACH(contender, planning.contenders)
        if (contender->lack != CAPACITY_KINDS)
            prefetch(&planning, contender);
    free(planning.contenders.items);
}

bool planner_explain(const struct plan *plan, const struct planned_group *group,
                     const struct job *job, struct bytes *text)
{
    const struct candidate candidate = {job->id, job->uid, needs_of_job(&plan->ledger, job)};
    const struct hindrance hindrance = judge(plan, group, &candidate);

    if (job->phase != PHASE_READY) {
        const char *own = job->phase == PHASE_CLAIMED ? "about to start" : "";

        bytes_add_text(text, group->obstacle ? group->obstacle : own);
        return false;
    }
    if (hindrance.obstacle) {
        bytes_add_text(text, hindrance.obstacle);
    } else if (hindrance.lack != CAPACITY_KINDS) {
        const struct ledger_row row = ledger_row(&plan->ledger, hindrance.lack, &candidate.needs);

        capacity_describe_lack(hindrance.lack, &candidate.needs, &row, text);
    } else if (hindrance.behind) {
        bytes_format(text, "waiting behind job %" PRId64 ", which needs %" PRId64 " free children",
                     hindrance.behind, group->slots_awaited);
        return false;
    } else {
        bytes_add_text(text, "about to start");
        return false;
    }
    return true;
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
