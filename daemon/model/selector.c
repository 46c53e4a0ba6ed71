#include "model/selector.h"

struct job_facts job_facts(const struct job *job)
{
    return (struct job_facts){
        .id = job->id,
        .group = job->group,
        .active_at_ms = job->finished_at_ms ? job->finished_at_ms : job->submitted_at_ms,
        .label = job->label.size ? job->label.data : NULL,
        .name = job->name.size ? job->name.data : NULL,
        .uid = job->uid,
        .phase = job->phase,
    };
}

struct selector selector_of_user(uint32_t uid)
{
    return (struct selector){.phases = PHASES_ALL, .uid = uid, .owner_of_last = uid};
}

bool selector_reaches(const struct selector *selector, int64_t first, int64_t last)
{
    const struct range *range = ranges_seek(&selector->ids, first);

    return selector->ids.list.count == 0 || (range && range->first <= last);
}

bool selector_covers_user(const struct selector *selector, uint32_t uid)
{
    return selector->uid == EVERY_USER || selector->uid == uid;
}

static bool text_matches(const struct bytes *wanted, const char *text)
{
    return !wanted->size || (text && strcmp(text, wanted->data) == 0);
}

bool selector_matches(const struct selector *selector, const struct job_facts *job)
{
    return phase_in(job->phase, selector->phases) &&
           (!selector->group || selector->group == job->group) &&
           selector_covers_user(selector, job->uid) && job->active_at_ms >= selector->since_at_ms &&
           (!phase_in(job->phase, selector->late_phases) ||
            job->active_at_ms >= selector->late_from_ms) &&
           text_matches(&selector->label, job->label) && text_matches(&selector->name, job->name) &&
           selector_reaches(selector, job->id, job->id);
}

int64_t selector_single_id(const struct selector *selector)
{
    const struct range *range = selector->ids.list.items;

    return selector->ids.list.count == 1 && range->first == range->last ? range->first : 0;
}

bool selector_is_checked(const struct selector *selector)
{
    return selector->unchecked.list.count == 0 && !selector->unchecked.wants_last;
}

struct selector selector_copy(const struct selector *selector)
{
    struct selector copy = *selector;

    copy.ids = ranges_copy(&selector->ids);
    copy.label = bytes_copy(&selector->label);
    copy.name = bytes_copy(&selector->name);
    copy.unchecked = ranges_copy(&selector->unchecked);
    return copy;
}

void selector_free(struct selector *selector)
{
    ranges_free(&selector->ids);
    ranges_free(&selector->unchecked);
    bytes_free(&selector->label);
    bytes_free(&selector->name);
}
