#include "scheduler/group.h"

#include <sched.h>
#include <stdlib.h>

#include "common/limits.h"
#include "scheduler/children.h"
#include "scheduler/next_round.h"

struct group *group_by_id(const struct scheduler *scheduler, int64_t id)
{
    struct group *group;

    HASH_FIND(hh, scheduler->groups, &id, sizeof(id), group);
    return group;
}

struct group *group_by_name(const struct scheduler *scheduler, const char *name,
                            struct problem *problem)
{
    struct group *group;

    HASH_FIND(by_name, scheduler->groups_by_name, name, strlen(name), group);
    if (!group && problem)
        problem_set(problem, PROBLEM_NO_GROUP,
                    "there is no group '%.100s'; see 'execctl status' or 'execctl group add'",
                    name);
    return group;
}

static int64_t usable_cpus(void)
{
    cpu_set_t set;

    return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : LIMIT_CHILDREN;
}

void group_renew(struct group *group)
{
    children_renew(group);
    group->state.drain = (struct drain_record){.deadline_ms = NEVER};
    group->drain = (struct drain){&group->state.drain, NEVER, .search = group->drain.search};
}

void group_configure(struct group *group, const struct bytes *given)
{
    group_state_configure(&group->state, given, &(struct problem){0});
    group->state.size =
        group->state.settings.children ? group->state.settings.children : usable_cpus();
    group->retention.stale = true;
    group->retention.due_at_ms = 0;
    ledger_set_limit(&group->scheduler->ledger, CAPACITY_CHILDREN, group->state.id,
                     group->state.size)
        ->is_remote = group->state.settings.is_remote;
    if (group->children.for_jobs)
        children_fit(group, (size_t)group->state.size);
}

struct group *group_new(struct scheduler *scheduler, int64_t id, const char *name,
                        const struct bytes *given)
{
    struct group *group = xalloc(sizeof(*group));

    group->scheduler = scheduler;
    group->state.id = id;
    group->state.name = xstrdup(name);
    group_configure(group, given);
    group_renew(group);
    HASH_ADD(hh, scheduler->groups, state.id, sizeof(id), group);
    HASH_ADD_KEYPTR(by_name, scheduler->groups_by_name, group->state.name, strlen(name), group);
    return group;
}

void group_renumber(struct group *group, int64_t id)
{
    HASH_DELETE(hh, group->scheduler->groups, group);
    group->state.id = id;
    HASH_ADD(hh, group->scheduler->groups, state.id, sizeof(id), group);
}

void group_free(struct group *group)
{
    struct scheduler *scheduler = group->scheduler;

    if (!group->state.removed)
        HASH_DELETE(by_name, scheduler->groups_by_name, group);
    HASH_DELETE(hh, scheduler->groups, group);
    children_free(group);
    ledger_forget_group(&scheduler->ledger, group->state.id);
    pruning_state_free(&group->retention);
    if (group->drain.search)
        stuck_search_free(group->drain.search);
    free(group->drain.search);
    bytes_free(&group->throttle.cause);
    group_state_free(&group->state);
    free(group);
}

void group_note_change(struct group *group, const char *what)
{
    const struct observer *observer = group->scheduler->observer;

    group->state_changed = true;
    next_round_want(group->scheduler);
    if (what && observer)
        observer->group_changed(observer->self, &group->state, what);
}

enum life group_life(const struct group *group)
{
    enum life own = group->state.drain.life, daemon = group->scheduler->drain_record.life;

    return own > daemon ? own : daemon;
}

bool group_is_closing(const struct group *group)
{
    return group->drain.closing || group->drain.expired || group->scheduler->drain.expired;
}

const char *group_obstacle(const struct group *group)
{
    if (group->state.drain.life == LIFE_TERMINATED)
        return "its group has terminated";
    if (group_is_closing(group) || group->state.drain.keep_queued ||
        group->scheduler->drain_record.keep_queued)
        return "its group is shutting down";
    if (group->scheduler->runner_trouble.kind)
        return group->scheduler->runner_trouble.message;
    return group->state.paused ? "its group is paused" : NULL;
}

static void count_reports(const struct group *group, const struct round *round,
                          int64_t counts[JOB_STATE_COUNT])
{
    ARRAY_FOREACH(report, round->reports) {
        if (report->group != group->state.id || report->claim_kind == CLAIM_HOOK)
            continue;
        if (report->kind == REPORT_STARTED) {
            counts[JOB_QUEUED]--;
            counts[JOB_RUNNING]++;
        } else if (report->kind == REPORT_WITHDRAWN) {
            counts[JOB_QUEUED] += report->result.started_at_ms != 0;
            counts[JOB_RUNNING] -= report->result.started_at_ms != 0;
        } else {
            counts[JOB_RUNNING]--;
            counts[report->retry_delay_ms == NO_RETRY ? result_state(&report->result)
                                                      : JOB_QUEUED]++;
        }
    }
}

void group_count_jobs(const struct group *group, int64_t counts[JOB_STATE_COUNT])
{
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        counts[state] = phases_sum(group->counts.jobs, phases_of_state(state));
    if (group->scheduler->store_fails)
        return;
    count_reports(group, group->scheduler->next, counts);
    if (group->scheduler->current)
        count_reports(group, group->scheduler->current, counts);
}
