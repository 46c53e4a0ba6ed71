#include "scheduler/usage.h"

#include <math.h>
#include <sys/param.h>

/* A crash may forget less than this much, and quick jobs then cost no write each. */
#define WORTH_SAVING_SECONDS 1.0

static double kept_after(const struct scheduler *scheduler, int64_t ms)
{
    return exp2(-(double)MAX(ms, 0) / (double)MAX(scheduler->settings.usage_half_life_ms, 1));
}

/* What is left, at its end, of holding the whole machine for so long. */
static double seconds_of(const struct scheduler *scheduler, int64_t ms)
{
    double mean_life_ms = (double)MAX(scheduler->settings.usage_half_life_ms, 1) / M_LN2;

    return -expm1(-(double)MAX(ms, 1) / mean_life_ms) * mean_life_ms / 1000;
}

static struct usage_record *record_of(struct scheduler *scheduler, uint32_t uid)
{
    ARRAY_FOREACH(record, scheduler->usage)
        if (record->uid == uid)
            return record;
    struct usage_record *record = ARRAY_ADD(scheduler->usage);

    *record = (struct usage_record){.uid = uid};
    return record;
}

void usage_charge(struct scheduler *scheduler, const struct claim *claim,
                  const struct result *result)
{
    if (claim->kind != CLAIM_JOB || result->stop == STOP_UNKNOWN || !result->started_at_ms)
        return;
    struct usage_record *record = record_of(scheduler, claim->context.uid);
    int64_t now_ms = scheduler->ports.wall_ms();
    double seconds = ledger_share(&scheduler->ledger, &claim->needs) *
                     seconds_of(scheduler, result->finished_at_ms - result->started_at_ms) *
                     kept_after(scheduler, now_ms - result->finished_at_ms);

    record->seconds = record->seconds * kept_after(scheduler, now_ms - record->at_ms) + seconds;
    record->at_ms = now_ms;
    record->unsaved_seconds += seconds;
}

void usage_of_users(const struct scheduler *scheduler, struct plan *plan)
{
    const struct child *child;

    ARRAY_FOREACH(record, scheduler->usage)
        *ARRAY_ADD(plan->users) = (struct user_usage){
            record->uid,
            .seconds = record->seconds * kept_after(scheduler, plan->now_ms - record->at_ms)};
    LIST_FOREACH(child, &scheduler->children, link) {
        if (!child_leads(child) || child->claim->kind != CLAIM_JOB)
            continue;
        struct user_usage *user = plan_user(plan, child->claim->context.uid);
        double share = ledger_share(&scheduler->ledger, &child->claim->needs);

        user->share += share;
        user->seconds += share * seconds_of(scheduler, plan->now_ms - child->claim->started_at_ms);
    }
}

void usage_restore(struct scheduler *scheduler, const struct round *stored)
{
    ARRAY_FOREACH(record, stored->usage)
        *ARRAY_ADD(scheduler->usage) = *record;
}

void usage_save(const struct scheduler *scheduler, struct round *round)
{
    ARRAY_FOREACH(record, scheduler->usage)
        if (record->unsaved_seconds > (round->is_last ? 0 : WORTH_SAVING_SECONDS))
            *ARRAY_ADD(round->usage) = *record;
}

void usage_note_saved(struct scheduler *scheduler, const struct round *round)
{
    ARRAY_FOREACH(saved, round->usage)
        record_of(scheduler, saved->uid)->unsaved_seconds -= saved->unsaved_seconds;
}
