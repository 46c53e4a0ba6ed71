/* The methods that add, change, run and show schedules. */
#include <inttypes.h>

#include "api/job_options.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/permits.h"
#include "api/render_schedule.h"
#include "common/cron.h"
#include "common/duration.h"
#include "common/limits.h"
#include "common/text.h"

#define ONE_REPLY_SCHEDULES 1000
#define ONE_REPLY_BYTES (4 << 20)

struct schedule_call {
    struct schedule_request asked;
    json_t *listed; /* not sent yet */
    size_t bytes;
};

static void release(struct call *call)
{
    struct schedule_call *state = call->state;

    permits_forget_call(call);
    schedule_request_free(&state->asked);
    json_decref(state->listed);
}

static struct schedule_request *asked_by(const struct call *call)
{
    return &((struct schedule_call *)call->state)->asked;
}

static struct schedule_request *begin(struct call *call)
{
    call_add_state(call, sizeof(struct schedule_call), release);
    asked_by(call)->request.kind = call->method->request;
    asked_by(call)->uid = call->caller->uid;
    return asked_by(call);
}

/* Those of the next functions that take a call have ended it if they fail. */
static bool refuse(struct call *call, const char *message)
{
    call_refuse(call, PROBLEM_INVALID, "%s", message);
    return false;
}

static bool read_name(struct call *call, const char *name)
{
    AUTO_BYTES struct bytes escaped = {0};

    if (!name)
        return parameters_refuse(call, "name");
    text_escape(&escaped, name, strlen(name));
    bytes_add_text(&asked_by(call)->name, name);
    return (*name && strlen(name) <= SCHEDULE_NAME_BYTES && strcmp(escaped.data, name) == 0) ||
           refuse(call, "a schedule's name must have 1 to 255 bytes, and no control characters");
}

static bool read_request_id(struct call *call, const char *text, struct bytes *target)
{
    bytes_add_text(target, text ? text : "");
    return !text || (*text && target->size <= LIMIT_TEXT_BYTES) ||
           refuse(call, "the request id must have 1 to 1024 bytes");
}

static bool read_user(struct call *call, const char *user, bool may_be_all)
{
    struct schedule_request *asked = asked_by(call);
    struct problem problem;

    if (!parameters_user(call, user, &asked->uid, &problem)) {
        call_fail(call, &problem);
        return false;
    }
    return may_be_all || asked->uid != EVERY_USER ||
           refuse(call, "a schedule belongs to one user, not to all");
}

static void reply_with_schedule(struct call *call)
{
    call_reply(call, json_pack("{s:o}", "schedule",
                               render_schedule(call->server, asked_by(call)->views.items)));
}

/* `is_second` says which of the two words it is. The first is the default. */
static bool read_choice(const char *name, const char *text, const char *first, const char *second,
                        bool *is_second, struct problem *problem)
{
    *is_second = text && strcmp(text, second) == 0;
    return !text || *is_second || strcmp(text, first) == 0 ||
           problem_set(problem, PROBLEM_INVALID, "%s must be %s or %s", name, first, second);
}

static bool read_times(const char *cron, const char *zone, struct timetable *table,
                       struct problem *problem)
{
    bytes_add_text(&table->cron, cron ? cron : "");
    bytes_add_text(&table->zone, zone ? zone : "");
    if (!cron == (table->every_ms < 0))
        return problem_set(problem, PROBLEM_INVALID,
                           "a schedule takes either a cron expression or an interval");
    if (!cron && zone)
        return problem_set(problem, PROBLEM_INVALID, "a time zone is for a cron expression");
    if (!cron)
        return table->every_ms >= SCHEDULE_INTERVAL_MIN_MS ||
               problem_set(problem, PROBLEM_INVALID, "the interval must be at least %d ms",
                           SCHEDULE_INTERVAL_MIN_MS);
    AUTO_TIME_ZONE struct time_zone *opened = time_zone_open(zone, problem);

    table->every_ms = 0;
    return opened && cron_parse(cron, &(struct cron){0}, problem);
}

static bool check_job_fields(json_t *job, struct problem *problem)
{
    const char *field;
    json_t *value;

    json_object_foreach(job, field, value) {
        const struct job_option *row = job_option_find(field, strlen(field));

        if (row && !row->schedulable && !json_is_null(value) && !json_is_false(value))
            return problem_set(problem, PROBLEM_INVALID, "a schedule's jobs cannot have %s%s%s",
                               row->name ? "--" : "", row->name ? row->name : field,
                               strcmp(field, "label") == 0 ? ": their label is its name" : "");
    }
    return true;
}

static bool check_job(struct call *call, struct problem *problem)
{
    struct schedule_request *asked = asked_by(call);
    AUTO_OPTIONS struct options options;

    options_read(&options, asked->schedule.options.data);
    const struct group_state *group =
        status_group_by_name(call->server->scheduler, options.group, problem);

    bytes_add_text(&asked->schedule.group, options.group);
    job_options_note_closed(call, group, &asked->closed_groups);
    if (asked->closed_groups.list.count > 0)
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "group '%s' does not allow you to submit to it", options.group);
    if (asked->schedule.options.size > SCHEDULE_OPTIONS_BYTES)
        return problem_set(problem, PROBLEM_INVALID, "a schedule's command takes at most %d KiB",
                           SCHEDULE_OPTIONS_BYTES >> 10);
    return group && (bytes_text(&options.argv)[0] ||
                     problem_set(problem, PROBLEM_INVALID, "the job has no command"));
}

