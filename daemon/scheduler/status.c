#include "scheduler/status.h"

#include <stdio.h>

#include "common/duration.h"
#include "scheduler/children.h"
#include "scheduler/group.h"
#include "scheduler/usage.h"

struct daemon_status status_of_daemon(const struct scheduler *scheduler)
{
    return (struct daemon_status){
        .settings = &scheduler->settings,
        .drain = scheduler->drain_record,
        .storage = &scheduler->storage,
        .store_fails = scheduler->store_fails,
        .is_stopping = scheduler->is_stopping,
        .core_limits = scheduler->ports.runners.core_limits,
        .memory_limits = scheduler->ports.runners.memory_limits,
        .unmade = scheduler->unmade,
        .batches = scheduler->batches,
    };
}

struct group_status status_of_group(const struct scheduler *scheduler, int64_t id)
{
    const struct group *group = group_by_id(scheduler, id);
    struct group_status status = {
        .life = group_life(group),
        .hooks = group->counts.hooks,
        .children = children_count(group),
        .metrics = &group->metrics,
    };

    group_count_jobs(group, status.jobs);
    return status;
}

struct child_status status_of_child(const struct scheduler *scheduler, int64_t group, size_t index)
{
    const struct child *child = children_at(group_by_id(scheduler, group), index);

    return (struct child_status){child->claim, child->started, child->worker.last_claim,
                                 child_worker_leaves(child)};
}

struct outcome status_outcome(const struct scheduler *scheduler, int64_t id)
{
    const struct drain_record *record =
        id ? &group_by_id(scheduler, id)->state.drain : &scheduler->drain_record;
    struct outcome outcome = {.clean = !record->cut_short, .interrupted = record->interrupted};

    GROUPS_FOREACH(group, scheduler)
        if (!id || group->state.id == id)
            outcome.remaining += status_of_group(scheduler, group->state.id).jobs[JOB_QUEUED];
    return outcome;
}

struct gpu_survey status_of_gpus(const struct scheduler *scheduler)
{
    const struct gpus *gpus = &scheduler->gpus;
    int64_t waited_ms = scheduler_now(scheduler) - gpus->asked_at_ms;
    struct gpu_survey survey = gpus->survey;

    if (gpus->is_auto && gpus->is_asking && waited_ms >= GPUS_SLOW_MS && !survey.has_failed)
        snprintf(survey.trouble, sizeof(survey.trouble), "nvidia-smi has not answered for %s",
                 duration_format(waited_ms).text);
    return survey;
}

static const struct group_state *state_of(const struct group *group)
{
    return group ? &group->state : NULL;
}

const struct group_state *status_group_by_id(const struct scheduler *scheduler, int64_t id)
{
    return state_of(group_by_id(scheduler, id));
}

const struct group_state *status_group_by_name(const struct scheduler *scheduler, const char *name,
                                               struct problem *problem)
{
    return state_of(group_by_name(scheduler, name, problem));
}

const struct group_state *status_next_group(const struct scheduler *scheduler,
                                            const struct group_state *previous)
{
    return state_of(previous ? CONTAINER_OF(previous, struct group, state)->by_name.next
                             : scheduler->groups_by_name);
}

const struct claim *status_running_job(const struct scheduler *scheduler, int64_t id, int64_t job)
{
    const struct child *child = NULL;

    for (const struct group *group = id ? group_by_id(scheduler, id) : scheduler->groups;
         group && !child; group = id ? NULL : group->hh.next)
        child = children_find_job(group, job);
    return child ? child->claim : NULL;
}

static int by_id(const void *first, const void *second)
{
    int64_t left = ((const struct running_job *)first)->id;
    int64_t right = ((const struct running_job *)second)->id;

    return (left > right) - (left < right);
}

struct running_list status_list_running(const struct scheduler *scheduler)
{
    struct running_list jobs = {0};
    int64_t now_ms = scheduler->ports.wall_ms();
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link) {
        const struct claim *claim = child->claim;

        if (claim && claim->kind == CLAIM_JOB && claim->ticket.child == child->index)
            *ARRAY_ADD(jobs.list) = (struct running_job){claim->job, now_ms - claim->started_at_ms};
    }
    if (jobs.list.count > 0)
        qsort(jobs.list.items, jobs.list.count, sizeof(*jobs.list.items), by_id);
    return jobs;
}

const struct claim *status_next_job(const struct scheduler *scheduler, const struct child **cursor)
{
    const struct child *child =
        *cursor ? LIST_NEXT(*cursor, link) : LIST_FIRST(&scheduler->children);

    while (child && (!child_leads(child) || child->claim->kind != CLAIM_JOB))
        child = LIST_NEXT(child, link);
    *cursor = child;
    return child ? child->claim : NULL;
}

const struct claim *status_next_idle_worker(const struct scheduler *scheduler,
                                            const struct child **cursor)
{
    const struct child *child =
        *cursor ? LIST_NEXT(*cursor, link) : LIST_FIRST(&scheduler->children);

    while (child && !child->worker.last_claim)
        child = LIST_NEXT(child, link);
    *cursor = child;
    return child ? child->worker.last_claim : NULL;
}

void status_usage(const struct scheduler *scheduler, struct plan *plan)
{
    plan->now_ms = scheduler->ports.wall_ms();
    usage_of_users(scheduler, plan);
}

int64_t status_job_of_runner(const struct scheduler *scheduler, int32_t pid)
{
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link)
        if (child->claim && child->claim->kind == CLAIM_JOB && child->runner &&
            scheduler->ports.runners.pid(child->runner) == pid)
            return child->claim->job;
    return 0;
}

const struct ledger *status_ledger(const struct scheduler *scheduler)
{
    return &scheduler->ledger;
}

void status_ledger_of(const struct scheduler *scheduler, const struct ranges *jobs,
                      struct ledger *ledger)
{
    const struct child *child;

    ledger_copy_idle(ledger, &scheduler->ledger);
    LIST_FOREACH(child, &scheduler->children, link) {
        const struct claim *claim = child->claim;

        if (!claim || claim->kind != CLAIM_JOB || !ranges_contain(jobs, claim->job))
            continue;
        const struct needs own = needs_of_child(claim->group, child->index);
        const struct needs rest = needs_besides_children(claim->needs);

        ledger_book(ledger, &own, 1);
        ledger_book(ledger, &rest, claim->ticket.child == child->index);
    }
}
