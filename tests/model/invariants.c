#include "tests/model/invariants.h"

#include "tests/model/cycles.h"

#define REQUIRE(condition, id, what)                                                               \
    ((condition) ? (void)0 : test_fail(HERE, "job %" PRId64 " %s", (int64_t)(id), what))

static void check_rate(int64_t id)
{
    int group = model.jobs[id].group;
    bool applies = model.groups.of[group].has_rate && !model.was_disturbed;

    REQUIRE(!applies || simulation.steady_ms >= model.next_start_ms[group], id,
            "started sooner than the rate allows");
    coverage.paced_starts += applies && model.next_start_ms[group];
    model.next_start_ms[group] = applies ? simulation.steady_ms + RATE_INTERVAL_MS : 0;
}

static void check_attempt(struct ticket ticket)
{
    struct model_job *job = &model.jobs[ticket.id];
    int size = model.groups.of[job->group].size;
    const char *reason =
        job_reason_to_wait(ticket.id, model.has_lost_retry || order_is_under_way(REQUEST_RETRY, 0));
    int64_t slots;

    if (reason)
        test_fail(HERE, "job %" PRId64 " started, but %s", ticket.id, reason);
    assert_true(ticket.attempt > job->last_attempt);
    job->last_attempt = ticket.attempt;
    assert_in_range(ticket.child, 0, size - 1);
    assert_int_equal(client_slots_taken(group_names[job->group], ticket.id), job_slots(job));
    group_running(job->group, &slots);
    assert_in_range(slots, 1, size);
    assert_in_range(cores_booked(), 0, CORES);
    if (model.max_running)
        assert_in_range(group_running(ANY_GROUP, &slots), 1, model.max_running);
    check_rate(ticket.id);
    coverage.starts++;
}

static int64_t job_of_running_hook(void)
{
    return client_group(group_names[HOOK_GROUP]).job_of_hook;
}

static void check_hook(void)
{
    int64_t id = job_of_running_hook();

    REQUIRE(model.jobs[id].hooks_owed-- > 0, id, "had on_finish run more often than it ended");
    coverage.hooks++;
}

void check_starts(void)
{
    ARRAY_FOREACH(ticket, simulation.started) {
        if (ticket->attempt)
            check_attempt(*ticket);
        else
            check_hook();
    }
    simulation.started.count = 0;
}

/* A power cut may take the one that was about to start. */
static void check_hooks_have_run(void)
{
    int owed = 0;

    for (int64_t id = 1; id <= model.count; id++)
        REQUIRE((owed += model.jobs[id].hooks_owed) <= model.power_cuts, id,
                "ended without its on_finish");
}

void check_entry(int64_t id, int64_t queued)
{
    const struct model_job *job = &model.jobs[id];
    const struct model_group *group = &model.groups_of_round.of[job->group];

    REQUIRE(!group->is_shut_down, id, "entered a group that is shut down");
    REQUIRE(!group->max_queued || queued <= group->max_queued, id, "entered a full group");
    REQUIRE(job->group != GUARDED_GROUP || job->uid != model.barred_uid, id,
            "entered a group that does not allow its user");
}

void check_pruned(int64_t id)
{
    const struct model_job *job = &model.jobs[id];
    int64_t keeps = model.groups_of_round.of[job->group].keep_finished, kept = 0;

    REQUIRE(is_final(job), id, "was pruned before it ended");
    REQUIRE(job->hooks_owed <= model.power_cuts, id, "was pruned before its on_finish ran");
    for (int64_t each = 1; each <= model.count; each++) {
        const struct model_job *other = &model.jobs[each];

        REQUIRE(is_final(other) || !job_depends_on(other, AFTER_SUCCESS, id) || model.was_disturbed,
                id, "was pruned while another depends on it");
        kept += is_final(other) && !other->is_pruned && other->uid == job->uid &&
                other->group == job->group;
    }
    REQUIRE(model.was_disturbed || (keeps && kept >= keeps), id, "was pruned, but is to be kept");
    coverage.pruned++;
}

static bool is_any_suspended(void)
{
    for (int64_t id = 1; id <= model.count; id++)
        if (job_is_suspended(id))
            return true;
    return false;
}

/* A change that comes just as a drain ends may be too late for it. The model does not know which
 * jobs need what a suspended one holds. */
void check_drained(int group)
{
    for (int64_t id = 1; id <= model.count; id++) {
        if (model.jobs[id].group != group || is_final(&model.jobs[id]))
            continue;
        REQUIRE(!job_is_running(id), id, "runs in a group that has drained");
        REQUIRE(model.was_disturbed || is_any_suspended() || !job_will_end(id, model.rested_at_ms),
                id, "was left behind by a drain");
    }
    if (group == HOOK_GROUP && !group_is_past_deadline(group))
        check_hooks_have_run();
    coverage.drains++;
}

