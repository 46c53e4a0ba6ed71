/* The methods Resources and Usage. */
#include <math.h>
#include <stdlib.h>

#include "api/bookings.h"
#include "api/message.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"

static void add_enforcement(json_t *resource, struct enforcement enforcement)
{
    render_set(resource, "enforced", json_boolean(enforcement.is_on));
    if (enforcement.obstacle)
        render_set(resource, "not_enforced", json_string(enforcement.obstacle));
}

static json_t *render_totals(const struct call *call)
{
    const struct daemon_status daemon = status_of_daemon(call->server->scheduler);
    json_t *totals = bookings_render_totals(call);

    add_enforcement(json_array_get(totals, 0), daemon.core_limits);
    add_enforcement(json_array_get(totals, 1), daemon.memory_limits);
    return totals;
}

static void add_survey(json_t *device, const struct gpu *gpu)
{
    render_set(device, "index", json_integer(gpu->index));
    render_set(device, "model", message_text(gpu->model));
    render_set(device, "memory", render_optional(gpu->memory, gpu->memory >= 0));
    render_set(device, "used_memory", render_optional(gpu->used_memory, gpu->used_memory >= 0));
}

/* Removes it from the list. NULL if it is not there. */
static json_t *take_device(json_t *devices, const char *name)
{
    for (size_t i = 0; i < json_array_size(devices); i++) {
        json_t *device = json_array_get(devices, i);

        if (strcmp(json_string_value(json_object_get(device, "name")), name) != 0)
            continue;
        json_incref(device);
        json_array_remove(devices, i);
        return device;
    }
    return NULL;
}

/* In the driver's order, and then those that it does not list. */
static json_t *render_devices(const struct call *call, const struct gpu_survey *survey)
{
    json_t *unsorted = bookings_render_devices(call), *devices = json_array();

    ARRAY_FOREACH(gpu, survey->devices) {
        json_t *device = take_device(unsorted, gpu->uuid);

        if (!device)
            continue;
        add_survey(device, gpu);
        json_array_append_new(devices, device);
    }
    json_array_extend(devices, unsorted);
    json_decref(unsorted);
    return devices;
}

static void reply(struct call *call)
{
    scheduler_catch_up(call->server->scheduler);
    const struct gpu_survey survey = status_of_gpus(call->server->scheduler);
    json_t *devices = render_devices(call, &survey);
    call_reply(call, json_pack("{s:o,s:o,s:o}", "resources", render_totals(call), "gpus", devices,
                               "gpu_trouble",
                               *survey.trouble ? message_text(survey.trouble) : json_null()));
}

void resources_get(struct call *call, json_t *parameters)
{
    if (parameters_read(call, parameters))
        call_after_gpus(call, reply);
}

static int compare_usage(const void *left, const void *right)
{
    const struct user_usage *a = left, *b = right;

    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static json_t *render_usage(struct server *server, const struct user_usage *usage)
{
    json_t *object = bookings_render_user(server, usage->uid);

    render_set(object, "used_ms", json_integer(llround(usage->seconds * 1000)));
    render_set(object, "share", json_real(usage->share));
    return object;
}

void resources_get_usage(struct call *call, json_t *parameters)
{
    struct scheduler *scheduler = call->server->scheduler;
    struct plan plan = {0};

    if (!parameters_read(call, parameters))
        return;
    json_t *users = json_array();

    scheduler_catch_up(scheduler);
    status_usage(scheduler, &plan);
    if (plan.users.count > 1)
        qsort(plan.users.items, plan.users.count, sizeof(struct user_usage), compare_usage);
    ARRAY_FOREACH(usage, plan.users)
        json_array_append_new(users, render_usage(call->server, usage));
    plan_free(&plan);
    call_reply(call,
               json_pack("{s:o,s:I}", "users", users, "half_life_ms",
                         (json_int_t)status_of_daemon(scheduler).settings->usage_half_life_ms));
}
