/* Schedules under a clock that the test holds. */
#include <stdlib.h>
#include <time.h>

#include "scheduler/admin.h"
#include "scheduler/drain.h"
#include "scheduler/retention.h"
#include "store/job_ids.h"
#include "store/job_rows.h"
#include "tests/support/simulated_client.h"
#include "tests/support/simulated_schedules.h"
#include "tests/support/test.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

#define add(...)                                                                                   \
    assert_string_equal(simulation_add_schedule((struct schedule_call){.name = "s", __VA_ARGS__})  \
                            ->request.problem.message,                                             \
                        "")
#define expect_firings(...)                                                                        \
    assert_memory_equal(shown()->firings, ((int64_t[FIRING_OUTCOMES]){__VA_ARGS__}),               \
                        sizeof(int64_t[FIRING_OUTCOMES]))
/* The EXECGROUP_SCHEDULED_AT of each job so far. */
#define expect_times(text) assert_string_equal(times_of_jobs(), text)

static struct bytes times;

static int64_t at(const char *text)
{
    struct tm fields = {0};

    assert_non_null(strptime(text, "%Y-%m-%d %H:%M", &fields));
    return timegm(&fields) * SECOND;
}

static void set_clock(int64_t ms)
{
    simulation_set_clock(ms);
    simulation_settle();
}

static int start(void **state)
{
    (void)state;
    simulation_start(NULL, NULL);
    simulation_group("default", "children=4");
    set_clock(at("2030-01-01 00:00"));
    return 0;
}

static int stop(void **state)
{
    (void)state;
    simulation_stop();
    bytes_free(&times);
    return 0;
}

#define SIMULATED(name) TEST_WITH(name, start, stop)

static const struct schedule *shown(void)
{
    return simulation_show_schedule(0, "s");
}

static const struct schedule_request *ask(enum request_kind kind)
{
    const struct schedule_request *answer = simulation_ask_schedule(kind, 0, "s");

    simulation_settle();
    return answer;
}

static void pass(int64_t ms)
{
    simulation_pass_time(ms);
    simulation_settle();
}

/* Gives their number. */
static int end_jobs(int32_t exit_code)
{
    struct runner *busy[16];
    int count = 0;

    ARRAY_FOREACH(runner, simulation.runners)
        if ((*runner)->is_busy)
            busy[count++] = *runner;
    for (int i = 0; i < count; i++)
        simulation_end_attempt(busy[i], exit_code);
    simulation_run(&(struct request){.kind = REQUEST_BARRIER});
    simulation_settle();
    return count;
}

/* The daemon is woken only by its own timer, `late_ms` after that is due. Jobs succeed at once. */
static void run_late_until(int64_t ms, int64_t late_ms)
{
    while (simulation.scheduler.due_at_ms <= ms) {
        pass(simulation.scheduler.due_at_ms - simulation.wall_ms + late_ms);
        end_jobs(0);
    }
    pass(ms > simulation.wall_ms ? ms - simulation.wall_ms : 0);
}

static void run_until(const char *time)
{
    run_late_until(at(time), 0);
}

static void stay_down_until(int64_t ms)
{
    simulation.wall_ms = ms;
    simulation_crash(false);
    simulation_settle();
}

static const char *times_of_jobs(void)
{
    AUTO_JOB struct job job = {0};

    bytes_clear(&times);
    for (int64_t id = 1; job_rows_load(simulation.store, id, &job); id++) {
        struct context context;

        job_rows_load_details(simulation.store, &job, (struct job_details){.context = &context});
        assert_string_equal(bytes_text(&job.label), "s");
        bytes_format(&times, "%s%s", id > 1 ? " " : "",
                     context.set_env.data + strlen("EXECGROUP_SCHEDULED_AT="));
        context_free(&context);
    }
    return bytes_text(&times);
}

SIMULATED(a_time_that_summer_time_skips_fires_once_after_the_gap)
{
    set_clock(at("2030-03-30 00:00"));
    add(.cron = "30 2 * * *", .zone = "Europe/Paris");
    run_until("2030-04-01 12:00");
    expect_times("2030-03-30T01:30:00Z 2030-03-31T01:00:00Z 2030-04-01T00:30:00Z");
    expect_firings(3, 0, 0, 0);
}

