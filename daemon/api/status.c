/* The method Status, which is served from memory. */
#include <unistd.h>

#include "api/batch_status.h"
#include "api/bookings.h"
#include "api/message.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"
#include "common/wire.h"
#include "log/log_file.h"

#define ARGV_SHOWN_BYTES 1024

/* As many whole arguments as fit, and then a part of the next. */
static json_t *render_short_argv(const struct bytes *argv)
{
    AUTO_BYTES struct bytes shown = {0};

    if (argv->size <= ARGV_SHOWN_BYTES)
        return wire_from_strings(argv);
    bytes_add(&shown, argv->data, ARGV_SHOWN_BYTES);
    strings_add(&shown, "...");
    return wire_from_strings(&shown);
}

static bool may_see(const struct call *call, const struct claim *claim)
{
    return call->caller->uid == 0 || call->caller->uid == claim->context.uid;
}

static void add_idle_worker(json_t *object, const struct call *call, struct child_status child)
{
    json_t *worker = json_pack("{s:b}", "exiting", child.worker_leaves);

    if (may_see(call, child.served))
        render_set(worker, "argv", render_short_argv(&child.served->argv));
    render_set(object, "idle_worker", worker);
    bookings_add_claim(object, call->server, child.served);
}

static json_t *render_child(const struct call *call, size_t index, struct child_status child)
{
    const struct claim *claim = child.claim;
    bool is_visible = claim && may_see(call, claim);
    json_t *object = json_object();

    render_set(object, "index", json_integer((json_int_t)index));
    render_set(object, "job", is_visible ? json_integer(claim->job) : json_null());
    render_set(object, "busy", json_boolean(claim));
    render_set(object, "started", json_integer(child.started));
    if (claim && claim->ticket.child == (int32_t)index)
        bookings_add_claim(object, call->server, claim);
    if (child.served)
        add_idle_worker(object, call, child);
    if (!is_visible)
        return object;
    render_set(object, "argv", render_short_argv(&claim->argv));
    render_set(object, "started_at_ms", json_integer(claim->started_at_ms));
    render_set(object, "suspended", json_boolean(claim->status.is_suspended));
    if (claim->holders.count > 0)
        render_set(object, "holders", render_holders(&claim->holders));
    return object;
}

static json_t *render_settings(const struct call *call, const struct group_state *group)
{
    json_t *object = json_object();

    STRINGS_FOREACH(entry, &group->settings.given) {
        AUTO_FREE char *copy = xstrdup(entry);
        char *value = copy;
        const struct setting *row = settings_find(group_setting_table, strsep(&value, "="));

        if (!row->is_private || identity_is_admin(call->caller))
            render_set(object, row->key, json_string(value));
    }
    return object;
}

static json_t *render_shutdown(const struct drain_record *record)
{
    bool has_deadline = record->deadline_ms != NEVER;

    if (record->life == LIFE_RUNNING || record->life == LIFE_TERMINATED)
        return json_null();
    int64_t left_ms = has_deadline ? record->deadline_ms - clock_steady_ms() : 0;
    return json_pack("{s:b,s:I,s:o}", "keep_queued", record->keep_queued, "quiet_period_ms",
                     (json_int_t)record->quiet_ms, "deadline_at_ms",
                     render_optional(clock_wall_ms() + left_ms, has_deadline));
}

static json_t *render_numbers(const int64_t *numbers, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(numbers[i]));
    return list;
}

static json_t *render_histogram(const struct histogram *histogram)
{
    return json_pack("{s:o,s:o,s:I}", "bounds_ms",
                     render_numbers(histogram_bounds_ms, HISTOGRAM_BOUNDS), "counts",
                     render_numbers(histogram->counts, HISTOGRAM_BOUNDS + 1), "sum_ms",
                     (json_int_t)histogram->sum_ms);
}

