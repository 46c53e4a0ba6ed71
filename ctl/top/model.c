#include "ctl/top/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/job_state.h"
#include "ctl/client/field.h"
#include "ctl/top/job_text.h"
#include "ctl/view/describe.h"

enum {
    PATIENCE_MS = 5000,
    SEARCHED_FINISHED = 1000,
};

const json_t *model_groups(const struct model *model)
{
    return json_object_get(model->status, "groups");
}

size_t model_group_index(const struct model *model)
{
    for (size_t i = 0; i < json_array_size(model_groups(model)); i++)
        if (field_is(json_array_get(model_groups(model), i), "name", model->group))
            return i;
    return 0;
}

const json_t *model_group(const struct model *model)
{
    return json_array_get(model_groups(model), model_group_index(model));
}

struct row model_selection(const struct model *model)
{
    return model->cursor < model->rows.count ? model->rows.items[model->cursor] : (struct row){0};
}

void model_notify(struct model *model, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(model->notice, sizeof(model->notice), format, arguments);
    va_end(arguments);
}

/* The reply, or NULL. A job or group may vanish between two questions, so errors are silent. */
static json_t *ask(struct model *model, const char *method, json_t *parameters, struct reply *reply)
{
    return connection_ask(&model->watch.queries, method, parameters, PATIENCE_MS, reply);
}

bool model_call(struct model *model, const char *method, json_t *parameters, struct reply *reply)
{
    if (ask(model, method, parameters, reply))
        return true;
    model_notify(model, "%s",
                 reply->error ? field_text(reply->parameters, "message") : "The daemon is away");
    return false;
}

static void choose_group(struct model *model, const json_t *group)
{
    snprintf(model->group, sizeof(model->group), "%s", field_text(group, "name"));
}

/* The first group with work, else the first. */
static void choose_first_group(struct model *model)
{
    ELEMENTS_FOREACH(group, model_groups(model)) {
        struct tally tally = tally_of(json_object_get(group, "jobs"));

        if (!*model->group && tally.finished < tally.total)
            choose_group(model, group);
    }
    choose_group(model, model_group(model));
}

static void note_peaks(struct model *model)
{
    json_t *peaks = json_object();

    ELEMENTS_FOREACH(group, model_groups(model)) {
        struct tally tally = tally_of(json_object_get(group, "jobs"));
        json_int_t now = tally.queued + tally.running, before = 0, peak = 0;

        json_unpack(json_object_get(model->peaks, field_text(group, "name")), "[II]", &before,
                    &peak);
        json_object_set_new(peaks, field_text(group, "name"),
                            json_pack("[II]", now, now > before || now == 0 ? now : peak));
    }
    json_decref(model->peaks);
    model->peaks = peaks;
}

/* Those of its unfinished batches or, if that is more, those since it last got new jobs. */
int64_t model_recently_done(const struct model *model, const json_t *group)
{
    json_int_t now = 0, peak = 0, in_batches = 0;

    json_unpack(json_object_get(model->peaks, field_text(group, "name")), "[II]", &now, &peak);
    ELEMENTS_FOREACH(batch, json_object_get(model->status, "batches"))
        if (field_is(batch, "group", field_text(group, "name")))
            in_batches += field_number(batch, "done");
    return MAX(in_batches, peak - now);
}

static const json_t *find_job(const struct model *model, int64_t id)
{
    ELEMENTS_FOREACH(job, model->jobs)
        if (field_number(job, "id") == id)
            return job;
    return NULL;
}

/* Takes `states`. Either that or `limit` may be unset. */
static void list_jobs(struct model *model, json_t *states, int limit)
{
    AUTO_REPLY struct reply reply = {0};
    json_t *parameters = json_pack("{s:{s:s,s:o*},s:o*}", "select", "group", model->group, "states",
                                   states, "limit", limit ? json_integer(limit) : NULL);

    json_array_extend(model->jobs, json_object_get(ask(model, "List", parameters, &reply), "jobs"));
}

/* The finished states that the filter names, so that old failures are found; else all of them. */
static json_t *searched_states(const struct model *model)
{
    json_auto_t *named = json_array(), *all = json_array();

    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++) {
        if (!job_state_is_final(state))
            continue;
        json_array_append_new(all, json_string(job_state_name(state)));
        if (strstr(model->filter.data, job_state_name(state)))
            json_array_append_new(named, json_string(job_state_name(state)));
    }
    return json_incref(json_array_size(named) ? named : all);
}

/* The selected job stays listed when newer ones have pushed it out. */
static void list_followed(struct model *model)
{
    AUTO_REPLY struct reply reply = {0};

    if (!model->followed || find_job(model, model->followed))
        return;
    json_t *job = json_object_get(
        ask(model, "Show", json_pack("{s:I}", "id", (json_int_t)model->followed), &reply), "job");
    if (field_is(job, "group", model->group))
        json_array_insert(model->jobs,
                          field_is(job, "state", "queued") ? json_array_size(model->jobs) : 0, job);
}