SIMULATED(a_time_that_the_end_of_summer_time_repeats_fires_once)
{
    set_clock(at("2030-10-26 00:00"));
    add(.cron = "30 2 * * *", .zone = "Europe/Paris");
    run_until("2030-10-27 01:10");
    stay_down_until(at("2030-10-27 01:20"));
    run_until("2030-10-28 12:00");
    expect_times("2030-10-26T00:30:00Z 2030-10-27T00:30:00Z 2030-10-28T01:30:00Z");
    expect_firings(3, 0, 0, 0);
}

SIMULATED(an_interval_does_not_drift)
{
    pass(250);
    add(.every_ms = 10 * SECOND);
    run_late_until(simulation.wall_ms + 30 * SECOND, 700);
    expect_times("2030-01-01T00:00:10.250Z 2030-01-01T00:00:20.250Z 2030-01-01T00:00:30.250Z");
}

SIMULATED(the_daemon_has_no_timer_but_for_the_next_firing)
{
    add(.cron = "@daily");
    run_until("2030-01-02 12:00");
    assert_int_equal(simulation.scheduler.due_at_ms, at("2030-01-03 00:00"));
    assert_int_equal(simulation.scheduler.check_at_ms, NEVER);
    ask(REQUEST_SCHEDULE_PAUSE);
    assert_int_equal(simulation.scheduler.due_at_ms, NEVER);
    ask(REQUEST_SCHEDULE_RESUME);
    assert_int_equal(simulation.scheduler.due_at_ms, at("2030-01-03 00:00"));
    ask(REQUEST_SCHEDULE_REMOVE);
    assert_int_equal(simulation.scheduler.due_at_ms, NEVER);
}

SIMULATED(long_downtime_makes_one_job)
{
    add(.cron = "0 * * * *");
    stay_down_until(at("2033-01-01 00:20"));
    expect_firings(1, 0, 0, (365 + 365 + 366) * INT64_C(24));
    end_jobs(0);
    run_until("2033-01-01 01:00");
    expect_times("2033-01-01T00:00:00Z 2033-01-01T01:00:00Z");
    assert_int_equal(shown()->last_problem.outcome, FIRING_MISSED);
}

SIMULATED(downtime_makes_no_job_if_missed_times_are_skipped)
{
    add(.every_ms = 2 * SECOND, .skips_missed = true);
    stay_down_until(simulation.wall_ms + 5 * SECOND);
    expect_firings(0, 0, 0, 2);
    pass(SECOND);
    expect_times("2030-01-01T00:00:06Z");
}

SIMULATED(sleep_misses_times_and_a_short_delay_does_not)
{
    add(.cron = "0 * * * *", .skips_missed = true);
    pass(HOUR + TIMETABLE_GRACE_MS);
    expect_firings(1, 0, 0, 0);
    end_jobs(0);
    pass(HOUR + 1);
    expect_firings(1, 0, 0, 1);
}

SIMULATED(a_clock_that_is_set_back_repeats_nothing)
{
    add(.cron = "@daily");
    run_until("2030-01-04 00:10");
    set_clock(at("2030-01-03 23:50"));
    run_until("2030-01-04 00:10");
    set_clock(at("2030-01-01 12:00"));
    stay_down_until(at("2030-01-02 12:00"));
    run_until("2030-01-05 00:00");
    expect_times(
        "2030-01-02T00:00:00Z 2030-01-03T00:00:00Z 2030-01-04T00:00:00Z 2030-01-05T00:00:00Z");
    expect_firings(4, 0, 0, 0);
}

SIMULATED(a_clock_that_was_years_ahead_leaves_nothing_stuck)
{
    add(.every_ms = DAY);
    run_until("2030-01-02 00:00");
    set_clock(at("2099-01-01 06:00"));
    end_jobs(0);
    stay_down_until(at("2030-01-01 23:00"));
    run_until("2030-01-03 00:00");
    expect_times("2030-01-02T00:00:00Z 2099-01-01T00:00:00Z 2030-01-03T00:00:00Z");
}

