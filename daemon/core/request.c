#include "core/request.h"

#include <stdlib.h>

void submission_free(struct submission *submission)
{
    context_free(&submission->context);
    bytes_free(&submission->options);
    bytes_free(&submission->entries);
    plan_free(&submission->plan);
    bytes_free(&submission->request_id);
    bytes_free(&submission->unique);
}

void amendment_free(struct amendment *amendment)
{
    selector_free(&amendment->selector);
    bytes_free(&amendment->options);
    ranges_free(&amendment->closed_groups);
    pins_free(&amendment->pins);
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
