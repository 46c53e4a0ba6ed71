#include "tests/support/simulated_schedules.h"

#include "common/text.h"
#include "tests/support/test.h"

static struct schedule_request asked;

static void begin(enum request_kind kind, uint32_t uid, const char *name)
{
    schedule_request_free(&asked);
    asked = (struct schedule_request){.request = {.kind = kind, .uid = uid}, .uid = uid};
    bytes_add_text(&asked.name, name);
}

static void describe_job(struct schedule *schedule, const char *words)
{
    AUTO_FREE char *all = xformat("group=default argv=true %s", words ? words : "");
    AUTO_OPTIONS struct options options;

    assert_true(text_split_words(all, &schedule->options));
    options_read(&options, schedule->options.data);
    bytes_add_text(&schedule->group, options.group);
}

const struct schedule_request *simulation_add_schedule(struct schedule_call call)
{
    begin(REQUEST_SCHEDULE_ADD, call.uid, call.name);
    asked.context.uid = call.uid;
    asked.schedule = (struct schedule){
        .uid = call.uid,
        .name = bytes_copy(&asked.name),
        .queues = call.queues,
        .skips_missed = call.skips_missed,
        .keep = call.keep ? call.keep : SCHEDULE_KEEP_MAX,
        .timetable = {.every_ms = call.every_ms, .jitter_ms = call.jitter_ms},
    };
    bytes_add_text(&asked.schedule.timetable.cron, call.cron ? call.cron : "");
    bytes_add_text(&asked.schedule.timetable.zone, call.zone ? call.zone : "UTC");
    describe_job(&asked.schedule, call.options);
    simulation_run(&asked.request);
    return &asked;
}

const struct schedule_request *simulation_ask_schedule(enum request_kind kind, uint32_t uid,
                                                       const char *name)
{
    begin(kind, uid, name);
    simulation_run(&asked.request);
    return &asked;
}

const struct schedule *simulation_show_schedule(uint32_t uid, const char *name)
{
    assert_string_equal(
        simulation_ask_schedule(REQUEST_SCHEDULE_SHOW, uid, name)->request.problem.message, "");
    return &asked.views.items[0].schedule;
}
