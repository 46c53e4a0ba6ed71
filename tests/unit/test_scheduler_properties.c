/* Random work against the scheduler and the store, judged by a model that knows only what was asked
 * for and what the runners did. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/admin.h"
#include "core/report.h"
#include "tests/support/simulation.h"
#include "tests/support/test.h"

#define JOBS 160
#define GROUPS 3
#define RUNS 40

static const char *const group_names[GROUPS] = {"default", "second", "third"};

static struct model {
    int64_t count;
    int64_t max_running;
    bool uses_lanes[GROUPS];
    struct modelled {
        int group, key, slots;
        uint32_t uid;
        int64_t after, after_any, not_before_ms;
        bool is_held, has_succeeded, may_back_off;
        int32_t last_attempt;
        enum job_state state; /* as clients were told */
    } jobs[JOBS + 1];
    int64_t starts, starts_from_windows;
} model;

static struct group *group_of(int index)
{
    return group_by_name(&simulation.scheduler, group_names[index], NULL);
}

static bool one_in(uint64_t odds)
{
    return test_random(odds) == 0;
}

static bool is_running(int64_t id)
{
    ARRAY_FOREACH(runner, simulation.runners)
        if ((*runner)->is_busy && (*runner)->ticket.id == id)
            return true;
    return false;
}

static int slots_of(const struct modelled *job)
{
    int most = model.uses_lanes[job->group] ? 1 : (int)group_of(job->group)->size;

    return job->slots < most ? job->slots : most;
}

/* The scheduler may not know yet that a runner has taken an offer, which is of one slot. */
static int slots_taken(int64_t id)
{
    const struct child *child = group_child_of_job(group_of(model.jobs[id].group), id);

    return child ? child->claim->slots : 1;
}

/* With -1, in every group. A job's slots are counted as it took them. */
static int64_t count_running(int group, int64_t *slots)
{
    int64_t running = 0;

    *slots = 0;
    for (int64_t id = 1; id <= model.count; id++) {
        if ((group < 0 || model.jobs[id].group == group) && is_running(id)) {
            running++;
            *slots += slots_taken(id);
        }
    }
    return running;
}

static bool has_its_key(int64_t id)
{
    const struct modelled *job = &model.jobs[id];

    for (int64_t other = 1; job->key && other <= model.count; other++) {
        const struct modelled *rival = &model.jobs[other];

        if (other != id && rival->key == job->key && rival->uid == job->uid &&
            rival->group == job->group &&
            (is_running(other) || (other < id && !job_state_is_final(rival->state))))
            return false;
    }
    return true;
}

static bool may_run(int64_t id)
{
    const struct modelled *job = &model.jobs[id];

    return !job->is_held && !job->has_succeeded && simulation.wall_ms >= job->not_before_ms &&
           !group_of(job->group)->paused && has_its_key(id) &&
           (!job->after || model.jobs[job->after].has_succeeded) &&
           (!job->after_any ||
            (job_state_is_final(model.jobs[job->after_any].state) && !is_running(job->after_any)));
}

static void check_starts(void)
{
    int64_t slots;

    ARRAY_FOREACH(ticket, simulation.started) {
        struct modelled *job = &model.jobs[ticket->id];

        if (!may_run(ticket->id))
            fail_msg("job %" PRId64 " started out of turn", ticket->id);
        assert_true(ticket->attempt > job->last_attempt);
        job->last_attempt = ticket->attempt;
        assert_in_range(ticket->child, 0, group_of(job->group)->size - 1);
        assert_int_equal(slots_taken(ticket->id), slots_of(job));
        count_running(job->group, &slots);
        assert_in_range(slots, 1, group_of(job->group)->size);
        if (model.max_running)
            assert_in_range(count_running(-1, &slots), 1, model.max_running);
        model.starts++;
    }
    simulation.started.count = 0;
}

/* A change that the test has asked for counts from the round that stores it. */
static struct {
    int64_t id;
    struct modelled job;
    bool is_due;
} intent;

static void on_jobs_changed(void *self, const struct round *round)
{
    const struct request *request = TAILQ_FIRST(&round->requests);

    (void)self;
    if (intent.is_due && request && request->problem.kind == PROBLEM_NONE &&
        (request->kind == REQUEST_SUBMIT ||
         CONTAINER_OF(request, struct amendment, request)->changed)) {
        intent.job.state = model.jobs[intent.id].state;
        intent.job.last_attempt = model.jobs[intent.id].last_attempt;
        model.jobs[intent.id] = intent.job;
        model.count = intent.id > model.count ? intent.id : model.count;
        intent.is_due = false;
    }
    ARRAY_FOREACH(change, round->changes) {
        struct modelled *job = &model.jobs[change->after.id];

        if (change->before.id)
            assert_int_equal(phase_state(change->before.phase), job->state);
        job->state = phase_state(change->after.phase);
        job->may_back_off =
            change->after.phase == PHASE_BACKOFF || (job->may_back_off && job->state == JOB_QUEUED);
        assert_true(job->state != JOB_SUCCEEDED || job->has_succeeded);
    }
    check_starts();
}

