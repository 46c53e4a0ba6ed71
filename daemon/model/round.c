#include "model/round.h"

#include <stdlib.h>

#define CHANGES_KEPT 1024

void claim_share_context(struct claim *claim, struct claim *other)
{
    if (!other->context_users) {
        other->context_users = xalloc(sizeof(*other->context_users));
        *other->context_users = 1;
    }
    claim->context = other->context;
    claim->context_users = other->context_users;
    ++*claim->context_users;
}

void claim_free(struct claim *claim)
{
    if (!claim->context_users || --*claim->context_users == 0) {
        context_free(&claim->context);
        free(claim->context_users);
    }
    bytes_free(&claim->argv);
    bytes_free(&claim->env);
    bytes_free(&claim->item);
    bytes_free(&claim->resources);
    bytes_free(&claim->devices);
    ranges_free(&claim->partners);
    free(claim);
}

void round_init(struct round *round)
{
    *round = (struct round){0};
    TAILQ_INIT(&round->requests);
    TAILQ_INIT(&round->claims);
}

static void clear_firings(struct round *round)
{
    ARRAY_FOREACH(permit, round->wanted_permits)
        permit_free(permit);
    ARRAY_FOREACH(event, round->schedule_events)
        schedule_event_free(event);
    round->wanted_permits.count = round->schedule_events.count = 0;
    round->has_excess_jobs = false;
}

void round_clear_answer(struct round *round)
{
    clear_firings(round);
    for (struct claim *claim = TAILQ_FIRST(&round->claims), *next; claim; claim = next) {
        next = TAILQ_NEXT(claim, link);
        claim_free(claim);
    }
    TAILQ_INIT(&round->claims);
    ARRAY_FOREACH(change, round->changes) {
        free((char *)change->before.label);
        free((char *)change->after.label);
        bytes_free(&change->resources);
        bytes_free(&change->devices);
        free((char *)change->before.name);
        free((char *)change->after.name);
    }
    round->changes.count = round->counts.count = round->cancels.count = 0;
    ARRAY_FOREACH(batch, round->batches)
        batch_progress_free(batch);
    round->orders.count = round->deleted_groups.count = round->batches.count = 0;
    round->stored = round->starved = round->has_deferred_work = false;
    round->trouble.kind = PROBLEM_NONE;
}

/* Gives back the room that a burst of changes took, once a round has used little of it. */
static void shrink_changes(struct round *round, size_t used)
{
    if (round->changes.capacity <= CHANGES_KEPT || used > CHANGES_KEPT / 2)
        return;
    free(round->changes.items);
    round->changes.items = NULL;
    round->changes.capacity = 0;
}

void round_clear(struct round *round)
{
    size_t change_count = round->changes.count;

    round_clear_answer(round);
    shrink_changes(round, change_count);
    ARRAY_FOREACH(group, round->groups)
        group_state_free(group);
    ARRAY_FOREACH(report, round->reports) {
        bytes_free(&report->partners);
        bytes_free(&report->result.short_output);
    }
    ARRAY_FOREACH(permit, round->permits)
        permit_free(permit);
    round->groups.count = round->reports.count = round->permits.count = 0;
    round->spent_runners.count = round->usage.count = 0;
    round->has_drain = false;
}

void round_free(struct round *round)
{
    round_clear(round);
    free(round->groups.items);
    free(round->reports.items);
    free(round->usage.items);
    plan_free(&round->plan);
    free(round->deleted_groups.items);
    free(round->spent_runners.items);
    free(round->changes.items);
    free(round->counts.items);
    free(round->batches.items);
    free(round->cancels.items);
    free(round->orders.items);
    free(round->permits.items);
    free(round->wanted_permits.items);
    free(round->schedule_events.items);
}
