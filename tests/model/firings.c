#include "tests/model/firings.h"

#include <sys/param.h>

#include "tests/support/simulated_schedules.h"

#define NAME "l0" /* the model's label 0 */

static struct model_schedule {
    struct schedule_call call;
    struct model_job job;
    int64_t firings[FIRING_OUTCOMES];
} schedules[USERS];

/* A permit is withheld when the model might have no room for its job. */
static bool complete_permit(struct permit *permit)
{
    permit->to_group.needs_group = permit->uid == model.barred_uid &&
                                   strcmp(permit->group_name, group_names[GUARDED_GROUP]) == 0;
    return model.count < JOBS - (ORDERS + 1) * BATCH_JOBS;
}

static void add(struct model_schedule *schedule, uint32_t uid)
{
    bool queues = one_in(2);

    *schedule = (struct model_schedule){
        .call = {NAME, uid, .every_ms = 5 + (int64_t)test_random(20),
                 .jitter_ms = (int64_t)test_random(5), .queues = queues, .skips_missed = one_in(2)},
        .job = {.group = (int)test_random(GROUPS), .key = queues, .slots = 1, .uid = uid},
    };
    AUTO_FREE char *options =
        xformat("group=%s%s", group_names[schedule->job.group], queues ? " key=k1" : "");

    schedule->call.options = options;
    assert_int_equal(simulation_add_schedule(schedule->call)->request.problem.kind, PROBLEM_NONE);
    schedule->call.options = NULL;
}

void firings_begin(void)
{
    simulation.complete_permit = complete_permit;
    for (uint32_t user = 0; user < USERS; user++)
        add(&schedules[user], FIRST_UID + user);
}

void firings_accept(const struct round *round)
{
    ARRAY_FOREACH(event, round->schedule_events) {
        if (!event->job)
            continue;
        model.jobs[event->job] = schedules[event->uid - FIRST_UID].job;
        model.jobs[event->job].batch = event->job;
        model.jobs[event->job].is_fired = true;
        model.count = MAX(model.count, event->job);
    }
}

static int count_unfinished(uint32_t uid)
{
    int count = 0;

    for (int64_t id = 1; id <= model.count; id++)
        count += model.jobs[id].is_fired && model.jobs[id].uid == uid && !is_final(&model.jobs[id]);
    return count;
}

static void check_outcome(const struct model_schedule *schedule, enum firing_outcome outcome)
{
    const struct model_job *job = &schedule->job;
    const struct model_group *group = &model.groups_of_round.of[job->group];

    if (outcome == FIRING_FIRED && !schedule->call.queues)
        assert_int_equal(count_unfinished(job->uid), 1);
    if (outcome == FIRING_SKIPPED)
        assert_true(!schedule->call.queues && count_unfinished(job->uid) > 0);
    if (outcome == FIRING_REFUSED)
        assert_true(group->is_shut_down || group->max_queued ||
                    (job->group == GUARDED_GROUP && job->uid == model.barred_uid));
    coverage.firings[outcome]++;
}

void firings_check(const struct round *round)
{
    ARRAY_FOREACH(event, round->schedule_events)
        for (enum firing_outcome outcome = 0; outcome < FIRING_OUTCOMES; outcome++) {
            struct model_schedule *schedule = &schedules[event->uid - FIRST_UID];

            if (strcmp(event->what, firing_outcome_name(outcome)) != 0)
                continue;
            schedule->firings[outcome] += event->count ? event->count : 1;
            check_outcome(schedule, outcome);
        }
}

void firings_check_counts(void)
{
    for (uint32_t user = 0; user < USERS; user++) {
        const struct schedule *stored = simulation_show_schedule(FIRST_UID + user, NAME);
        const struct timetable *table = &stored->timetable;
        int64_t extra = 1 - (table->next_at_ms - table->created_at_ms) / table->every_ms;

        assert_memory_equal(stored->firings, schedules[user].firings, sizeof(stored->firings));
        assert_int_equal(stored->unfinished, count_unfinished(stored->uid));
        for (enum firing_outcome outcome = 0; outcome < FIRING_OUTCOMES; outcome++)
            extra += stored->firings[outcome];
        assert_in_range(extra, 0, stored->skips_missed ? 0 : stored->firings[FIRING_MISSED]);
    }
}
