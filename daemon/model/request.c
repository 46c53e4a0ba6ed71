#include "model/request.h"

#include <stdlib.h>

struct steering amendment_steering(const struct amendment *amendment)
{
    static const enum steering_kind kinds[REQUEST_KIND_COUNT] = {
        [REQUEST_SUSPEND] = STEER_SUSPEND,
        [REQUEST_CONTINUE] = STEER_CONTINUE,
        [REQUEST_SIGNAL] = STEER_SIGNAL,
        [REQUEST_REQUEUE] = STEER_REQUEUE,
    };
    static const char timeout[] = "timeout_ms=";
    const char *option = bytes_text(&amendment->options);

    if (strncmp(option, timeout, strlen(timeout)) == 0 && strings_count(&amendment->options) == 1)
        return (struct steering){STEER_TIME_LIMIT, strtoll(option + strlen(timeout), NULL, 10)};
    return (struct steering){(int32_t)kinds[amendment->request.kind], amendment->signal};
}

uint32_t amendment_phases(const struct amendment *amendment)
{
    static const uint32_t phases[REQUEST_KIND_COUNT] = {
        [REQUEST_CANCEL] = PHASES_UNFINISHED,
        [REQUEST_RETRY] = PHASES_FINAL & ~PHASE_BIT(PHASE_SUCCEEDED),
        [REQUEST_HOLD] = PHASES_WAITING,
        [REQUEST_RELEASE] = PHASE_BIT(PHASE_HELD),
        [REQUEST_EDIT] = PHASES_WAITING,
    };

    return phases[amendment->request.kind] |
           (amendment_steering(amendment).kind ? PHASE_BIT(PHASE_RUNNING) : 0);
}

/* What a person cancelled comes back only if it is asked for by id or by state. */
bool amendment_applies(const struct amendment *amendment, const struct job *job)
{
    const struct selector *selector = &amendment->selector;

    return phase_in(job->phase, amendment_phases(amendment)) &&
           (job->phase != PHASE_CANCELLED || job->flags & JOB_BATCH_STOPPED ||
            selector->ids.list.count > 0 || selector->phases != PHASES_ALL);
}

bool amendment_is_pending(const struct amendment *amendment, const struct job *job)
{
    const struct job_facts facts = job_facts(job);

    return !amendment->walked && !request_is_over(&amendment->request) &&
           job->id > amendment->cursor && job->id <= amendment->last_id &&
           amendment_applies(amendment, job) && selector_matches(&amendment->selector, &facts);
}

bool stuck_search_calls_stuck(const struct stuck_search *search, const struct job *job)
{
    struct needs needs = needs_of_job(&search->ledger, job);

    needs.gpu_parts = search->ledger.gpus_are_unknown ? 0 : needs.gpu_parts;

    return (phase_in(job->phase, PHASES_WAITING) && ledger_lacks(&search->ledger, &needs)) ||
           phase_in(job->phase, search->stuck_phases) ||
           ranges_contain(&search->stuck_jobs, job->id);
}

void stuck_search_free(struct stuck_search *search)
{
    selector_free(&search->selector);
    ranges_free(&search->stuck_jobs);
    ledger_free(&search->ledger);
    cycle_search_free(&search->cycles);
}

void submission_free(struct submission *submission)
{
    ranges_free(&submission->closed_groups);
    context_free(&submission->context);
    bytes_free(&submission->options);
    bytes_free(&submission->entries);
    outline_free(&submission->outline);
    bytes_free(&submission->request_id);
    bytes_free(&submission->unique);
}

void amendment_free(struct amendment *amendment)
{
    selector_free(&amendment->selector);
    bytes_free(&amendment->options);
    ranges_free(&amendment->closed_groups);
    ranges_free(&amendment->unsteerable);
    outline_free(&amendment->outline);
    pins_free(&amendment->pins);
    if (amendment->check)
        amendment->free_check(amendment->check);
}

void pins_free(struct pins *pins)
{
    ranges_free(&pins->ids);
    ARRAY_FOREACH(filter, pins->filters)
        selector_free(filter);
    free(pins->filters.items);
    *pins = (struct pins){0};
}

bool pins_hold(const struct pins *pins, const struct job_facts *job)
{
    ARRAY_FOREACH(filter, pins->filters)
        if (selector_matches(filter, job))
            return true;
    return ranges_contain(&pins->ids, job->id);
}