static void on_group_changed(void *self, const struct group *group, const char *what)
{
    (void)self, (void)group, (void)what;
}

static void on_output_changed(void *self, int64_t job)
{
    (void)self, (void)job;
}

static void intend(int64_t id, const struct modelled *job)
{
    intent.id = id;
    intent.job = *job;
    intent.is_due = true;
}

static int64_t earlier_job_of(uint32_t uid)
{
    int64_t id = model.count ? model.count - (int64_t)test_random(model.count < 8 ? 1 : 8) : 0;

    return id && model.jobs[id].uid == uid ? id : 0;
}

static void submit(bool is_plain)
{
    struct modelled job = {.group = is_plain ? 0 : (int)test_random(GROUPS), .slots = 1};
    AUTO_BYTES struct bytes options = {0};

    if (model.count == JOBS)
        return;
    job.uid = 1000 + (uint32_t)test_random(2);
    bytes_format(&options, "group=%s", group_names[job.group]);
    if (!is_plain && one_in(3))
        bytes_format(&options, " key=k%d", job.key = 1 + (int)test_random(2));
    if (!is_plain && one_in(3) && (job.after = earlier_job_of(job.uid)))
        bytes_format(&options, " after=%" PRId64, job.after);
    if (!is_plain && one_in(5) && (job.after_any = earlier_job_of(job.uid)))
        bytes_format(&options, " after_any=%" PRId64, job.after_any);
    if (!is_plain && one_in(6))
        bytes_format(&options, " slots=%d", job.slots = 2);
    if (!is_plain && (job.is_held = one_in(10)))
        bytes_format(&options, " hold=1");
    if (!is_plain && one_in(8))
        bytes_format(&options, " start_at_ms=%" PRId64,
                     job.not_before_ms = simulation.wall_ms + 40);
    if (!is_plain)
        bytes_format(&options, " priority=%d retries=%d", (int)test_random(3), (int)test_random(2));
    intend(model.count + 1, &job);
    int64_t id = simulation_submit(job.uid, options.data);
    assert_true(id ? id == model.count : slots_of(&job) < job.slots);
}

static void amend(int64_t id, enum request_kind kind)
{
    struct modelled job = model.jobs[id];
    AUTO_BYTES struct bytes options = {0};

    if (kind == REQUEST_HOLD || kind == REQUEST_RELEASE)
        job.is_held = kind == REQUEST_HOLD;
    if (kind == REQUEST_EDIT && one_in(2))
        bytes_format(&options, "group=%s", group_names[job.group = (int)test_random(GROUPS)]);
    else if (kind == REQUEST_EDIT)
        bytes_format(&options, "after_any=%" PRId64,
                     job.after_any = 1 + (int64_t)test_random((uint64_t)model.count));
    intend(id, &job);
    simulation_amend(kind, id, options.data);
    intent.is_due = false;
}

static void configure(int index)
{
    static const char *const choosers[] = {"next-idle", "next-idle", "round-robin", "key-hash"};
    const char *chooser = choosers[test_random(LENGTH(choosers))];
    AUTO_FREE char *settings =
        xformat("children=%d chooser=%s retry_delay=5ms", 1 + (int)test_random(4), chooser);

    model.uses_lanes[index] = chooser != choosers[0] && chooser != choosers[1];
    simulation_group(group_names[index], settings);
}

static bool end_an_attempt(bool may_fail)
{
    size_t count = simulation.runners.count, start = count ? test_random(count) : 0;

    for (size_t i = 0; i < count; i++) {
        struct runner *runner = simulation.runners.items[(start + i) % count];
        int32_t code = may_fail && one_in(5);

        if (!runner->is_busy)
            continue;
        model.jobs[runner->ticket.id].has_succeeded = code == 0 && !runner->stop;
        simulation_end_attempt(runner, code);
        model.starts_from_windows += (int64_t)simulation.started.count;
        check_starts();
        return true;
    }
    return false;
}

