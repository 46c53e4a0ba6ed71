#include "model/round.h"

#include <stdlib.h>

void claim_free(struct claim *claim)
{
    context_free(&claim->context);
    bytes_free(&claim->argv);
    bytes_free(&claim->env);
    ranges_free(&claim->partners);
    free(claim);
}

void round_init(struct round *round)
{
    *round = (struct round){0};
    TAILQ_INIT(&round->requests);
    TAILQ_INIT(&round->claims);
}

void round_clear_answer(struct round *round)
{
    for (struct claim *claim = TAILQ_FIRST(&round->claims), *next; claim; claim = next) {
        next = TAILQ_NEXT(claim, link);
        claim_free(claim);
    }
    TAILQ_INIT(&round->claims);
    ARRAY_FOREACH(change, round->changes) {
        free((char *)change->before.label);
        free((char *)change->after.label);
    }
    round->changes.count = round->tallies.count = round->cancels.count = 0;
    round->deleted_groups.count = 0;
    round->stored = round->starved = round->has_deferred_work = false;
    round->trouble.kind = PROBLEM_NONE;
}

void round_clear(struct round *round)
{
    round_clear_answer(round);
    ARRAY_FOREACH(group, round->groups) {
        bytes_free(&group->name);
        bytes_free(&group->given);
    }
    ARRAY_FOREACH(report, round->reports)
        bytes_free(&report->partners);
    round->groups.count = round->reports.count = round->demands.count = 0;
    round->spent_runners.count = 0;
    round->has_drain = false;
}

void round_free(struct round *round)
{
    round_clear(round);
    free(round->groups.items);
    free(round->reports.items);
    free(round->demands.items);
    free(round->deleted_groups.items);
    free(round->spent_runners.items);
    free(round->changes.items);
    free(round->tallies.items);
    free(round->cancels.items);
}

static bool goes_before(const struct demand *first, const struct demand *second)
{
    if (first->group_running != second->group_running)
        return first->group_running < second->group_running;
    if (first->group_served != second->group_served)
        return first->group_served < second->group_served;
    return first->lane_served < second->lane_served;
}

static struct demand *neediest(struct round *round)
{
    struct demand *best = NULL;

    ARRAY_FOREACH(demand, round->demands)
        if (demand->slots > 0 && (!best || goes_before(demand, best)))
            best = demand;
    return best;
}

void round_share(struct round *round, bool (*take)(struct demand *demand, void *source),
                 void *source)
{
    ARRAY_FOREACH(demand, round->demands) {
        if (round->start_budget != NEVER && demand->queue != QUEUE_HOOKS)
            continue;
        while (demand->slots > 0 && take(demand, source))
            ;
        demand->slots = 0;
    }
    for (struct demand *best; round->start_budget > 0 && (best = neediest(round));) {
        if (!take(best, source)) {
            best->slots = 0;
            continue;
        }
        round->start_budget--;
        ARRAY_FOREACH(demand, round->demands)
            demand->group_running += demand->group == best->group;
    }
}
