#include "ctl/top/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "ctl/client/field.h"
#include "ctl/view/describe.h"

enum {
    PATIENCE_MS = 5000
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

static void add_job(struct model *model, const json_t *job)
{
    *ARRAY_ADD(model->rows) = (struct row){job, field_number(job, "id")};
}

static void build_rows(struct model *model)
{
    const json_t *children = json_object_get(model_group(model), "children");
    const json_t *jobs = json_object_get(model->listing, "jobs");

    model->rows.count = 0;
    ELEMENTS_FOREACH(child, children)
        if (field_flag(child, "busy") || json_array_size(children) <= FEW_CHILDREN)
            *ARRAY_ADD(model->rows) = (struct row){child, field_number(child, "job")};
    model->child_rows = model->rows.count;
    ELEMENTS_FOREACH(job, jobs)
        if (field_is(job, "state", "queued"))
            add_job(model, job);
    for (size_t i = json_array_size(jobs); i-- > 0;) {
        const json_t *job = json_array_get(jobs, i);

        if (!field_is(job, "state", "queued") && !field_is(job, "state", "running"))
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

static void replace(json_t **old, json_t *new)
{
    json_decref(*old);
    *old = json_incref(new);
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
    replace(&model->status, reply.parameters);
    throughput_observe(&model->throughput, model_groups(model), clock_steady_ms());
    choose_first_group(model);
    replace(&model->listing,
            ask(model, "List", json_pack("{s:{s:s}}", "select", "group", model->group), &reply));
    build_rows(model);
    place_cursor(model);
    read_output(model);
}

bool model_is_moving(const struct model *model)
{
    bool moving = !watch_is_open(&model->watch);

    ELEMENTS_FOREACH(group, model_groups(model))
        moving |= tally_busy(group) > 0 ||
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
    json_decref(model->listing);
    throughput_forget(&model->throughput);
    bytes_free(&model->output[STREAM_STDOUT]);
    bytes_free(&model->output[STREAM_STDERR]);
    free(model->rows.items);
}