SIMULATED(a_time_that_fired_by_a_clock_ahead_does_not_fire_again)
{
    add(.cron = "0 * * * *");
    set_clock(at("2030-01-01 02:10"));
    end_jobs(0);
    set_clock(at("2030-01-01 00:10"));
    run_until("2030-01-01 03:00");
    expect_times("2030-01-01T02:00:00Z 2030-01-01T01:00:00Z 2030-01-01T03:00:00Z");
}

SIMULATED(a_clock_that_was_years_behind_repeats_nothing)
{
    add(.cron = "@daily");
    run_until("2030-01-02 06:00");
    stay_down_until(at("1970-01-01 00:01"));
    set_clock(at("2030-01-02 06:05"));
    run_until("2030-01-03 00:00");
    expect_times("2030-01-02T00:00:00Z 2030-01-03T00:00:00Z");
}

SIMULATED(however_the_clock_jumps_no_time_fires_twice)
{
    add(.every_ms = MINUTE);
    for (int jump = 0; jump < 150; jump++) {
        set_clock(at("2030-01-01 00:00") + (int64_t)test_random(10 * HOUR));
        end_jobs(0);
        run_late_until(simulation.wall_ms + (int64_t)test_random(3 * MINUTE), 0);
        assert_in_range(shown()->timetable.handled.list.count, 1, 16);
    }
    assert_in_range(shown()->firings[FIRING_FIRED], 20, 600);
    times_of_jobs();
    for (char *rest = times.data; rest && strchr(rest, ' ');) {
        const char *time = strsep(&rest, " ");

        assert_null(strstr(rest, time));
    }
}

static void expect_jitter_within(int64_t bound_ms)
{
    int64_t least_ms = NEVER, most_ms = 0;

    for (int64_t hour = 1; hour <= 50; hour++) {
        int64_t due_ms = simulation.scheduler.due_at_ms;
        int64_t delay_ms = due_ms - at("2030-01-01 00:00") - hour * HOUR;

        assert_in_range(delay_ms, 0, bound_ms - 1);
        least_ms = delay_ms < least_ms ? delay_ms : least_ms;
        most_ms = delay_ms > most_ms ? delay_ms : most_ms;
        stay_down_until(due_ms - 1);
        assert_int_equal(simulation.scheduler.due_at_ms, due_ms);
        run_late_until(due_ms, 0);
    }
    assert_true(least_ms < bound_ms / 4 && most_ms > bound_ms * 3 / 4);
    expect_firings(50, 0, 0, 0);
    assert_memory_equal(times_of_jobs(), "2030-01-01T01:00:00Z ", 21);
}

SIMULATED(jitter_delays_each_firing_differently_and_outlasts_a_restart)
{
    add(.cron = "@hourly", .jitter_ms = 10 * MINUTE, .skips_missed = true);
    expect_jitter_within(10 * MINUTE);
}

SIMULATED(jitter_never_reaches_the_next_time)
{
    add(.every_ms = HOUR, .jitter_ms = DAY, .skips_missed = true);
    expect_jitter_within(HOUR);
}

SIMULATED(a_time_with_jitter_is_not_missed_when_the_next_has_come_but_is_not_due)
{
    add(.every_ms = 10 * SECOND, .jitter_ms = 10 * SECOND, .skips_missed = true);
    for (int64_t time = 1; time <= 20; time++) {
        int64_t following_ms = at("2030-01-01 00:00") + (time + 1) * 10 * SECOND;

        pass(following_ms - simulation.wall_ms);
        end_jobs(0);
        assert_int_equal(shown()->timetable.next_at_ms, following_ms);
    }
    expect_firings(20, 0, 0, 0);
}

SIMULATED(a_zone_that_cannot_be_read_for_a_while_makes_up_no_time)
{
    add(.cron = "0 6 * * *", .zone = "Europe/London");
    ask(REQUEST_SCHEDULE_PAUSE);
    setenv("TZDIR", "/dev/null", 1);
    ask(REQUEST_SCHEDULE_RESUME);
    unsetenv("TZDIR");
    expect_firings(0, 0, 1, 0);
    run_until("2030-01-01 07:00");
    expect_times("2030-01-01T06:00:00Z");
}

