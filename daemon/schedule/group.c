#include "schedule/group.h"

#include <sched.h>
#include <stdlib.h>

#include "common/limits.h"
#include "schedule/child.h"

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

/* The library fails only for lack of memory here. */
static void must(int status)
{
    if (status != 0)
        abort();
}

static void on_children_terminated(struct eg_promise *promise, void *argument)
{
    struct group *group = argument;

    (void)promise;
    group->terminated = eg_promise_is_done(eg_group_termination(group->children)) &&
                        eg_promise_is_done(eg_group_termination(group->hook_children));
    if (!group->scheduler->freeing)
        scheduler_want_round(group->scheduler);
}

static struct eg_group *make_children(struct group *group, int64_t size, eg_child_factory *factory)
{
    const struct eg_group_options options = {
        .name = group->name,
        .size = (size_t)size,
        .child_factory = factory,
        .child_argument = group,
        .chooser_factory = eg_chooser_next_idle,
    };
    struct eg_group *children;

    must(eg_group_new(&options, &children));
    must(eg_promise_listen(eg_group_termination(children), on_children_terminated, group));
    return children;
}

static void free_children(struct group *group)
{
    if (!group->children)
        return;
    group_close(group);
    eg_group_free(group->children);
    eg_group_free(group->hook_children);
}

void group_renew(struct group *group)
{
    free_children(group);
    group->children = make_children(group, group->size, child_new);
    group->hook_children = make_children(group, 1, child_new_hook_child);
    group->terminated = group->waits_elsewhere = false;
    group->drain = (struct drain){.record.deadline_ms = NEVER, .idle_since_ms = NEVER};
}

void group_close(struct group *group)
{
    group->drain.closing = true;
    eg_group_shutdown(group->children);
    eg_group_shutdown(group->hook_children);
}

void group_configure(struct group *group, const struct bytes *given)
{
    struct problem unused;

    settings_free(group_setting_table, &group->settings);
    settings_init(group_setting_table, &group->settings);
    settings_load(group_setting_table, &group->settings, given, &unused);
    group->size = group->settings.children ? group->settings.children : usable_cpus();
    group->retention.stale = true;
    group->retention.due_at_ms = 0;
    if (group->children)
        group_fit_children(group, (size_t)group->size);
}

struct group *group_new(struct scheduler *scheduler, int64_t id, const char *name,
                        const struct bytes *given)
{
    struct group *group = xalloc(sizeof(*group));

    group->scheduler = scheduler;
    group->id = id;
    group->name = xstrdup(name);
    lane_init(&group->queue);
    group_configure(group, given);
    group_renew(group);
    HASH_ADD(hh, scheduler->groups, id, sizeof(id), group);
    HASH_ADD_KEYPTR(by_name, scheduler->groups_by_name, group->name, strlen(name), group);
    return group;
}

void group_renumber(struct group *group, int64_t id)
{
    HASH_DELETE(hh, group->scheduler->groups, group);
    group->id = id;
    HASH_ADD(hh, group->scheduler->groups, id, sizeof(id), group);
}

void group_free(struct group *group)
{
    struct scheduler *scheduler = group->scheduler;

    if (!group->removed)
        HASH_DELETE(by_name, scheduler->groups_by_name, group);
    HASH_DELETE(hh, scheduler->groups, group);
    free_children(group);
    if (group->board)
        scheduler->ports.runners.boards.close(group->board);
    settings_free(group_setting_table, &group->settings);
    if (group->retention.pruning)
        amendment_free(group->retention.pruning);
    free(group->retention.pruning);
    if (group->probe)
        probe_free(group->probe);
    free(group->probe);
    free(group->name);
    free(group);
}

size_t group_child_count(const struct group *group)
{
    return eg_group_size(group->children);
}

struct child *group_child(const struct group *group, size_t index)
{
    return CONTAINER_OF(eg_group_child(group->children, index), struct child, executor);
}

struct child *group_hook_child(const struct group *group)
{
    return CONTAINER_OF(eg_group_child(group->hook_children, 0), struct child, executor);
}

struct child *group_child_of_job(const struct group *group, int64_t job)
{
    for (size_t i = 0; i < group_child_count(group); i++) {
        const struct claim *claim = group_child(group, i)->claim;

        if (claim && claim->job == job)
            return group_child(group, (size_t)claim->ticket.child);
    }
    return NULL;
}

void group_fit_children(struct group *group, size_t count)
{
    size_t needed = group_child_count(group);

    eg_group_reap(group->children);
    while (needed > count && !group_child(group, needed - 1)->claim)
        needed--;
    needed = needed > count ? needed : count;
    if (needed != group_child_count(group) && !group->drain.closing)
        must(eg_group_resize(group->children, needed));
}

void group_note_change(struct group *group, const char *what)
{
    const struct observer *observer = group->scheduler->observer;

    group->changed = true;
    scheduler_want_round(group->scheduler);
    if (what && observer)
        observer->group_changed(observer->self, group, what);
}

struct group_record group_record(const struct group *group)
{
    struct group_record record = {
        .id = group->id,
        .given = bytes_copy(&group->settings.given),
        .size = group->size,
        .from_file = group->from_file,
        .paused = group->paused,
        .removed = group->removed,
        .drain = group->drain.record,
    };

    bytes_add_text(&record.name, group->name);
    return record;
}

enum life group_life(const struct group *group)
{
    enum life own = group->drain.record.life, daemon = group->scheduler->drain.record.life;

    return own > daemon ? own : daemon;
}

const char *life_name(enum life life)
{
    static const char *const names[] = {
        [LIFE_RUNNING] = "running",
        [LIFE_SHUTTING_DOWN] = "shutting-down",
        [LIFE_SHUTDOWN] = "shutdown",
        [LIFE_TERMINATED] = "terminated",
    };

    return names[life];
}

bool group_is_closing(const struct group *group)
{
    return group->drain.closing || group->drain.expired || group->scheduler->drain.expired;
}

const char *group_obstacle(const struct group *group)
{
    if (group->drain.record.life == LIFE_TERMINATED)
        return "its group has terminated";
    if (group_is_closing(group) || group->drain.record.keep_queued ||
        group->scheduler->drain.record.keep_queued)
        return "its group is shutting down";
    if (group->scheduler->runner_trouble.kind)
        return group->scheduler->runner_trouble.message;
    return group->paused ? "its group is paused" : NULL;
}

struct job_limits group_limits(const struct group *group)
{
    return (struct job_limits){
        .timeout_ms = group->settings.timeout_ms,
        .retries = group->settings.retries,
        .retry_delay_ms = group->settings.retry_delay_ms,
    };
}

static void count_reports(const struct group *group, const struct round *round,
                          int64_t counts[JOB_STATE_COUNT])
{
    ARRAY_FOREACH(report, round->reports) {
        if (report->group != group->id || report->ticket.attempt == 0)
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
        counts[state] = phases_sum(group->jobs, phases_of_state(state));
    if (group->scheduler->store_fails)
        return;
    count_reports(group, group->scheduler->next, counts);
    if (group->scheduler->current)
        count_reports(group, group->scheduler->current, counts);
}