static bool holds_up_drain(int64_t id)
{
    const struct model_job *job = &model.jobs[id];

    return !is_final(job) &&
           (job_will_end(id, simulation.wall_ms) ||
            (job->may_back_off && !job->is_held && group_starts_jobs(job->group)));
}

static void check_drain_has_work(int group)
{
    if (!model.groups.of[group].is_shut_down || client_group(group_names[group]).has_terminated)
        return;
    coverage.drains_waiting++;
    for (int64_t id = 1; id <= model.count; id++)
        if (model.jobs[id].group == group && holds_up_drain(id))
            return;
    if (group != HOOK_GROUP || !job_of_running_hook())
        test_fail(HERE, "group %s is still draining, and has nothing to run", group_names[group]);
}

/* Children, cores and room under max_running may then be kept for it. */
static bool a_job_may_wait_for_cores(void)
{
    for (int64_t id = 1; id <= model.count; id++)
        if (model.jobs[id].cores && model.jobs[id].state == JOB_QUEUED &&
            !job_reason_to_wait(id, false))
            return group_running(ANY_GROUP, &(int64_t){0}) > 0;
    return false;
}

static void check_no_child_idles(int group)
{
    int64_t slots, all_slots, fitting = 0;

    group_running(group, &slots);
    if (model.groups.of[group].has_child_queues || model.groups.of[group].has_rate ||
        a_job_may_wait_for_cores() ||
        (model.max_running && group_running(ANY_GROUP, &all_slots) >= model.max_running))
        return;
    for (int64_t id = 1; id <= model.count; id++) {
        const struct model_job *job = &model.jobs[id];

        if (job->group != group || job->state != JOB_QUEUED || job_reason_to_wait(id, false))
            continue;
        if (slots + job_slots(job) > model.groups.of[group].size)
            return; /* children may be kept for it */
        fitting = job->may_back_off ? fitting : id;
    }
    REQUIRE(!fitting, fitting, "waits while a child is idle");
}

static void check_counts(int group)
{
    struct seen_group status = client_group(group_names[group]);

    for (int64_t id = 1; id <= model.count; id++)
        status.jobs[model.jobs[id].state] -=
            model.jobs[id].group == group && !model.jobs[id].is_pruned;
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        assert_int_equal(status.jobs[state], 0);
    assert_int_equal(status.claimed, 0);
}

static void check_stops(void)
{
    ARRAY_FOREACH(runner, simulation.runners) {
        int64_t id = (*runner)->ticket.id;

        if ((*runner)->is_busy && (*runner)->ticket.attempt && !(*runner)->stop)
            REQUIRE(!model.jobs[id].is_cancelled && !group_is_past_deadline(model.jobs[id].group),
                    id, "runs on after a cancel or a deadline");
    }
}

static void check_suspension(int64_t id)
{
    bool is_suspended = job_is_suspended(id);

    REQUIRE(client_sees_suspended(id) == is_suspended, id, "is not shown as its runner has it");
    REQUIRE(!is_suspended || !model.groups.of[model.jobs[id].group].is_shut_down, id,
            "is suspended in a group that drains");
    coverage.suspended_rests += is_suspended;
}

static void check_still_queued(int64_t id)
{
    const struct model_job *job = &model.jobs[id], *batch = &model.jobs[job->batch];

    REQUIRE(job->is_made, id, "was accepted and never made");
    REQUIRE(!job_is_broken(model.jobs, id), id, "waits for a job that cannot succeed");
    REQUIRE(!batch->max_fails || batch->fails < batch->max_fails, id, "is queued past max_fails");
}

void check_rest(void)
{
    int64_t in_cycle = find_cycle(model.jobs, model.count);

    REQUIRE(!in_cycle, in_cycle, "waits for a cycle");
    for (int64_t id = 1; id <= model.count; id++)
        if (model.jobs[id].state == JOB_QUEUED)
            check_still_queued(id);
        else if (model.jobs[id].state == JOB_RUNNING)
            check_suspension(id);
    for (int group = 0; group < GROUPS; group++) {
        check_no_child_idles(group);
        check_counts(group);
        check_drain_has_work(group);
    }
    check_stops();
}

void check_end(void)
{
    for (int64_t id = 1; id <= model.count; id++) {
        REQUIRE(is_final(&model.jobs[id]), id, "never ended");
        assert_int_equal(model.jobs[id].state == JOB_SUCCEEDED, model.jobs[id].has_succeeded);
    }
    ORDERS_FOREACH(order)
        test_fail(HERE, "a request of kind %d was never answered", order->kind);
    check_hooks_have_run();
}
