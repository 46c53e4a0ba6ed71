/* `metrics`: Prometheus text. Of the labels, only the names of users and schedules need escaping.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/job_state.h"
#include "ctl/client/schedules.h"
#include "ctl/commands/commands.h"
#include "ctl/view/describe.h"
#include "ctl/view/results.h"

#define PREFIX "execgroup_"

struct metric {
    const char *name, *type, *help;
    void (*print)(const struct metric *metric, const json_t *group);
    const char *field; /* of a Group */
    const char *part;  /* of that field, if it is an object */
};

/* Leaves the labels open. */
static void start_sample(const struct metric *metric, const char *suffix, const json_t *group)
{
    printf(PREFIX "%s%s{group=\"%s\"", metric->name, suffix, field_text(group, "name"));
}

static void print_sample(const struct metric *metric, const json_t *group, int64_t value)
{
    start_sample(metric, "", group);
    printf("} %" PRId64 "\n", value);
}

static void print_busy(const struct metric *metric, const json_t *group)
{
    print_sample(metric, group, tally_busy(group));
}

static void print_idle_workers(const struct metric *metric, const json_t *group)
{
    print_sample(metric, group, tally_idle_workers(group));
}

/* A number, or a flag as 0 or 1. */
static void print_field(const struct metric *metric, const json_t *group)
{
    const json_t *value = json_object_get(group, metric->field);

    if (metric->part)
        value = json_object_get(value, metric->part);
    print_sample(metric, group, json_is_true(value) ? 1 : json_integer_value(value));
}

static void print_accepting(const struct metric *metric, const json_t *group)
{
    print_sample(metric, group,
                 field_is(group, "state", "running") || field_is(group, "state", "shutting-down"));
}

static void print_states(const struct metric *metric, const json_t *group)
{
    enum job_state first = strcmp(metric->field, "results") == 0 ? JOB_SUCCEEDED : JOB_QUEUED;

    for (enum job_state state = first; state < JOB_STATE_COUNT; state++) {
        const char *name = job_state_name(state);

        start_sample(metric, "", group);
        printf(",state=\"%s\"} %" PRId64 "\n", name,
               field_number(json_object_get(group, metric->field), name));
    }
}

static void print_histogram(const struct metric *metric, const json_t *group)
{
    const json_t *histogram = json_object_get(group, metric->field);
    const json_t *bounds = json_object_get(histogram, "bounds_ms");
    int64_t total = 0;

    for (size_t i = 0; i <= json_array_size(bounds); i++) {
        total += json_integer_value(json_array_get(json_object_get(histogram, "counts"), i));
        start_sample(metric, "_bucket", group);
        if (i < json_array_size(bounds))
            printf(",le=\"%.12g\"", json_number_value(json_array_get(bounds, i)) / 1000);
        else
            fputs(",le=\"+Inf\"", stdout);
        printf("} %" PRId64 "\n", total);
    }
    start_sample(metric, "_sum", group);
    printf("} %.3f\n", (double)field_number(histogram, "sum_ms") / 1000);
    start_sample(metric, "_count", group);
    printf("} %" PRId64 "\n", total);
}

static const struct metric group_metrics[] = {
    {"children", "gauge", "Jobs that a group can run at once.", print_field, .field = "size"},
    {"children_busy", "gauge", "Children that have a job.", .print = print_busy},
    {"idle_workers", "gauge", "Children that have a worker and no job.",
     .print = print_idle_workers},
    {"queue_depth", "gauge", "Jobs that wait to start.", print_field, "jobs", "queued"},
    {"group_paused", "gauge", "Whether a group is paused.", print_field, .field = "paused"},
    {"group_accepting", "gauge", "Whether a group is open to submissions.",
     .print = print_accepting},
    {"jobs", "gauge", "Stored jobs by state.", print_states, .field = "jobs"},
    {"results_total", "counter", "Jobs that have ended, by state.", print_states,
     .field = "results"},
    {"on_finish_backlog", "gauge", "on_finish commands that have yet to end.", print_field,
     "on_finish", "backlog"},
    {"on_finish_failures_total", "counter", "on_finish commands that failed.", print_field,
     "on_finish", "failed"},
    {"output_capped_total", "counter", "Attempts whose output was cut to max_log_size.",
     print_field, .field = "capped_outputs"},
    {"output_lost_total", "counter", "Attempts that lost output to a full or failing disk.",
     print_field, .field = "lost_outputs"},
    {"wait_seconds", "histogram", "Time that attempts waited to start.", print_histogram,
     .field = "wait_time"},
    {"run_seconds", "histogram", "Time that attempts ran.", print_histogram, .field = "run_time"},
};

