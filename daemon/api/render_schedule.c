#include "api/render_schedule.h"

#include "api/render.h"
#include "common/wire.h"

static json_t *optional_text(const struct bytes *text)
{
    return text->size > 0 ? json_string(text->data) : json_null();
}

static void add_definition(json_t *object, const struct schedule *schedule)
{
    const struct timetable *table = &schedule->timetable;

    render_set(object, "cron", optional_text(&table->cron));
    render_set(object, "every_ms", render_optional(table->every_ms, table->every_ms));
    render_set(object, "tz", optional_text(&table->zone));
    render_set(object, "jitter_ms", json_integer(table->jitter_ms));
    render_set(object, "overlap", json_string(schedule->queues ? "queue" : "skip"));
    render_set(object, "missed", json_string(schedule->skips_missed ? "skip" : "once"));
    render_set(object, "keep", json_integer(schedule->keep));
    render_set(object, "paused", json_boolean(schedule->is_paused));
    render_set(object, "created_at_ms", json_integer(table->created_at_ms));
    render_set(object, "next_at_ms",
               render_optional(table->next_at_ms, table->next_at_ms != NEVER));
}

static json_t *optional_number(int64_t value)
{
    return render_optional(value, value != OPTION_UNSET);
}

static void add_job_options(json_t *object, const struct options *options)
{
    AUTO_BYTES struct bytes resources = {0};

    render_set(object, "key", options->key ? json_string(options->key) : json_null());
    render_set(object, "priority", optional_number(options->priority));
    render_set(object, "slots", optional_number(options->slots));
    render_set(object, "timeout_ms", optional_number(options->timeout_ms));
    render_set(object, "retries", optional_number(options->retries));
    options_apply_resources(options, &resources);
    render_resources(object, &resources, NULL);
}

static void add_job(json_t *object, const struct schedule_view *view)
{
    AUTO_OPTIONS struct options options;

    options_read(&options, view->schedule.options.data);
    render_set(object, "group", optional_text(&view->schedule.group));
    render_set(object, "argv", wire_from_strings(&options.argv));
    render_set(object, "shell", json_boolean(options.shell == 1));
    render_set(object, "cwd", wire_from_bytes(view->cwd.data, view->cwd.size));
    if (view->is_detailed)
        add_job_options(object, &options);
}

static json_t *render_firing(const struct schedule *schedule, struct firing firing)
{
    if (!firing.at_ms)
        return json_null();
    return json_pack("{s:I,s:s,s:o?}", "at_ms", (json_int_t)firing.at_ms, "outcome",
                     firing_outcome_name(firing.outcome), "cause",
                     firing.outcome == FIRING_FIRED ? NULL : optional_text(&schedule->cause));
}

static json_t *render_result(const struct schedule *schedule)
{
    if (!schedule->last_result.job)
        return json_null();
    return json_pack("{s:I,s:s,s:I}", "job", (json_int_t)schedule->last_result.job, "state",
                     job_state_name(phase_state(schedule->last_result.phase % PHASE_COUNT)),
                     "at_ms", (json_int_t)schedule->last_result.at_ms);
}

static void add_history(json_t *object, const struct schedule *schedule)
{
    json_t *firings = json_object();

    for (enum firing_outcome each = 0; each < FIRING_OUTCOMES; each++)
        render_set(firings, firing_outcome_name(each), json_integer(schedule->firings[each]));
    render_set(object, "firings", firings);
    render_set(object, "unfinished", json_integer(schedule->unfinished));
    render_set(object, "last_firing", render_firing(schedule, schedule->last_firing));
    render_set(object, "last_problem", render_firing(schedule, schedule->last_problem));
    render_set(object, "last_job", render_optional(schedule->last_job, schedule->last_job));
    render_set(object, "last_result", render_result(schedule));
    render_set(object, "last_success_at_ms",
               render_optional(schedule->last_success_at_ms, schedule->last_success_at_ms));
}

static void add_times(json_t *object, const struct schedule_view *view)
{
    json_t *times = json_array(), *offsets = json_array();

    for (size_t i = 0; i < view->time_count; i++) {
        json_array_append_new(times, json_integer(view->times[i].at_ms));
        json_array_append_new(offsets, json_integer(view->times[i].utc_offset_s));
    }
    render_set(object, "next_times_at_ms", times);
    render_set(object, "next_utc_offsets_s", offsets);
}

json_t *render_schedule(struct server *server, const struct schedule_view *view)
{
    const struct schedule *schedule = &view->schedule;
    json_t *object = json_object();

    render_set(object, "name", optional_text(&schedule->name));
    render_set(object, "uid", json_integer(schedule->uid));
    render_set(object, "user", json_string(user_names_of_user(&server->names, schedule->uid)));
    add_definition(object, schedule);
    add_job(object, view);
    add_history(object, schedule);
    if (view->is_detailed)
        add_times(object, view);
    return object;
}
