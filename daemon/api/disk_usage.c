#include "api/disk_usage.h"

#include <fcntl.h>
#include <stdlib.h>

#include "api/background.h"
#include "api/disk_meter.h"
#include "api/methods.h"
#include "api/parameters.h"
#include "api/render.h"

#define PATIENCE_US 100000
/* After a measurement that is not quick, it rests this many times as long. */
#define QUICK_MS 5
#define REST_FACTOR 10
#define REST_MAX_MS 10000

struct measurement {
    struct background_task task;
    struct disk_watch *watch; /* NULL once that has gone */
    struct disk_meter *meter;
    struct ranges running;
    int state;
    int64_t began_at_ms, took_ms;
    struct disk_usage usage;
    bool has_usage;
};

struct disk_watch {
    struct server *server;
    struct disk_meter *meter;        /* unless the measurement has it */
    struct measurement *measurement; /* under way */
    struct event *patience;
    struct call_list calls;
    struct disk_usage usage;
    int64_t measured_at_ms; /* 0 before the first */
    int64_t rests_until_ms; /* steady clock */
};

static void reply(struct call *call)
{
    const struct disk_watch *watch = call->server->disk;
    const struct disk_usage *usage = &watch->usage;

    call_reply(call,
               !watch->measured_at_ms
                   ? NULL
                   : json_pack("{s:{s:I,s:I,s:o,s:I}}", "disk", "bytes", (json_int_t)usage->bytes,
                               "output_bytes", (json_int_t)usage->output_bytes, "free_bytes",
                               render_optional(usage->free_bytes, usage->free_bytes >= 0),
                               "measured_at_ms", (json_int_t)watch->measured_at_ms));
}

static void reply_to_all(evutil_socket_t unused, short what, void *argument)
{
    struct disk_watch *watch = argument;

    (void)unused, (void)what;
    event_del(watch->patience);
    CALLS_FOREACH(call, &watch->calls)
        reply(call);
}

static void measure(struct background_task *task)
{
    struct measurement *own = CONTAINER_OF(task, struct measurement, task);
    int64_t began_ms = clock_steady_ms();

    own->has_usage =
        own->state >= 0 && disk_meter_measure(&own->meter, own->state, &own->running, &own->usage);
    own->took_ms = clock_steady_ms() - began_ms;
}

static void take_figures(struct background_task *task)
{
    struct measurement *own = CONTAINER_OF(task, struct measurement, task);
    struct disk_watch *watch = own->watch;
    int64_t rest_ms = own->took_ms > QUICK_MS ? own->took_ms * REST_FACTOR : 0;

    if (!watch)
        return;
    watch->measurement = NULL;
    watch->meter = own->meter;
    own->meter = NULL;
    watch->rests_until_ms = clock_steady_ms() + (rest_ms < REST_MAX_MS ? rest_ms : REST_MAX_MS);
    if (own->has_usage) {
        watch->usage = own->usage;
        watch->measured_at_ms = own->began_at_ms;
    }
    reply_to_all(-1, 0, watch);
}

static void measurement_free(struct background_task *task)
{
    struct measurement *own = CONTAINER_OF(task, struct measurement, task);

    disk_meter_free(&own->meter);
    ranges_free(&own->running);
    cleanup_close(&own->state);
    free(own);
}

static void list_running(struct scheduler *scheduler, struct ranges *jobs)
{
    scheduler_catch_up(scheduler);
    struct running_list running = status_list_running(scheduler);

    ARRAY_FOREACH(job, running.list)
        ranges_add(jobs, job->id, job->id);
    free(running.list.items);
    ranges_merge(jobs);
}

static void begin_measuring(struct disk_watch *watch)
{
    const struct server_options *options = &watch->server->options;
    struct measurement *own = watch->measurement = xalloc(sizeof(*own));

    *own = (struct measurement){
        .task = {.work = measure, .done = take_figures, .free = measurement_free},
        .watch = watch,
        .meter = watch->meter,
        /* A duplicate would hold the folder's lock for as long as the thread lives. */
        .state = openat(options->state_folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .began_at_ms = clock_wall_ms(),
    };
    watch->meter = NULL;
    list_running(options->scheduler, &own->running);
    background_run(options->background, &own->task);
}

void disk_usage_get(struct call *call, json_t *parameters)
{
    struct disk_watch *watch = call->server->disk;

    if (!parameters_read_table(call, parameters, NULL, 0))
        return;
    if (!watch->measurement && clock_steady_ms() >= watch->rests_until_ms) {
        begin_measuring(watch);
        evtimer_add(watch->patience, &(struct timeval){.tv_usec = PATIENCE_US});
    }
    if (evtimer_pending(watch->patience, NULL))
        call_wait_in(call, &watch->calls);
    else
        reply(call);
}

struct disk_watch *disk_watch_new(struct server *server)
{
    struct disk_watch *watch = xalloc(sizeof(*watch));

    watch->server = server;
    watch->patience = evtimer_new(server->options.base, reply_to_all, watch);
    return watch;
}

void disk_watch_free(struct disk_watch *watch)
{
    if (watch->measurement)
        watch->measurement->watch = NULL;
    disk_meter_free(&watch->meter);
    event_free(watch->patience);
    free(watch);
}