static void print_heading(const char *name, const char *type, const char *help)
{
    printf("# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

static void print_gauge(const char *name, const char *help, int64_t value)
{
    print_heading(name, "gauge", help);
    printf(PREFIX "%s %" PRId64 "\n", name, value);
}

/* Leaves the labels open. */
static void start_resource_sample(const char *name, const json_t *resource)
{
    printf(PREFIX "%s{kind=\"%s\",name=\"%s\"", name, field_text(resource, "kind"),
           field_text(resource, "name"));
}

static void print_resources(const json_t *resources, const char *field, const char *help)
{
    AUTO_FREE char *name = xformat("resource_%s", field);

    print_heading(name, "gauge", help);
    ELEMENTS_FOREACH(resource, resources) {
        start_resource_sample(name, resource);
        printf("} %.15g\n", field_real(resource, field));
    }
}

static void print_label(const char *name, const char *value)
{
    printf(",%s=\"", name);
    for (; *value; value++)
        printf("%s%c", strchr("\\\"\n", *value) ? "\\" : "", *value == '\n' ? 'n' : *value);
    putchar('"');
}

static void print_bookings(const json_t *resources)
{
    print_resources(resources, "capacity", "Cores, bytes, GPUs or units that jobs can book.");
    print_resources(resources, "booked", "How much of that running jobs have booked.");
    print_heading("resource_booked_by_user", "gauge", "The same for each user who holds any.");
    ELEMENTS_FOREACH(resource, resources) {
        ELEMENTS_FOREACH(user, json_object_get(resource, "users")) {
            start_resource_sample("resource_booked_by_user", resource);
            printf(",uid=\"%" PRId64 "\"", field_number(user, "uid"));
            print_label("user", field_text(user, "user"));
            printf("} %.15g\n", field_real(user, "booked"));
        }
    }
}

/* Leaves the labels open. */
static void start_schedule_sample(const struct metric *metric, const json_t *schedule)
{
    printf(PREFIX "%s{uid=\"%" PRId64 "\"", metric->name, field_number(schedule, "uid"));
    print_label("schedule", field_text(schedule, "name"));
}

static void print_firings(const struct metric *metric, const json_t *schedule)
{
    static const char *const outcomes[] = {"fired", "skipped", "missed", "refused"};

    for (size_t i = 0; i < LENGTH(outcomes); i++) {
        start_schedule_sample(metric, schedule);
        printf(",outcome=\"%s\"} %" PRId64 "\n", outcomes[i],
               field_number(json_object_get(schedule, "firings"), outcomes[i]));
    }
}

static void print_schedule_time(const struct metric *metric, const json_t *schedule)
{
    start_schedule_sample(metric, schedule);
    printf("} %" PRId64 "\n", field_number(schedule, metric->field) / 1000);
}

static void print_last_result(const struct metric *metric, const json_t *schedule)
{
    if (!field_given(schedule, "last_result"))
        return;
    start_schedule_sample(metric, schedule);
    printf(",state=\"%s\"} 1\n", field_text(json_object_get(schedule, "last_result"), "state"));
}

static const struct metric schedule_metrics[] = {
    {"schedule_firings_total", "counter", "A schedule's times, by what became of them.",
     .print = print_firings},
    {"schedule_last_result", "gauge", "The state of its job that ended last.",
     .print = print_last_result},
    {"schedule_last_success_time_seconds", "gauge", "When a job of it last succeeded, or 0.",
     print_schedule_time, .field = "last_success_at_ms"},
    {"schedule_next_time_seconds", "gauge", "When it fires next; 0 while it is paused.",
     print_schedule_time, .field = "next_at_ms"},
};

static void print_schedules(struct invocation *invocation)
{
    json_auto_t *schedules = schedules_fetch(&invocation->client, invocation->given[FOR_CALL]);

    for (size_t i = 0; json_array_size(schedules) > 0 && i < LENGTH(schedule_metrics); i++) {
        const struct metric *metric = &schedule_metrics[i];

        print_heading(metric->name, metric->type, metric->help);
        ELEMENTS_FOREACH(schedule, schedules)
            metric->print(metric, schedule);
    }
}

static int run(struct invocation *invocation)
{
    json_auto_t *status =
        client_query(&invocation->client, "Status", json_pack("{s:b}", "metrics", true));

    if (invocation_flag(invocation, "json")) {
        results_print_json(status);
        return EXIT_SUCCESS;
    }
    print_gauge("start_time_seconds", "When the daemon started, since the Unix epoch.",
                field_number(status, "started_at_ms") / 1000);
    print_gauge("storage_failing", "Whether a full or failing disk makes it refuse submissions.",
                field_given(status, "storage"));
    for (size_t i = 0; i < LENGTH(group_metrics); i++) {
        const struct metric *metric = &group_metrics[i];

        print_heading(metric->name, metric->type, metric->help);
        ELEMENTS_FOREACH(group, json_object_get(status, "groups"))
            metric->print(metric, group);
    }
    if (field_given(status, "resources"))
        print_bookings(json_object_get(status, "resources"));
    /* That release has no ListSchedules, and may still run after the programs are replaced. */
    if (!field_is(status, "version", "0.1.0"))
        print_schedules(invocation);
    return EXIT_SUCCESS;
}

const struct command metrics_command = {
    .name = "metrics",
    .usage = "[--json]",
    .summary = "Print metrics in Prometheus's text format",
    .example = "execctl metrics > execgroup.tmp && mv execgroup.tmp execgroup.prom",
    .options = {json_options},
    .run = run,
};
