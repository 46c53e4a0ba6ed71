#include "model/schedule.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

const char *firing_outcome_name(enum firing_outcome outcome)
{
    static const char *const names[FIRING_OUTCOMES] = {"fired", "skipped", "refused", "missed"};

    return names[outcome % FIRING_OUTCOMES];
}

bool schedule_check_overlap(const struct schedule *schedule, struct problem *problem)
{
    if (schedule->queues && schedule->unfinished >= SCHEDULE_UNFINISHED_MAX)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "%d of the schedule's jobs are unfinished, the most that it queues",
                           SCHEDULE_UNFINISHED_MAX);
    if (schedule->queues || schedule->unfinished == 0)
        return true;
    if (schedule->last_result.job == schedule->last_job)
        return problem_set(problem, PROBLEM_UNAVAILABLE,
                           "a job of the schedule was retried and is unfinished");
    return problem_set(problem, PROBLEM_UNAVAILABLE, "the schedule's job %" PRId64 " is unfinished",
                       schedule->last_job);
}

static void add_time(struct bytes *options, int64_t at_ms)
{
    char text[64];
    struct tm fields;

    strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){at_ms / 1000}, &fields));
    bytes_format(options, "env=EXECGROUP_SCHEDULED_AT=%s", text);
    if (at_ms % 1000)
        bytes_format(options, ".%03d", (int)(at_ms % 1000));
    strings_add(options, "Z");
}

/* A key is what keeps queued jobs from running at once. */
void schedule_add_options(const struct schedule *schedule, int64_t at_ms, struct bytes *options)
{
    AUTO_OPTIONS struct options own;

    options_read(&own, schedule->options.data);
    bytes_add(options, schedule->options.data, schedule->options.size);
    bytes_format(options, "label=%s%c", schedule->name.data, '\0');
    if (schedule->queues && (!own.key || !*own.key))
        bytes_format(options, "key=schedule:%s%c", schedule->name.data, '\0');
    add_time(options, at_ms);
}

struct schedule_event schedule_event_new(const struct schedule *schedule, const char *what)
{
    return (struct schedule_event){.uid = schedule->uid,
                                   .name = xstrdup(schedule->name.data),
                                   .group = xstrdup(schedule->group.data),
                                   .what = what};
}

void schedule_free(struct schedule *schedule)
{
    bytes_free(&schedule->name);
    bytes_free(&schedule->request_id);
    system_user_free(&schedule->user);
    bytes_free(&schedule->group);
    bytes_free(&schedule->options);
    timetable_free(&schedule->timetable);
    bytes_free(&schedule->cause);
}

void schedule_event_free(struct schedule_event *event)
{
    free(event->name);
    free(event->group);
    free(event->cause);
}

void schedule_request_clear_views(struct schedule_request *request)
{
    ARRAY_FOREACH(view, request->views) {
        schedule_free(&view->schedule);
        bytes_free(&view->cwd);
    }
    request->views.count = 0;
}

void schedule_request_free(struct schedule_request *request)
{
    bytes_free(&request->name);
    bytes_free(&request->request_id);
    system_user_free(&request->user);
    ranges_free(&request->closed_groups);
    schedule_free(&request->schedule);
    context_free(&request->context);
    schedule_request_clear_views(request);
    free(request->views.items);
}
