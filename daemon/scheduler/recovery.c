#include "scheduler/recovery.h"

#include <inttypes.h>

#include "log/log.h"
#include "scheduler/attempts.h"
#include "scheduler/children.h"
#include "scheduler/drain.h"
#include "scheduler/former_groups.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"
#include "scheduler/report.h"
#include "scheduler/usage.h"

static void restore_group(struct scheduler *scheduler, const struct group_state *record,
                          bool same_boot)
{
    if (record->id > scheduler->last_group_id)
        scheduler->last_group_id = record->id;
    if (record->removed) {
        former_groups_add(&scheduler->former_groups, record->name, record->id);
        return;
    }
    struct group *group = group_new(scheduler, record->id, record->name, &record->settings.given);
    group->state.from_file = record->from_file;
    group->state.paused = record->paused;
    group->state_changed = group->state.size != record->size;
    if (record->drain.life == LIFE_RUNNING)
        return;
    group->state.drain = record->drain;
    if (record->drain.life == LIFE_TERMINATED) {
        children_close(group);
    } else if (!same_boot) {
        group->state.drain.deadline_ms = 0;
        group->state_changed = true;
    }
}

/* Ids come again when an older database is restored. */
static bool is_about(const struct recovered_attempt *recovered, const struct claim *claim)
{
    if (recovered->submitted_at_ms)
        return recovered->submitted_at_ms == claim->submitted_at_ms;
    return recovered->result.started_at_ms >= claim->submitted_at_ms;
}

/* NULL if no runner reports it; `may_have_started` then says whether it could have run anyway. */
static const struct recovered_attempt *
find_recovered(const struct past *past, const struct claim *claim, bool *may_have_started)
{
    *may_have_started = !past->complete || (past->has_no_runners && claim->started_at_ms);
    for (size_t i = 0; i < past->recovered_count; i++) {
        const struct recovered_attempt *recovered = &past->recovered[i];

        if (!ticket_equals(recovered->ticket, claim->ticket))
            continue;
        if (is_about(recovered, claim))
            return recovered;
        *may_have_started |= !recovered->submitted_at_ms; /* the clock may have been set back */
    }
    return NULL;
}

static void adopt(struct group *group, struct claim *claim, struct runner *runner)
{
    size_t needed = children_count(group);

    if (claim->kind == CLAIM_HOOK) {
        attempt_adopt(children_for_hooks(group), claim, runner);
        return;
    }
    ARRAY_FOREACH(range, claim->partners.list)
        needed = (size_t)range->last > needed ? (size_t)range->last : needed;
    children_fit(group,
                 (size_t)claim->ticket.child < needed ? needed : (size_t)claim->ticket.child + 1);
    log_about(LOG_INFO, (struct log_subject){group->state.name, claim->job},
              "adopted on child %" PRId32, claim->ticket.child);
    attempt_adopt(children_at(group, (size_t)claim->ticket.child), claim, runner);
}

static void settle(struct group *group, struct claim *claim, const struct past *past)
{
    bool may_have_started;
    const struct recovered_attempt *recovered = find_recovered(past, claim, &may_have_started);
    int64_t now = group->scheduler->ports.wall_ms();
    bool start_is_stored = claim->started_at_ms != 0;

    if (!recovered && !may_have_started) {
        report_unused(group, claim);
        return;
    }
    if (recovered)
        claim->ticket = recovered->ticket;
    if (!start_is_stored) {
        claim->started_at_ms = recovered ? recovered->result.started_at_ms : now;
        report_started(group, claim);
    }
    if (recovered && recovered->runner) {
        adopt(group, claim, recovered->runner);
        return;
    }
    const struct result unknown = {
        .started_at_ms = claim->started_at_ms,
        .finished_at_ms = now,
        .exit_code = -1,
        .stop = STOP_UNKNOWN,
    };
    report_ended(group, claim, recovered ? &recovered->result : &unknown);
    claim_free(claim);
}

/* A job whose start was not stored has lost the names of its partners, and takes idle children. */
static void replace_partners(struct group *group)
{
    for (size_t i = 0; i < children_count(group); i++) {
        struct child *child = children_at(group, i);

        if (child->claim && child->claim->partners.list.count == 0)
            attempt_replace_partners(child);
    }
}

void recovery_restore(struct scheduler *scheduler, const struct past *past)
{
    struct round *stored = &past->snapshot->round;

    ARRAY_FOREACH(record, stored->groups)
        restore_group(scheduler, record, past->snapshot->same_boot);
    scheduler_take_counts(scheduler, stored);
    usage_restore(scheduler, stored);
    if (stored->has_drain && past->snapshot->same_boot) {
        scheduler->drain_record = stored->drain;
        scheduler->drain_is_durable = true;
        scheduler->drain.deadline_is_final = stored->drain.deadline_ms != NEVER;
        log_message(LOG_NOTICE, "carrying on with the shutdown that was under way");
    }
    scheduler->drain_changed = stored->has_drain;
    for (struct claim *claim; (claim = TAILQ_FIRST(&stored->claims));) {
        TAILQ_REMOVE(&stored->claims, claim, link);
        settle(group_by_id(scheduler, claim->group), claim, past);
    }
    GROUPS_FOREACH(group, scheduler)
        replace_partners(group);
    drain_enforce_deadlines(scheduler);
    next_round_want(scheduler);
}
