#include "store/firings.h"

#include <sys/param.h>

#include "store/accounts.h"
#include "store/contexts.h"
#include "store/groups.h"
#include "store/handlers.h"
#include "store/schedule_rows.h"
#include "store/scheduled_jobs.h"

#define UNITS_PER_FIRING 8
/* After a zone could not be read. */
#define RETRY_MS (INT64_C(10) * 60 * 1000)
#define AUTO_SUBMISSION __attribute__((cleanup(submission_free)))

static struct schedule_event *record(struct store *store, struct schedule *schedule,
                                     enum firing_outcome outcome, int64_t count, const char *cause)
{
    struct schedule_event *event = ARRAY_ADD(store->round->schedule_events);

    *event = schedule_event_new(schedule, firing_outcome_name(outcome));
    event->cause = xstrdup(cause);
    event->count = outcome == FIRING_MISSED ? count : 0;
    schedule->firings[outcome] += count;
    schedule->last_firing = (struct firing){outcome, store->round->now_ms};
    if (cause) {
        schedule->last_problem = schedule->last_firing;
        bytes_clear(&schedule->cause);
        bytes_add_text(&schedule->cause, cause);
    }
    return event;
}

static void record_job(struct store *store, struct schedule *schedule, int64_t job,
                       bool was_asked_for)
{
    record(store, schedule, FIRING_FIRED, 1, NULL)->job = schedule->last_job = job;
    scheduled_jobs_add(store, schedule, job, was_asked_for);
}

bool firings_admit(struct store *store, const struct schedule *schedule, struct arrival arrival,
                   struct problem *problem)
{
    const struct stored_group *group = groups_find_name(store, schedule->group.data);
    AUTO_BYTES struct bytes resources = {0};
    AUTO_OPTIONS struct options options;

    options_read(&options, schedule->options.data);
    if (!group)
        return problem_set(problem, PROBLEM_NO_GROUP, "there is no group '%s'", options.group);
    options_default_resources(&group->state.settings, &resources);
    options_apply_resources(&options, &resources);
    arrival.group = group->state.id;
    arrival.uid = schedule->uid;
    arrival.jobs_of_user = arrival.jobs;
    arrival.slots = options.slots == OPTION_UNSET ? 1 : options.slots;
    arrival.resources = bytes_text(&resources);
    return accounts_admit(store, &arrival, problem);
}

/* Gives the submission the schedule's identity and environment, as its user is now. */
static bool begin_submission(struct store *store, const struct schedule *schedule,
                             const struct system_user *user, struct submission *submission)
{
    submission->request = (struct request){.kind = REQUEST_SUBMIT, .uid = schedule->uid};
    submission->is_scheduled = true;
    submission->context = context_copy(contexts_get(store, schedule->context));
    return system_user_update_context(&schedule->user, user, &submission->context,
                                      &submission->request.problem);
}

/* With neither a job nor a problem, the job's key must wait for a batch that is being made. */
static void submit(struct store *store, const struct schedule *schedule, int64_t at_ms,
                   bool is_firing, struct submission *submission)
{
    const struct arrival arrival = {
        .jobs = 1, .closed_groups = &submission->closed_groups, .is_firing = is_firing};
    struct problem *problem = &submission->request.problem;
    AUTO_OPTIONS struct options options;

    options_read(&options, schedule->options.data);
    if (!firings_admit(store, schedule, arrival, problem))
        return;
    outline_add(&submission->outline, &options, groups_find_name(store, options.group)->state.id, 1,
                problem);
    schedule_add_options(schedule, at_ms, &submission->options);
    submissions_submit(store, &submission->request);
}

void firings_run(struct store *store, struct schedule *schedule, struct schedule_request *run)
{
    AUTO_SUBMISSION struct submission submission = {
        .request_id = bytes_copy(&run->request_id),
        .closed_groups = ranges_copy(&run->closed_groups),
        .outline.terminal = run->terminal,
    };

    if (begin_submission(store, schedule, &run->user, &submission) &&
        !submissions_find_request(store, &submission) &&
        schedule_check_overlap(schedule, &submission.request.problem)) {
        submit(store, schedule, store->round->now_ms, false, &submission);
        if (submission.ids.first)
            record_job(store, schedule, submission.ids.first, run->request.uid == schedule->uid);
        schedule_rows_update(store, schedule);
    }
    run->job = submission.ids.first;
    run->request.problem = submission.request.problem;
}

static bool check_permit(const struct permit *permit, struct submission *submission)
{
    if (!access_admits(&permit->to_group, &submission->context))
        ranges_add(&submission->closed_groups, permit->group, permit->group);
    return access_admits(&permit->to_socket, &submission->context) ||
           problem_set(&submission->request.problem, PROBLEM_FORBIDDEN,
                       "its user is not in the daemon's socket_group any more");
}

static void record_missed(struct store *store, struct schedule *schedule, int64_t count)
{
    if (count > 0)
        record(store, schedule, FIRING_MISSED, count,
               "the daemon was down, the machine asleep, or the clock set forward");
}

