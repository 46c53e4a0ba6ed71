#include "tests/model/cycles.h"

#include <string.h>

enum mark {
    UNSEEN,
    ON_PATH,
    CLEARED
};

static bool leads_to_cycle(const struct model_job *jobs, int64_t id, enum mark *marks)
{
    if (!id || is_final(&jobs[id]) || marks[id] != UNSEEN)
        return marks[id] == ON_PATH;
    marks[id] = ON_PATH;
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        for (int64_t parent = jobs[id].after[kind].first; parent <= jobs[id].after[kind].last;
             parent++)
            if (jobs[parent].uid == jobs[id].uid && leads_to_cycle(jobs, parent, marks))
                return true;
    if (leads_to_cycle(jobs, job_before_in_key(jobs, id), marks))
        return true;
    marks[id] = CLEARED;
    return false;
}

int64_t find_cycle(const struct model_job *jobs, int64_t count)
{
    enum mark marks[JOBS + 1] = {0};

    for (int64_t id = 1; id <= count; id++)
        if (leads_to_cycle(jobs, id, marks))
            return id;
    return 0;
}

static bool comes_back(const struct order *order, const struct model_job *jobs, int64_t id)
{
    bool is_asked_for = order_selects(order, id) && jobs[id].state != JOB_SUCCEEDED;
    bool follows = jobs[id].state == JOB_SKIPPED && job_is_broken(model.jobs, id);

    return is_final(&jobs[id]) && !jobs[id].is_pruned && (is_asked_for || follows) &&
           !job_is_broken(jobs, id);
}

static void retry(const struct order *order, struct model_job *jobs)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int64_t id = 1; id <= model.count; id++) {
            if (comes_back(order, jobs, id)) {
                jobs[id].state = JOB_QUEUED;
                has_changed = true;
            }
        }
    }
}

static void edit(const struct order *order, struct model_job *jobs)
{
    for (int64_t id = 1; id <= model.count; id++)
        if (jobs[id].state == JOB_QUEUED && order_selects(order, id))
            order_edit(order, &jobs[id]);
}

/* No stored job waits for one of a new batch, so only its own jobs can form a cycle. */
static bool batch_has_cycle(const struct order *order, struct model_job *jobs)
{
    memcpy(jobs, order->jobs, sizeof(order->jobs));
    for (int64_t id = 1; id <= order->count; id++)
        for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
            if (!jobs[id].after_ordinals[kind])
                jobs[id].after[kind] = (struct range){0};
    return find_cycle(jobs, order->count);
}

bool order_makes_cycle(const struct order *order)
{
    static struct model_job jobs[JOBS + 1];

    if (order->kind == REQUEST_SUBMIT)
        return batch_has_cycle(order, jobs);
    if (order->kind != REQUEST_RETRY && order->kind != REQUEST_EDIT)
        return false;
    memcpy(jobs, model.jobs, sizeof(jobs));
    (order->kind == REQUEST_RETRY ? retry : edit)(order, jobs);
    return find_cycle(jobs, model.count);
}
