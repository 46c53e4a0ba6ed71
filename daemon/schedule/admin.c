#include "schedule/admin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/limits.h"
#include "log/log.h"
#include "schedule/dispatch.h"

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
        group_close(group);
    group_note_change(group, "added");
    return group;
}

static bool check_daemon_runs(const struct scheduler *scheduler, struct problem *problem)
{
    return scheduler->drain.record.life < LIFE_SHUTDOWN ||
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

void admin_set(struct group *group, const struct bytes *given)
{
    if (bytes_equal(given, &group->settings.given))
        return;
    dispatch_withdraw(group);
    group_configure(group, given);
    group_note_change(group, "changed");
}

/* Why it cannot be removed yet, or NULL. */
static const char *work_left(const struct group *group)
{
    int64_t counts[JOB_STATE_COUNT];
    bool owes_hooks = group->settings.on_finish.size && phases_sum(group->jobs, PHASES_UNFINISHED);

    group_count_jobs(group, counts);
    if (counts[JOB_QUEUED] + counts[JOB_RUNNING] > 0)
        return "has unfinished jobs; wait for them or cancel them first";
    if ((group->hooks > 0 || owes_hooks) && !group->terminated)
        return "has on_finish commands to run; try again when they are done";
    if (group->admits || group->scheduler->unmade.first)
        return "may be getting jobs from a submission under way; try again when that is done";
    return NULL;
}

static void discard(struct group *group)
{
    group->removed = true;
    former_groups_add(&group->scheduler->former_groups, group->name, group->id);
    HASH_DELETE(by_name, group->scheduler->groups_by_name, group);
    dispatch_withdraw(group);
    group_close(group);
    group_note_change(group, "removed");
}

bool admin_remove(struct group *group, struct problem *problem)
{
    if (strcmp(group->name, DEFAULT_GROUP) == 0)
        return problem_set(problem, PROBLEM_INVALID, "the group '%s' cannot be removed",
                           DEFAULT_GROUP);
    if (work_left(group))
        return problem_set(problem, PROBLEM_UNAVAILABLE, "group '%s' %s", group->name,
                           work_left(group));
    if (group->from_file)
        return problem_set(problem, PROBLEM_INVALID,
                           "group '%s' is in the configuration file; take it out there and reload",
                           group->name);
    discard(group);
    return true;
}

static bool set_paused(struct group *group, bool paused)
{
    if (group->paused == paused)
        return true;
    group->paused = paused;
    dispatch_withdraw(group);
    group_note_change(group, paused ? "paused" : "resumed");
    return true;
}

bool admin_pause(struct group *group, struct problem *problem)
{
    (void)problem;
    return set_paused(group, true);
}

bool admin_resume(struct group *group, struct problem *problem)
{
    (void)problem;
    return set_paused(group, false);
}

bool admin_start(struct group *group, struct problem *problem)
{
    if (!check_daemon_runs(group->scheduler, problem))
        return false;
    if (group->drain.record.life == LIFE_RUNNING)
        return true;
    if (group->drain.record.life != LIFE_TERMINATED)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "group '%s' is still shutting down; 'execctl await %s' first",
                           group->name, group->name);
    group_renew(group);
    group_note_change(group, life_name(LIFE_RUNNING));
    return true;
}

static bool is_configured(const struct configuration *configuration, const struct group *group)
{
    ARRAY_FOREACH(entry, configuration->groups)
        if (strcmp(entry->name, group->name) == 0)
            return true;
    return false;
}

static void leave_file(struct group *group)
{
    group->from_file = false;
    group_note_change(group, NULL);
    if (strcmp(group->name, DEFAULT_GROUP) == 0)
        admin_set(group, &(struct bytes){0});
    else if (!work_left(group))
        discard(group);
    else
        log_about(LOG_NOTICE, (struct log_subject){.group = group->name},
                  "has left the configuration file, but stays for its unfinished jobs");
}

void admin_apply(struct scheduler *scheduler, const struct configuration *configuration)
{
    struct problem unused;

    settings_free(daemon_setting_table, &scheduler->settings);
    settings_init(daemon_setting_table, &scheduler->settings);
    settings_load(daemon_setting_table, &scheduler->settings, &configuration->daemon.given,
                  &unused);
    if (!group_by_name(scheduler, DEFAULT_GROUP, NULL))
        add(scheduler, DEFAULT_GROUP, &(struct bytes){0});
    GROUPS_FOREACH(group, scheduler) {
        if (group->from_file && !is_configured(configuration, group))
            leave_file(group);
        dispatch_withdraw(group);
        group->retention.stale = true;
        group->retention.due_at_ms = 0;
    }
    ARRAY_FOREACH(entry, configuration->groups) {
        struct group *group = group_by_name(scheduler, entry->name, NULL);

        if (!group)
            group = add(scheduler, entry->name, &entry->settings.given);
        admin_set(group, &entry->settings.given);
        if (!group->from_file)
            group_note_change(group, NULL);
        group->from_file = true;
    }
    scheduler_want_round(scheduler);
}