/* False if it must wait, with nothing recorded. */
static bool fire_latest(struct store *store, struct schedule *schedule, const struct permit *permit,
                        const struct passed_times *passed)
{
    AUTO_SUBMISSION struct submission submission = {0};
    struct problem *problem = &submission.request.problem;
    bool has_room = schedule_check_overlap(schedule, problem);

    if (has_room && begin_submission(store, schedule, &permit->user, &submission) &&
        check_permit(permit, &submission))
        submit(store, schedule, passed->latest_ms, true, &submission);
    if (!problem->kind && !submission.ids.first)
        return false;
    record_missed(store, schedule, passed->missed);
    if (problem->kind)
        record(store, schedule, has_room ? FIRING_REFUSED : FIRING_SKIPPED, 1, problem->message);
    else
        record_job(store, schedule, submission.ids.first, false);
    return true;
}

static void retry_later(struct store *store, struct schedule *schedule, const char *cause)
{
    struct timetable *table = &schedule->timetable;

    record(store, schedule, FIRING_REFUSED, 1, cause);
    table->planned_at_ms = store->round->now_ms;
    table->due_at_ms = table->planned_at_ms + RETRY_MS;
}

static bool fire(struct store *store, struct schedule *schedule, const struct permit *permit)
{
    struct passed_times passed;
    struct problem problem;

    /* Then it is due only because planning it has failed. */
    if (schedule->timetable.next_at_ms > store->round->now_ms) {
        firings_plan(store, schedule);
        return true;
    }
    if (!timetable_advance(&schedule->timetable, store->round->now_ms, store->schedules.up_since_ms,
                           &passed, &problem))
        retry_later(store, schedule, problem.message);
    else if (!passed.latest_ms || (passed.latest_is_missed && schedule->skips_missed))
        record_missed(store, schedule, passed.missed);
    else if (!fire_latest(store, schedule, permit, &passed))
        return false;
    schedule_rows_update(store, schedule);
    return true;
}

static void fire_permitted(struct store *store, const struct permit *permit)
{
    AUTO_SCHEDULE struct schedule schedule = {0};

    slice_begin(store, SLICE_MS);
    while (!slice_is_over(store) &&
           schedule_rows_first(sql_query(&store->sql,
                                         SELECT_SCHEDULES "WHERE uid = ? AND grp = ? AND "
                                                          "due_at <= ? ORDER BY due_at LIMIT 1",
                                         INT(permit->uid), STRING(permit->group_name),
                                         INT(store->round->now_ms)),
                               &schedule) &&
           fire(store, &schedule, permit))
        slice_count(store, UNITS_PER_FIRING - 1);
}

void firings_plan(struct store *store, struct schedule *schedule)
{
    struct problem problem;

    if (!timetable_plan(&schedule->timetable, store->round->now_ms, &problem))
        retry_later(store, schedule, problem.message);
    schedule_rows_update(store, schedule);
}

void firings_load(struct store *store)
{
    store->schedules.last_planned_ms =
        sql_integer(&store->sql, "SELECT max(planned_at) FROM schedules");
    store->schedules.first_due_ms = store->schedules.last_planned_ms ? 0 : NEVER;
}

/* Plans anew what was planned by a clock that has since been set back. */
static void follow_clock(struct store *store)
{
    AUTO_SCHEDULE struct schedule schedule = {0};
    int64_t now_ms = store->round->now_ms;

    slice_begin(store, SLICE_MS);
    while (!slice_is_over(store) &&
           schedule_rows_first(
               sql_query(&store->sql, SELECT_SCHEDULES "WHERE planned_at > ? LIMIT 1", INT(now_ms)),
               &schedule))
        firings_plan(store, &schedule);
    firings_load(store);
}

/* Looks at the first schedule of each user in each group. Gives the earliest time still to come. */
static int64_t name_due(struct store *store)
{
    AUTO_BYTES struct bytes group = {0};
    int64_t next_ms = store->schedules.first_due_ms = NEVER, due_ms;
    uint32_t uid = 0;

    for (bytes_add(&group, "", 1);
         rows_first(sql_query(&store->sql,
                              "SELECT uid, due_at, grp FROM schedules "
                              "WHERE (uid, grp) >= (?, ?) ORDER BY uid, grp, due_at LIMIT 1",
                              INT(uid), BLOB(&group)),
                    TO(uid), TO(due_ms), TO(group));
         bytes_add(&group, "", 1)) {
        store->schedules.first_due_ms = MIN(store->schedules.first_due_ms, due_ms);
        if (due_ms > store->round->now_ms)
            next_ms = MIN(next_ms, due_ms);
        else
            *ARRAY_ADD(store->round->wanted_permits) =
                (struct permit){.uid = uid, .group_name = xstrdup(group.data)};
    }
    return next_ms;
}

/* What comes due while the daemon shuts down is left to the next one, as missed. */
void firings_do(struct store *store)
{
    struct round *round = store->round;

    store->schedules.up_since_ms = MIN(store->schedules.up_since_ms, round->now_ms);
    if (!store->first_round_is_stored)
        round->has_excess_jobs |=
            sql_integer(&store->sql, "SELECT 1 FROM schedules WHERE finished > keep");
    if (round->life != LIFE_RUNNING || round->is_last)
        return;
    if (store->schedules.last_planned_ms > round->now_ms)
        follow_clock(store);
    if (round->permits.count > 0)
        slices_begin(store);
    ARRAY_FOREACH(permit, round->permits)
        fire_permitted(store, permit);
    int64_t next_ms = store->schedules.first_due_ms > round->now_ms ? store->schedules.first_due_ms
                                                                    : name_due(store);

    next_ms = store->schedules.last_planned_ms > round->now_ms ? round->now_ms : next_ms;
    round->next_due_ms = MIN(round->next_due_ms, next_ms);
}