SIMULATED(a_firing_is_skipped_while_a_job_is_unfinished)
{
    add(.every_ms = MINUTE);
    pass(MINUTE);
    pass(MINUTE);
    expect_firings(1, 1, 0, 0);
    assert_string_equal(shown()->cause.data, "the schedule's job 1 is unfinished");
    assert_int_equal(ask(REQUEST_SCHEDULE_RUN)->request.problem.kind, PROBLEM_UNAVAILABLE);
    end_jobs(1);
    assert_true(simulation_amend(REQUEST_RETRY, 1, NULL));
    pass(MINUTE);
    expect_firings(1, 2, 0, 0);
    end_jobs(0);
    pass(MINUTE);
    expect_firings(2, 2, 0, 0);
}

SIMULATED(queued_firings_are_bounded_and_run_one_at_a_time)
{
    add(.every_ms = MINUTE, .queues = true);
    for (int i = 0; i < SCHEDULE_UNFINISHED_MAX + 3; i++)
        pass(MINUTE);
    expect_firings(SCHEDULE_UNFINISHED_MAX, 3, 0, 0);
    for (int64_t id = 1; id <= SCHEDULE_UNFINISHED_MAX; id++) {
        assert_int_equal(end_jobs(id % 2), 1);
        assert_int_equal(shown()->last_result.job, id);
    }
    assert_int_equal(shown()->unfinished, 0);
}

SIMULATED(the_last_success_outlasts_failures_and_pruning)
{
    add(.every_ms = HOUR, .keep = 1);
    run_until("2030-01-01 01:00");
    pass(HOUR);
    end_jobs(3);
    assert_false(client_job(1).exists);
    assert_int_equal(shown()->last_success_at_ms, at("2030-01-01 01:00"));
    assert_int_equal(shown()->last_result.phase, PHASE_FAILED);
}

SIMULATED(it_keeps_its_latest_finished_jobs_and_those_that_a_client_holds)
{
    struct pin pin = {.selector = selector_of_user(0)};

    simulation_submit(0, "label=s");
    ranges_add(&pin.selector.ids, 2, 2);
    retention_pin(&simulation.scheduler, &pin);
    add(.every_ms = HOUR, .keep = 3);
    run_until("2030-01-01 10:30");
    for (int64_t id = 1; id <= 11; id++)
        assert_int_equal(client_job(id).exists, id <= 2 || id >= 9);
    assert_int_equal(simulation.scheduler.check_at_ms, NEVER);
    retention_unpin(&simulation.scheduler, &pin);
    pass(SECOND);
    assert_false(client_job(2).exists);
    assert_int_equal(shown()->finished, 3);
    ask(REQUEST_SCHEDULE_REMOVE);
    assert_true(client_job(11).exists);
}

SIMULATED(a_pause_misses_nothing_and_run_still_works)
{
    add(.cron = "@hourly");
    ask(REQUEST_SCHEDULE_PAUSE);
    stay_down_until(at("2030-01-01 05:30"));
    assert_int_equal(ask(REQUEST_SCHEDULE_RUN)->job, 1);
    end_jobs(0);
    ask(REQUEST_SCHEDULE_RESUME);
    run_until("2030-01-01 06:00");
    expect_times("2030-01-01T05:30:00Z 2030-01-01T06:00:00Z");
    expect_firings(2, 0, 0, 0);
}

static int64_t last(void)
{
    return job_ids_last_submission(simulation.store, 0, 0).last;
}

SIMULATED(fired_jobs_never_become_last)
{
    add(.every_ms = HOUR);
    run_until("2030-01-01 01:00");
    assert_int_equal(last(), 0);
    assert_int_equal(simulation_submit(0, ""), 2);
    run_until("2030-01-01 03:00");
    assert_int_equal(last(), 2);
    assert_int_equal(ask(REQUEST_SCHEDULE_RUN)->job, 5);
    end_jobs(0);
    run_until("2030-01-01 05:00");
    assert_int_equal(last(), 5);
    struct simulated_call *prune =
        client_amend(&(struct amend_call){.kind = REQUEST_PRUNE, .ids = {5, 5}});
    simulation_settle();
    client_forget(prune);
    assert_int_equal(last(), 2);
}