static void add_metrics(json_t *object, const struct group_metrics *metrics)
{
    json_t *results = render_counts(metrics->results);

    json_object_del(results, job_state_name(JOB_QUEUED));
    json_object_del(results, job_state_name(JOB_RUNNING));
    render_set(object, "results", results);
    render_set(object, "capped_outputs", json_integer(metrics->capped_outputs));
    render_set(object, "lost_outputs", json_integer(metrics->lost_outputs));
    render_set(object, "wait_time", render_histogram(&metrics->wait_time));
    render_set(object, "run_time", render_histogram(&metrics->run_time));
}

static json_t *render_hooks(const struct call *call, const struct group_status *status)
{
    const struct hook_failures *failures = &status->metrics->hook_failures;
    bool is_visible = call->caller->uid == 0 || call->caller->uid == failures->last_uid;

    return json_pack("{s:I,s:I,s:o}", "backlog", (json_int_t)status->hooks, "failed",
                     (json_int_t)failures->count, "last_failed_job",
                     render_optional(failures->last_job, failures->last_job && is_visible));
}

static json_t *render_group(const struct call *call, const struct group_state *group,
                            bool with_metrics)
{
    const struct scheduler *scheduler = call->server->scheduler;
    const struct group_status status = status_of_group(scheduler, group->id);
    const struct drain_record drain =
        group->drain.life != LIFE_RUNNING ? group->drain : status_of_daemon(scheduler).drain;
    json_t *object = json_object(), *children = json_array();

    for (size_t i = 0; i < status.children; i++) {
        const struct child_status child = status_of_child(scheduler, group->id, i);

        if (i < (size_t)group->size || child.claim)
            json_array_append_new(children, render_child(call, i, child));
    }
    render_set(object, "name", json_string(group->name));
    render_set(object, "state", json_string(life_name(status.life)));
    render_set(object, "chooser", json_string(chooser_name(group->settings.chooser)));
    render_set(object, "paused", json_boolean(group->paused));
    render_set(object, "children", children);
    render_set(object, "size", json_integer(group->size));
    render_set(object, "jobs", render_counts(status.jobs));
    render_set(object, "on_finish", render_hooks(call, &status));
    render_set(object, "settings", render_settings(call, group));
    render_set(object, "from_file", json_boolean(group->from_file));
    render_set(object, "shutdown", render_shutdown(&drain));
    if (with_metrics)
        add_metrics(object, status.metrics);
    return object;
}

static void reply(struct call *call)
{
    const struct problem *storage = status_of_daemon(call->server->scheduler).storage;

    render_set(call->prepared, "storage",
               storage->kind ? message_text(storage->message) : json_null());
    render_set(call->prepared, "log",
               log_file_path() ? message_text(log_file_path()) : json_null());
    call_reply_prepared(call);
}

void status_get(struct call *call, json_t *parameters)
{
    const struct scheduler *scheduler = call->server->scheduler;
    const char *name = NULL;
    bool with_metrics = false;
    int64_t batch_limit = BATCHES_USUAL;
    const struct group_state *only;

    if (!parameters_read(call, parameters, TEXT("group", &name), BOOL("metrics", &with_metrics),
                         INTEGER("batch_limit", &batch_limit, 0, BATCHES_MAX)) ||
        !parameters_group(call, name, &only))
        return;
    scheduler_catch_up(call->server->scheduler);
    const struct daemon_status daemon = status_of_daemon(scheduler);
    json_t *groups = json_array();
    GROUP_STATES_FOREACH(group, scheduler)
        if (!only || group == only)
            json_array_append_new(groups, render_group(call, group, with_metrics));
    call->prepared = json_pack("{s:i,s:s,s:s,s:I,s:o,s:o}", "pid", getpid(), "version",
                               EXECGROUP_VERSION, "state", life_name(daemon.drain.life),
                               "started_at_ms", (json_int_t)call->server->started_at_ms, "shutdown",
                               render_shutdown(&daemon.drain), "groups", groups);
    batch_status_add(call->prepared, call, only, batch_limit);
    if (bookings_exist(scheduler))
        render_set(call->prepared, "resources", bookings_render_totals(call));
    /* Nothing tells the daemon that a full disk has room again, so it looks. */
    if (daemon.storage->kind && !daemon.store_fails)
        call_after_round(call, reply);
    else
        reply(call);
}
