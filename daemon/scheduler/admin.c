#include "scheduler/admin.h"

#include <stdlib.h>

#include "common/limits.h"
#include "log/log.h"
#include "scheduler/children.h"
#include "scheduler/dispatch.h"
#include "scheduler/former_groups.h"
#include "scheduler/gpus.h"
#include "scheduler/group.h"
#include "scheduler/next_round.h"
#include "scheduler/resources.h"

void configuration_init(struct configuration *configuration)
{
    *configuration = (struct configuration){0};
    settings_init(daemon_setting_table, &configuration->daemon);
}

void configuration_free(struct configuration *configuration)
{
    settings_free(daemon_setting_table, &configuration->daemon);
    ARRAY_FOREACH(group, configuration->groups) {
        free(group->name);
        settings_free(group_setting_table, &group->settings);
    }
    free(configuration->groups.items);
}

static int64_t choose_id(struct scheduler *scheduler, const char *name)
{
    int64_t id = former_groups_take(&scheduler->former_groups, name);
    struct group *closing = group_by_id(scheduler, id);

    /* The removed one may still be waiting for its runners, which it can do under any id. */
    if (closing)
        group_renumber(closing, ++scheduler->last_group_id);
    return id ? id : ++scheduler->last_group_id;
}

static struct group *add(struct scheduler *scheduler, const char *name, const struct bytes *given)
{
    struct group *group = group_new(scheduler, choose_id(scheduler, name), name, given);

    if (scheduler->drain.closing)
        children_close(group);
    group_note_change(group, "added");
    return group;
}

static bool check_daemon_runs(const struct scheduler *scheduler, struct problem *problem)
{
    return scheduler->drain_record.life < LIFE_SHUTDOWN ||
           problem_set(problem, PROBLEM_UNAVAILABLE, "the daemon is shutting down");
}

bool admin_add(struct scheduler *scheduler, const char *name, const struct bytes *given,
               struct problem *problem)
{
    if (!group_name_check(name, problem) || !check_daemon_runs(scheduler, problem))
        return false;
    if (group_by_name(scheduler, name, NULL))
        return problem_set(problem, PROBLEM_INVALID,
                           "group '%s' already exists; change it with 'execctl group set'", name);
    if (HASH_CNT(by_name, scheduler->groups_by_name) >= LIMIT_GROUPS)
        return problem_set(problem, PROBLEM_UNAVAILABLE, "the limit of %d groups is reached",
                           LIMIT_GROUPS);
    add(scheduler, name, given);
    return true;
}

void admin_set(struct scheduler *scheduler, int64_t id, const struct bytes *given)
{
    struct group *group = group_by_id(scheduler, id);
    if (bytes_equal(given, &group->state.settings.given))
        return;
    dispatch_withdraw(group);
    group_configure(group, given);
    group_note_change(group, "changed");
}

/* Why it cannot be removed yet, or NULL. */
static const char *work_left(const struct group *group)
{
    int64_t counts[JOB_STATE_COUNT];
    bool owes_hooks =
        group->state.settings.on_finish.size && phases_sum(group->counts.jobs, PHASES_UNFINISHED);

    group_count_jobs(group, counts);
    if (counts[JOB_QUEUED] + counts[JOB_RUNNING] > 0)
        return "has unfinished jobs; wait for them or cancel them first";
    if ((group->counts.hooks > 0 || owes_hooks) && !group->children.terminated)
        return "has on_finish commands to run; try again when they are done";
    if (group->may_get_jobs || group->scheduler->unmade.first)
        return "may be getting jobs from a submission under way; try again when that is done";
    return NULL;
}

static void discard(struct group *group)
{
    group->state.removed = true;
    former_groups_add(&group->scheduler->former_groups, group->state.name, group->state.id);
    HASH_DELETE(by_name, group->scheduler->groups_by_name, group);
    dispatch_withdraw(group);
    children_close(group);
    group_note_change(group, "removed");
}

bool admin_remove(struct scheduler *scheduler, int64_t id, struct problem *problem)
{
    struct group *group = group_by_id(scheduler, id);
    if (strcmp(group->state.name, DEFAULT_GROUP) == 0)
        return problem_set(problem, PROBLEM_INVALID, "the group '%s' cannot be removed",
                           DEFAULT_GROUP);
    if (work_left(group))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "group '%s' %s", group->state.name,
                           work_left(group));
    if (group->state.from_file)
        return problem_set(problem, PROBLEM_INVALID,
                           "group '%s' is in the configuration file; take it out there and reload",
                           group->state.name);
    discard(group);
    return true;
}

static bool set_paused(struct group *group, bool paused)
{
    if (group->state.paused == paused)
        return true;
    group->state.paused = paused;
    dispatch_withdraw(group);
    group_note_change(group, paused ? "paused" : "resumed");
    return true;
}

bool admin_pause(struct scheduler *scheduler, int64_t id, struct problem *problem)
{
    (void)problem;
    return set_paused(group_by_id(scheduler, id), true);
}

bool admin_resume(struct scheduler *scheduler, int64_t id, struct problem *problem)
{
    (void)problem;
    return set_paused(group_by_id(scheduler, id), false);
}

bool admin_start(struct scheduler *scheduler, int64_t id, struct problem *problem)
{
    struct group *group = group_by_id(scheduler, id);

    if (!check_daemon_runs(scheduler, problem))
        return false;
    if (group->state.drain.life == LIFE_RUNNING)
        return true;
    if (group->state.drain.life != LIFE_TERMINATED)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "group '%s' is still shutting down; 'execctl await %s' first",
                           group->state.name, group->state.name);
    group_renew(group);
    group_note_change(group, life_name(LIFE_RUNNING));
    return true;
}

static bool is_configured(const struct configuration *configuration, const struct group *group)
{
    ARRAY_FOREACH(entry, configuration->groups)
        if (strcmp(entry->name, group->state.name) == 0)
            return true;
    return false;
}

static void leave_file(struct group *group)
{
    group->state.from_file = false;
    group_note_change(group, NULL);
    if (strcmp(group->state.name, DEFAULT_GROUP) == 0)
        admin_set(group->scheduler, group->state.id, &(struct bytes){0});
    else if (!work_left(group))
        discard(group);
    else
        log_about(LOG_NOTICE, (struct log_subject){.group = group->state.name},
                  "has left the configuration file, but stays for its unfinished jobs");
}

void admin_apply(struct scheduler *scheduler, const struct configuration *configuration)
{
    struct problem unused;

    settings_free(daemon_setting_table, &scheduler->settings);
    settings_init(daemon_setting_table, &scheduler->settings);
    settings_load(daemon_setting_table, &scheduler->settings, &configuration->daemon.given,
                  &unused);
    resources_apply(scheduler);
    gpus_ask(scheduler);
    if (!group_by_name(scheduler, DEFAULT_GROUP, NULL))
        add(scheduler, DEFAULT_GROUP, &(struct bytes){0});
    GROUPS_FOREACH(group, scheduler) {
        if (group->state.from_file && !is_configured(configuration, group))
            leave_file(group);
        dispatch_withdraw(group);
        group->retention.stale = true;
        group->retention.due_at_ms = 0;
    }
    ARRAY_FOREACH(entry, configuration->groups) {
        struct group *group = group_by_name(scheduler, entry->name, NULL);

        if (!group)
            group = add(scheduler, entry->name, &entry->settings.given);
        admin_set(scheduler, group->state.id, &entry->settings.given);
        if (!group->state.from_file)
            group_note_change(group, NULL);
        group->state.from_file = true;
    }
    next_round_want(scheduler);
}