static void expect_refusal(const char *cause)
{
    int64_t refused = shown()->firings[FIRING_REFUSED];

    pass(HOUR);
    assert_int_equal(shown()->firings[FIRING_REFUSED], refused + 1);
    assert_non_null(strstr(shown()->cause.data, cause));
}

SIMULATED(firings_pass_admission_and_follow_their_group_by_name)
{
    struct problem problem;

    simulation_group("g", "children=2");
    add(.every_ms = HOUR, .options = "group=g slots=2");
    int64_t id = simulation_group("g", "children=1")->state.id;
    expect_refusal("can never fit");
    assert_true(admin_remove(&simulation.scheduler, id, &problem));
    expect_refusal("there is no group 'g'");
    simulation_group("g", "children=2 max_queued=1");
    int64_t held = simulation_submit(0, "group=g hold=1");
    expect_refusal("max_queued is 1");
    assert_true(simulation_amend(REQUEST_CANCEL, held, NULL));
    pass(HOUR);
    expect_firings(1, 0, 3, 0);
}

SIMULATED(a_group_is_not_removed_under_a_firing)
{
    int64_t id = simulation_group("g", "")->state.id;

    add(.every_ms = HOUR, .options = "group=g");
    simulation_pass_time(HOUR);
    while (!simulation.scheduler.current || simulation.scheduler.current->permits.count == 0)
        assert_true(simulation_step());
    assert_false(admin_remove(&simulation.scheduler, id, &(struct problem){0}));
    simulation_settle();
}

static void shut_down_quietly(int64_t group)
{
    drain_request(&simulation.scheduler, group,
                  &(struct shutdown_order){.quiet_ms = 5 * SECOND, .timeout_ms = NEVER});
    simulation_settle();
    for (int i = 0; i < 6; i++)
        pass(SECOND);
}

SIMULATED(firings_do_not_prolong_a_groups_quiet_period)
{
    int64_t id = simulation_group("g", "")->state.id;

    add(.every_ms = SECOND, .options = "group=g");
    shut_down_quietly(id);
    assert_true(client_group("g").has_terminated);
    expect_firings(0, 0, 6, 0);
}

SIMULATED(what_comes_due_while_the_daemon_shuts_down_is_left_to_the_next)
{
    add(.every_ms = SECOND);
    shut_down_quietly(0);
    assert_int_equal(simulation.scheduler.drain_record.life, LIFE_TERMINATED);
    expect_times("");
    stay_down_until(simulation.wall_ms + 1);
    expect_firings(1, 0, 0, 6);
}

static void add_many(uint32_t uid, int count)
{
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *name = xformat("s%d", i);
        const struct schedule_call call = {name, uid, .cron = "@daily"};

        assert_int_equal(simulation_add_schedule(call)->request.problem.kind, PROBLEM_NONE);
    }
}

SIMULATED(users_take_turns_when_all_their_schedules_are_due)
{
    const struct schedule_call one_more = {"more", 1, .cron = "@daily"};

    add_many(1, SCHEDULES_PER_USER);
    assert_int_equal(simulation_add_schedule(one_more)->request.problem.kind, PROBLEM_UNAVAILABLE);
    add_many(2, 1);
    simulation_pass_time(DAY);
    while (simulation.store->last_id == 0)
        assert_true(simulation_step());
    assert_in_range(simulation.store->last_id, 2, SCHEDULES_PER_USER / 2);
    assert_int_equal(simulation_show_schedule(2, "s0")->firings[FIRING_FIRED], 1);
    while (simulation_step())
        ;
    assert_int_equal(simulation.store->last_id, SCHEDULES_PER_USER + 1);
    assert_int_equal(simulation.scheduler.due_at_ms, at("2030-01-03 00:00"));
}
