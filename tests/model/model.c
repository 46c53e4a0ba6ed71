#include "tests/model/model.h"

struct model model;
struct coverage coverage;
const char *const group_names[GROUPS] = {"default", "second", "third"};

static const struct runner *runner_of(int64_t id)
{
    ARRAY_FOREACH(runner, simulation.runners)
        if ((*runner)->is_busy && (*runner)->ticket.attempt && (*runner)->ticket.id == id)
            return *runner;
    return NULL;
}

bool job_is_running(int64_t id)
{
    return runner_of(id) != NULL;
}

bool job_is_suspended(int64_t id)
{
    const struct runner *runner = runner_of(id);

    return runner && runner->is_suspended;
}

bool job_depends_on(const struct model_job *job, enum dependency_kind kind, int64_t parent)
{
    return parent >= job->after[kind].first && parent <= job->after[kind].last &&
           model.jobs[parent].uid == job->uid;
}

bool job_is_broken(const struct model_job *jobs, int64_t id)
{
    struct range parents = jobs[id].after[AFTER_SUCCESS];

    for (int64_t parent = parents.first; parent && parent <= parents.last; parent++)
        if (jobs[parent].uid == jobs[id].uid && is_final(&jobs[parent]) &&
            jobs[parent].state != JOB_SUCCEEDED)
            return true;
    return false;
}

static bool share_key(const struct model_job *one, const struct model_job *other)
{
    return one->key && one->key == other->key && one->uid == other->uid &&
           one->group == other->group;
}

int64_t job_before_in_key(const struct model_job *jobs, int64_t id)
{
    for (int64_t other = id - 1; jobs[id].key && other > 0; other--)
        if (share_key(&jobs[id], &jobs[other]) && !is_final(&jobs[other]))
            return other;
    return 0;
}

int job_slots(const struct model_job *job)
{
    const struct model_group *group = &model.groups.of[job->group];
    int most = group->has_child_queues ? 1 : group->size;

    return job->slots < most ? job->slots : most;
}

static const char *reason_in_others(int64_t id, bool retry_is_under_way)
{
    const struct model_job *job = &model.jobs[id];

    for (int64_t other = 1; other <= model.count; other++) {
        const struct model_job *parent = &model.jobs[other];
        bool has_ended = retry_is_under_way ? parent->has_ended : is_final(parent);

        if (other != id && share_key(job, parent) &&
            (job_is_running(other) || (other < id && !is_final(parent) && !retry_is_under_way)))
            return "another job has its key";
        if (job_depends_on(job, AFTER_SUCCESS, other) && !parent->has_succeeded)
            return "a dependency has not succeeded";
        if (job_depends_on(job, AFTER_ANY, other) && !has_ended)
            return "a dependency has not ended";
    }
    return NULL;
}

const char *job_reason_to_wait(int64_t id, bool retry_is_under_way)
{
    const struct model_job *job = &model.jobs[id], *batch = &model.jobs[job->batch];

    ORDERS_FOREACH(order)
        if (order->bars[id])
            return "a cancel or hold has selected it";
    if (job->is_held || job->is_cancelled)
        return "it is held or cancelled";
    if (job->has_succeeded || is_final(job))
        return "it has ended";
    if (batch->max_fails && batch->fails >= batch->max_fails)
        return "its batch has reached max_fails";
    if (simulation.wall_ms < job->not_before_ms)
        return "its time has not come";
    if (!group_starts_jobs(job->group))
        return "its group is paused or shut down";
    return reason_in_others(id, retry_is_under_way);
}

static bool will_end(int64_t id, int64_t now_ms, bool *is_stuck, bool *is_seen)
{
    const struct model_job *job = &model.jobs[id];

    if (!id || job->state != JOB_QUEUED || is_seen[id])
        return !is_stuck[id] && !job_is_suspended(id);
    is_seen[id] = true;
    is_stuck[id] = job->is_held || job->not_before_ms > now_ms || !group_starts_jobs(job->group) ||
                   !will_end(job_before_in_key(model.jobs, id), now_ms, is_stuck, is_seen);
    for (int64_t parent = 1; !is_stuck[id] && parent <= model.count; parent++)
        if (job_depends_on(job, AFTER_SUCCESS, parent) || job_depends_on(job, AFTER_ANY, parent))
            is_stuck[id] = !will_end(parent, now_ms, is_stuck, is_seen);
    return !is_stuck[id];
}

bool job_will_end(int64_t id, int64_t now_ms)
{
    return will_end(id, now_ms, (bool[JOBS + 1]){0}, (bool[JOBS + 1]){0});
}

bool group_is_past_deadline(int group)
{
    return simulation.steady_ms >= model.groups.of[group].deadline_ms;
}

bool group_starts_jobs(int group)
{
    return !model.groups.of[group].is_paused && !model.groups.of[group].keeps_queued &&
           !group_is_past_deadline(group) && !model.has_drained[group];
}

/* A job's slots are counted as it took them. */
int cores_booked(void)
{
    int cores = 0;

    ARRAY_FOREACH(runner, simulation.runners)
        if (((*runner)->is_busy || (*runner)->worker) && (*runner)->ticket.attempt)
            cores += model.jobs[(*runner)->ticket.id].cores;
    return cores;
}

int64_t group_running(int group, int64_t *slots)
{
    int64_t running = 0;

    *slots = 0;
    ARRAY_FOREACH(runner, simulation.runners) {
        struct ticket ticket = (*runner)->ticket;

        if (!(*runner)->is_busy || !ticket.attempt ||
            (group != ANY_GROUP && model.jobs[ticket.id].group != group))
            continue;
        running++;
        *slots += client_slots_taken(group_names[model.jobs[ticket.id].group], ticket.id);
    }
    return running;
}

bool order_selects(const struct order *order, int64_t id)
{
    const struct model_job *job = &model.jobs[id];

    return !job->is_pruned && (!order->uid || order->uid == job->uid) &&
           (!order->ids.first || (id >= order->ids.first && id <= order->ids.last)) &&
           (order->group == ANY_GROUP || order->group == job->group) &&
           (!order->label || order->label == job->label) &&
           (!order->only_queued || job->state == JOB_QUEUED);
}

bool order_is_under_way(enum request_kind kind, int64_t selecting_id)
{
    ORDERS_FOREACH(order)
        if (order->kind == kind && (!selecting_id || order_selects(order, selecting_id)))
            return true;
    return false;
}

void order_edit(const struct order *order, struct model_job *job)
{
    job->label = order->new_label;
    job->group = order->new_group == ANY_GROUP ? job->group : order->new_group;
    for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++)
        if (order->new_after[kind].first)
            job->after[kind] = order->new_after[kind];
}
