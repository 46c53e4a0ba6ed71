#include "scheduler/report.h"

#include <errno.h>

#include "log/log.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"
#include "scheduler/usage.h"

static struct report *add(struct group *group, const struct claim *claim, enum report_kind kind)
{
    struct scheduler *scheduler = group->scheduler;
    struct report *report = ARRAY_ADD(scheduler->next->reports);

    *report = (struct report){
        .kind = kind,
        .claim_kind = claim->kind,
        .ticket = claim->ticket,
        .job = claim->job,
        .group = group->state.id,
        .uid = claim->context.uid,
        .submitted_at_ms = claim->submitted_at_ms,
    };
    next_round_by(scheduler, scheduler_now(scheduler) + REPORT_DELAY_MS);
    return report;
}

void report_started(struct group *group, const struct claim *claim)
{
    if (claim->kind == CLAIM_HOOK)
        return;
    struct report *report = add(group, claim, REPORT_STARTED);
    report->result.started_at_ms = claim->started_at_ms;
    ranges_format(&claim->partners, &report->partners);
    if (claim->partners.list.count > 0)
        next_round_want(group->scheduler);
}

static void log_end(const struct group *group, const struct claim *claim,
                    const struct result *result)
{
    enum job_state state = result_state(result);

    if (state == JOB_SUCCEEDED || state == JOB_CANCELLED || result->stop == STOP_REQUEUE)
        return;
    const struct attempt_record attempt = {.state = state, .result = *result};
    const struct job_view view = {
        .argv = claim->argv,
        .launcher = group->state.settings.launcher,
        .context = claim->context,
    };
    bool is_hook = claim->kind == CLAIM_HOOK;
    AUTO_BYTES struct bytes text = {0};

    if (is_hook)
        hook_describe(&attempt, &claim->context, &text);
    else
        attempt_describe(&attempt, &view, &text);
    log_about(is_hook || attempt.state == JOB_INTERRUPTED ? LOG_WARNING : LOG_INFO,
              (struct log_subject){group->state.name, claim->job}, "%s%s: %s",
              is_hook ? "on_finish " : "", job_state_name(attempt.state), bytes_text(&text));
}

void report_output_loss(struct group *group, struct claim *claim, int error)
{
    AUTO_BYTES struct bytes text = {0};

    if (error <= 0 || error == claim->output_error)
        return;
    if (error == EFBIG)
        group->metrics.capped_outputs++;
    else if (!claim->output_error || claim->output_error == EFBIG)
        group->metrics.lost_outputs++;
    claim->output_error = error;
    attempt_describe_loss(&(struct result){.output_error = error}, &text);
    log_about(error == EFBIG ? LOG_INFO : LOG_WARNING,
              (struct log_subject){group->state.name, claim->job}, "its output is %s",
              bytes_text(&text));
}

static void count_interruption(struct group *group, bool is_job)
{
    group->state.drain.interrupted += is_job;
    group->state.drain.cut_short = true;
    group_note_change(group, NULL);
    if (group->scheduler->drain_record.life != LIFE_RUNNING) {
        group->scheduler->drain_record.interrupted += is_job;
        group->scheduler->drain_record.cut_short = true;
        group->scheduler->drain_changed = true;
    }
}

/* A job that a requested deadline ended is not retried. One ended for a stop by signal may be. */
static bool is_ended_for_good(const struct group *group, const struct result *result)
{
    return result->stop == STOP_DEADLINE &&
           (group->scheduler->drain.deadline_is_final ||
            scheduler_now(group->scheduler) >= group->state.drain.deadline_ms);
}

void report_ended(struct group *group, const struct claim *claim, const struct result *result)
{
    struct report *report = add(group, claim, REPORT_ENDED);
    struct job_limits limits = job_limits_resolve(claim->limits, group_state_limits(&group->state));

    report->result = *result;
    report->result.short_output = bytes_copy(&result->short_output);
    report->output_stamp = output_stamp(claim->flags & JOB_FORMAT_1, claim->submitted_at_ms);
    report->retry_delay_ms = is_ended_for_good(group, result)
                                 ? NO_RETRY
                                 : result_retry_delay(result, &limits, claim->tries);
    if (report->retry_delay_ms != NO_RETRY)
        next_round_want(group->scheduler);
    log_end(group, claim, result);
    usage_charge(group->scheduler, claim, result);
    if (result->stop == STOP_DEADLINE)
        count_interruption(group, claim->kind == CLAIM_JOB);
}

void report_withdrawn(struct group *group, const struct claim *claim)
{
    add(group, claim, REPORT_WITHDRAWN)->result.started_at_ms = claim->started_at_ms;
    next_round_want(group->scheduler);
}

void report_unused(struct group *group, struct claim *claim)
{
    report_withdrawn(group, claim);
    claim_free(claim);
}

void report_count_stored(struct group *group, const struct report *report)
{
    const struct result *result = &report->result;

    if (report->kind == REPORT_STARTED && report->ticket.attempt == 1)
        histogram_add(&group->metrics.wait_time, result->started_at_ms - report->submitted_at_ms);
    if (report->kind != REPORT_ENDED)
        return;
    if (report->claim_kind == CLAIM_JOB)
        histogram_add(&group->metrics.run_time, result->finished_at_ms - result->started_at_ms);
    else if (result_state(result) != JOB_SUCCEEDED)
        group->metrics.hook_failures = (struct hook_failures){
            group->metrics.hook_failures.count + 1, report->job, report->uid};
}