static void read_jobs(struct model *model)
{
    json_decref(model->jobs);
    model->jobs = json_array();
    if (model->filter.size) {
        list_jobs(model, searched_states(model), SEARCHED_FINISHED);
        list_jobs(model, json_pack("[s,s]", "queued", "running"), 0);
    } else {
        list_jobs(model, NULL, 0);
    }
    list_followed(model);
}

static void add_row(struct model *model, const json_t *object, int64_t id, const json_t *job)
{
    if ((id && id == model->followed) ||
        job_text_matches(job ? job : object, bytes_text(&model->filter)))
        *ARRAY_ADD(model->rows) = (struct row){object, id, job};
}

static void add_child(struct model *model, const json_t *child)
{
    int64_t id = field_number(child, "job");

    add_row(model, child, id, id ? find_job(model, id) : NULL);
}

/* The children were read a moment earlier, so a job may have started or ended in between. */
static void add_job(struct model *model, const json_t *job)
{
    int64_t id = field_number(job, "id");

    for (size_t i = 0; i < model->child_rows; i++)
        if (model->rows.items[i].id == id)
            return;
    if (!field_is(job, "state", "running") || id == model->followed)
        add_row(model, job, id, job);
}

static void build_rows(struct model *model)
{
    const json_t *children = json_object_get(model_group(model), "children");
    const json_t *jobs = model->jobs;

    model->rows.count = 0;
    ELEMENTS_FOREACH(child, children)
        if (field_flag(child, "busy") || field_given(child, "idle_worker") ||
            json_array_size(children) <= FEW_CHILDREN)
            add_child(model, child);
    model->child_rows = model->rows.count;
    ELEMENTS_FOREACH(job, jobs)
        if (field_is(job, "state", "queued"))
            add_job(model, job);
    for (size_t i = json_array_size(jobs); i-- > 0;) {
        const json_t *job = json_array_get(jobs, i);

        if (!field_is(job, "state", "queued"))
            add_job(model, job);
    }
}

/* On the followed job if it is there, else on the first job. */
static void place_cursor(struct model *model)
{
    size_t first = model->rows.count;

    for (size_t i = model->rows.count; i-- > 0;)
        if (model->rows.items[i].id)
            first = i;
    if (model->followed && model_selection(model).id == model->followed)
        return;
    model->cursor = first;
    for (size_t i = first; i < model->rows.count && model->followed; i++)
        if (model->rows.items[i].id == model->followed)
            model->cursor = i;
    model->followed = model_selection(model).id;
}

static void read_output(struct model *model)
{
    AUTO_REPLY struct reply reply = {0};
    json_int_t id = model_selection(model).id;

    if (id)
        ask(model, "Logs", json_pack("{s:I}", "id", id), &reply);
    for (enum stream_kind kind = 0; kind < STREAM_COUNT; kind++)
        tail_read(&model->output[kind], &reply, kind);
}

void model_refresh(struct model *model)
{
    AUTO_REPLY struct reply reply = {0};

    if (!watch_is_open(&model->watch) && watch_open(&model->watch, model->socket_path, NULL))
        throughput_forget(&model->throughput);
    if (!ask(model, "Status", json_pack("{s:b}", "metrics", true), &reply)) {
        connection_close(&model->watch.queries);
        return;
    }
    json_decref(model->status);
    model->status = json_incref(reply.parameters);
    throughput_observe(&model->throughput, model_groups(model), clock_steady_ms());
    choose_first_group(model);
    note_peaks(model);
    read_jobs(model);
    build_rows(model);
    place_cursor(model);
    read_output(model);
}

bool model_is_moving(const struct model *model)
{
    bool moving = !watch_is_open(&model->watch);

    ELEMENTS_FOREACH(group, model_groups(model))
        moving |= tally_busy(group) + tally_idle_workers(group) > 0 ||
                  throughput_of(&model->throughput, field_text(group, "name")) > 0;
    return moving;
}

void model_move_cursor(struct model *model, int rows)
{
    size_t left = (size_t)abs(rows), step = rows < 0 ? SIZE_MAX : 1;

    for (size_t at = model->cursor + step; at < model->rows.count && left > 0; at += step) {
        if (model->rows.items[at].id) {
            model->cursor = at;
            left--;
        }
    }
    model->followed = model_selection(model).id;
}

void model_move_group(struct model *model, int step)
{
    size_t count = json_array_size(model_groups(model));

    if (count == 0)
        return;
    size_t index = (model_group_index(model) + count + (size_t)step) % count;
    choose_group(model, json_array_get(model_groups(model), index));
    model->followed = 0;
}

void model_free(struct model *model)
{
    watch_close(&model->watch);
    json_decref(model->status);
    json_decref(model->jobs);
    json_decref(model->peaks);
    bytes_free(&model->filter);
    bytes_free(&model->typed);
    throughput_forget(&model->throughput);
    bytes_free(&model->output[STREAM_STDOUT]);
    bytes_free(&model->output[STREAM_STDERR]);
    free(model->rows.items);
}