static void check_no_child_idles(int group)
{
    int64_t slots, all_slots, fitting = 0;

    count_running(group, &slots);
    if (model.uses_lanes[group] ||
        (model.max_running && count_running(-1, &all_slots) >= model.max_running))
        return;
    for (int64_t id = 1; id <= model.count; id++) {
        const struct modelled *job = &model.jobs[id];

        if (job->group != group || job->state != JOB_QUEUED || is_running(id) || !may_run(id))
            continue;
        if (slots + slots_of(job) > group_of(group)->size)
            return; /* children may be kept for it */
        fitting = job->may_back_off ? fitting : id;
    }
    if (fitting)
        fail_msg("job %" PRId64 " waits while a child is idle", fitting);
}

static void check_counts(int group)
{
    int64_t counts[JOB_STATE_COUNT];

    group_count_jobs(group_of(group), counts);
    for (int64_t id = 1; id <= model.count; id++)
        counts[model.jobs[id].state] -= model.jobs[id].group == group;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        assert_int_equal(counts[state], 0);
}

static void come_to_rest(void)
{
    simulation_settle();
    do {
        simulation_pass_time(REPORT_DELAY_MS + 1);
        simulation_settle();
    } while (simulation.scheduler.check_at_ms != NEVER);
    for (int group = 0; group < GROUPS; group++) {
        check_no_child_idles(group);
        check_counts(group);
        assert_int_equal(group_of(group)->jobs[PHASE_CLAIMED], 0);
    }
}

static void toggle_pause(struct group *group)
{
    (group->paused ? admin_resume : admin_pause)(group, NULL);
    simulation_run(&(struct request){.kind = REQUEST_BARRIER});
}

/* After a power cut the runners' word is gone, and a success that was not stored with it. */
static void crash(bool is_power_cut)
{
    simulation_crash(is_power_cut);
    for (int64_t id = 1; is_power_cut && id <= model.count; id++)
        model.jobs[id].has_succeeded = model.jobs[id].state == JOB_SUCCEEDED;
}

static void act(void)
{
    uint64_t choice = test_random(100);

    if (choice < 18) {
        submit(false);
    } else if (choice < 19) {
        for (int i = 0; i < 12; i++)
            submit(true);
    } else if (choice < 50) {
        end_an_attempt(true);
    } else if (choice < 82) {
        simulation_step();
    } else if (choice < 90 && model.count > 0) {
        amend(1 + (int64_t)test_random((uint64_t)model.count),
              REQUEST_CANCEL + test_random(REQUEST_EDIT - REQUEST_CANCEL + 1));
    } else if (choice < 94) {
        simulation_pass_time(1 + (int64_t)test_random(3));
    } else if (choice < 96) {
        come_to_rest();
    } else if (choice < 97) {
        toggle_pause(group_of((int)test_random(GROUPS)));
    } else if (choice < 98) {
        configure((int)test_random(GROUPS));
    } else {
        crash(one_in(4));
    }
}

static void finish_everything(void)
{
    for (int group = 0; group < GROUPS; group++)
        if (group_of(group)->paused)
            toggle_pause(group_of(group));
    for (int64_t id = 1; id <= model.count; id++)
        amend(id, REQUEST_RELEASE);
    do {
        while (end_an_attempt(false))
            simulation_step();
        simulation_settle();
        simulation_pass_time(1000);
        come_to_rest();
    } while (simulation.scheduler.running > 0);
    for (int64_t id = 1; id <= model.count; id++) {
        if (!job_state_is_final(model.jobs[id].state))
            fail_msg("job %" PRId64 " never ended", id);
        assert_int_equal(model.jobs[id].state == JOB_SUCCEEDED, model.jobs[id].has_succeeded);
    }
}

TEST(order_and_capacity_hold_and_no_child_idles)
{
    static const struct observer observer = {on_jobs_changed, on_group_changed, on_output_changed,
                                             NULL};
    int64_t starts = 0, starts_from_windows = 0, offers_taken = 0;

    for (int run = 0; run < RUNS; run++) {
        model = (struct model){.max_running = run % 4 == 3 ? 3 : 0};
        simulation_start(&observer, model.max_running ? "max_running=3" : NULL);
        for (int group = 0; group < GROUPS; group++)
            configure(group);
        while (model.count < JOBS) {
            act();
            intent.is_due = false;
        }
        finish_everything();
        simulation_stop();
        offers_taken += simulation.offers_taken;
        starts += model.starts;
        starts_from_windows += model.starts_from_windows;
    }
    assert_true(starts > RUNS * JOBS / 2);
    assert_true(starts_from_windows > RUNS);
    assert_in_range(offers_taken, RUNS, starts_from_windows - 1);
}
