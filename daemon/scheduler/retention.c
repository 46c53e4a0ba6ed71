#include "scheduler/retention.h"

#include "scheduler/next_round.h"

#define PRUNE_INTERVAL_MS 250

static struct retention rule_of(const struct group *group)
{
    struct retention own = group->state.settings.keep_finished;

    return own.count >= 0 || own.age_ms >= 0 ? own : group->scheduler->settings.keep_finished;
}

static void on_pruned(struct request *request)
{
    AUTO_FREE struct amendment *prune = amendment_of(request);
    struct group *group = request->owner;
    struct scheduler *scheduler = group->scheduler;
    int64_t now = scheduler_now(scheduler), next_end = prune->next_end_ms;

    /* Jobs that stay cost time in every pass. */
    group->retention.not_before_ms = now + PRUNE_INTERVAL_MS + prune->passed_over / 20;
    group->retention.due_at_ms =
        next_end == NEVER ? NEVER
                          : now + next_end + rule_of(group).age_ms - scheduler->ports.wall_ms() + 1;
    group->retention.stale |=
        !request->finished || (rule_of(group).age_ms < 0 && prune->changed > 0);
    group->retention.pruning = NULL;
    amendment_free(prune);
}

/* Sends a request for every finished job, for the caller to narrow. */
static struct amendment *send(struct scheduler *scheduler, struct pruning_state *state,
                              void (*answered)(struct request *), void *owner)
{
    struct amendment *prune = state->pruning = xalloc(sizeof(*prune));

    *prune = (struct amendment){
        .request = {.kind = REQUEST_PRUNE,
                    .uid = EVERY_USER,
                    .answered = answered,
                    .owner = owner,
                    .is_optional = true},
        .selector = selector_of_user(EVERY_USER),
        .keeps = NEVER,
        .most_matches = NEVER,
        .ended_before_ms = NEVER,
        .next_end_ms = NEVER,
    };
    state->stale = false;
    next_round_add(scheduler, &prune->request);
    return prune;
}

static void begin(struct group *group, int64_t keeps, int64_t ended_before_ms)
{
    struct amendment *prune = send(group->scheduler, &group->retention, on_pruned, group);

    prune->keeps = keeps;
    prune->ended_before_ms = ended_before_ms;
    prune->selector.group = group->state.id;
}

void retention_review(struct group *group)
{
    struct scheduler *scheduler = group->scheduler;
    struct retention rule = rule_of(group);
    bool by_age = rule.age_ms >= 0;
    int64_t excess = phases_sum(group->counts.jobs, PHASES_FINAL) - (by_age ? 0 : rule.count);

    if ((!by_age && rule.count < 0) || excess <= 0 || group->retention.pruning ||
        scheduler->drain.closing || scheduler->is_stopping)
        return;
    int64_t at = group->retention.stale ? 0 : by_age ? group->retention.due_at_ms : NEVER;
    at = at > group->retention.not_before_ms ? at : group->retention.not_before_ms;
    if (scheduler_now(scheduler) < at)
        next_round_by(scheduler, at);
    else if (by_age)
        begin(group, NEVER, scheduler->ports.wall_ms() - rule.age_ms);
    else
        begin(group, rule.count, NEVER);
}

static void on_schedules_pruned(struct request *request)
{
    AUTO_FREE struct amendment *prune = amendment_of(request);
    struct scheduler *scheduler = request->owner;
    struct pruning_state *state = &scheduler->schedule_retention;

    state->not_before_ms = scheduler_now(scheduler) + PRUNE_INTERVAL_MS + prune->passed_over / 20;
    state->stale |= !request->finished;
    state->pruning = NULL;
    scheduler->has_spared_scheduled_jobs = prune->passed_over > 0;
    amendment_free(prune);
}

void retention_review_schedules(struct scheduler *scheduler)
{
    struct pruning_state *state = &scheduler->schedule_retention;

    if (!state->stale || state->pruning || scheduler->drain_record.life != LIFE_RUNNING ||
        scheduler->is_stopping)
        return;
    if (scheduler_now(scheduler) < state->not_before_ms)
        next_round_by(scheduler, state->not_before_ms);
    else
        send(scheduler, state, on_schedules_pruned, scheduler)->schedule = 1;
}

void retention_collect_pins(const struct scheduler *scheduler, struct amendment *prune)
{
    struct pins *pins = &prune->pins;
    const struct pin *pin;

    pins_free(pins);
    LIST_FOREACH(pin, &scheduler->pins, link) {
        const struct selector *selector = &pin->selector;
        int64_t id = selector_single_id(selector);

        if (pin->is_soft && !prune->request.is_optional)
            continue;
        if (id)
            ranges_add(&pins->ids, id, id);
        else
            *ARRAY_ADD(pins->filters) = selector_copy(selector);
    }
    ranges_merge(&pins->ids);
}

void retention_pin(struct scheduler *scheduler, struct pin *pin)
{
    LIST_INSERT_HEAD(&scheduler->pins, pin, link);
}

void retention_unpin(struct scheduler *scheduler, struct pin *pin)
{
    LIST_REMOVE(pin, link);
    selector_free(&pin->selector);
    GROUPS_FOREACH(group, scheduler) {
        group->retention.stale = true;
        retention_review(group);
    }
    scheduler->schedule_retention.stale |= scheduler->has_spared_scheduled_jobs;
    retention_review_schedules(scheduler);
}