static void send_addition(struct call *call)
{
    if (identity_is_admin(call->caller) || asked_by(call)->schedule.user.was_looked_up)
        call_send(call, &asked_by(call)->request, reply_with_schedule);
    else
        call_refuse(call, PROBLEM_UNAVAILABLE, "the name service cannot say who you are just now");
}

void schedule_methods_add(struct call *call, json_t *parameters)
{
    struct schedule_request *asked = begin(call);
    struct schedule *schedule = &asked->schedule;
    const char *name = NULL, *cron = NULL, *zone = NULL, *overlap = NULL, *missed = NULL;
    const char *request_id = NULL;
    struct problem problem = {0};
    json_t *job = NULL;

    *schedule = (struct schedule){
        .uid = asked->uid, .keep = SCHEDULE_KEEP_DEFAULT, .timetable.every_ms = -1};
    if (!parameters_read(call, parameters, TEXT("name", &name), TEXT("cron", &cron),
                         INTEGER("every_ms", &schedule->timetable.every_ms, 0, DURATION_MAX_MS),
                         INTEGER("jitter_ms", &schedule->timetable.jitter_ms, 0, DURATION_MAX_MS),
                         TEXT("tz", &zone), TEXT("overlap", &overlap), TEXT("missed", &missed),
                         INTEGER("keep", &schedule->keep, 1, SCHEDULE_KEEP_MAX),
                         OBJECT("job", &job), TEXT("request_id", &request_id)) ||
        !read_name(call, name) || !read_request_id(call, request_id, &schedule->request_id))
        return;
    schedule->name = bytes_copy(&asked->name);
    if (read_times(cron, zone, &schedule->timetable, &problem) &&
        read_choice("overlap", overlap, "skip", "queue", &schedule->queues, &problem) &&
        read_choice("missed", missed, "once", "skip", &schedule->skips_missed, &problem) &&
        check_job_fields(job, &problem) &&
        job_options_encode_shared(call, job, &schedule->options, &asked->context, &problem) &&
        check_job(call, &problem))
        permits_look_up(call, asked->uid, &schedule->user, send_addition);
    else
        call_fail(call, &problem);
}

void schedule_methods_act(struct call *call, json_t *parameters)
{
    struct request *request = &begin(call)->request;
    const char *name = NULL, *user = NULL;

    if (parameters_read(call, parameters, TEXT("name", &name), TEXT("user", &user)) &&
        read_name(call, name) && read_user(call, user, false))
        call_send(call, request,
                  request->kind == REQUEST_SCHEDULE_SHOW ? reply_with_schedule
                                                         : call_reply_prepared);
}

static void reply_with_job(struct call *call)
{
    int64_t job = asked_by(call)->job;

    connection_pin(call->connection, (struct range){job, job}, true);
    call_reply(call, json_pack("{s:I}", "id", (json_int_t)job));
}

static void send_run(struct call *call)
{
    struct schedule_request *asked = asked_by(call);

    asked->terminal = asked->uid == call->caller->uid ? identity_terminal(call->caller) : 0;
    GROUP_STATES_FOREACH(group, call->server->scheduler)
        job_options_note_closed(call, group, &asked->closed_groups);
    call_send(call, &asked->request, reply_with_job);
}

void schedule_methods_run(struct call *call, json_t *parameters)
{
    struct schedule_request *asked = begin(call);
    const char *name = NULL, *user = NULL, *request_id = NULL;

    if (parameters_read(call, parameters, TEXT("name", &name), TEXT("user", &user),
                        TEXT("request_id", &request_id)) &&
        read_name(call, name) && read_user(call, user, false) &&
        read_request_id(call, request_id, &asked->request_id))
        permits_look_up(call, asked->uid, &asked->user, send_run);
}

static void on_page(struct call *call);

static void read_page(struct call *call)
{
    call_send(call, &asked_by(call)->request, on_page);
}

/* Returns whether the one reply of a call without `more` has overflowed. */
static bool take_page(struct call *call, struct schedule_call *state)
{
    bool overflows = false;

    ARRAY_FOREACH(view, state->asked.views) {
        overflows = !call->more && (json_array_size(state->listed) >= ONE_REPLY_SCHEDULES ||
                                    state->bytes >= ONE_REPLY_BYTES);
        if (!overflows)
            json_array_append_new(state->listed, render_schedule(call->server, view));
        state->bytes += view->schedule.options.size;
    }
    schedule_request_clear_views(&state->asked);
    return overflows;
}

static void on_page(struct call *call)
{
    struct schedule_call *state = call->state;
    bool is_truncated = take_page(call, state);

    if (state->asked.request.finished || is_truncated) {
        call_reply(call,
                   json_pack("{s:O,s:b}", "schedules", state->listed, "truncated", is_truncated));
        return;
    }
    if (call->more) {
        call_stream(call, json_pack("{s:o}", "schedules", state->listed));
        state->listed = json_array();
    }
    call->resume = read_page;
    connection_wake(call->connection);
}

void schedule_methods_list(struct call *call, json_t *parameters)
{
    struct schedule_request *asked = begin(call);
    const char *user = NULL;

    asked->uid = asked->uid == 0 ? EVERY_USER : asked->uid;
    if (!parameters_read(call, parameters, TEXT("user", &user)) || !read_user(call, user, true))
        return;
    asked->after_uid = asked->uid == EVERY_USER ? 0 : asked->uid;
    asked->request.is_paged = true;
    ((struct schedule_call *)call->state)->listed = json_array();
    read_page(call);
}
