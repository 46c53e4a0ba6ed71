#include "tests/model/rounds.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tests/model/cycles.h"
#include "tests/model/firings.h"
#include "tests/model/invariants.h"

#define NEAR_MS 400 /* every timer but a distant deadline's */

/* How many jobs each group has queued, without those that the round has accepted. */
static struct {
    int64_t last_id;
    int64_t queued[GROUPS], least_queued[GROUPS];
} this_round;

static void count_queued(int64_t id, int step)
{
    int group = model.jobs[id].group;

    if (id <= this_round.last_id && model.jobs[id].state == JOB_QUEUED)
        this_round.queued[group] += step;
}

static void begin_counts(void)
{
    this_round = (__typeof__(this_round)){.last_id = model.count};
    for (int64_t id = 1; id <= model.count; id++)
        count_queued(id, 1);
    memcpy(this_round.least_queued, this_round.queued, sizeof(this_round.queued));
}

static void select_jobs(struct order *order)
{
    for (int64_t id = 1; id <= this_round.last_id; id++)
        order->bars[id] = order_selects(order, id) &&
                          (order->kind == REQUEST_CANCEL
                               ? !is_final(&model.jobs[id])
                               : order->kind == REQUEST_HOLD && model.jobs[id].state == JOB_QUEUED);
}

static void accept_jobs(const struct order *order, int64_t first_id)
{
    for (int64_t ordinal = 1; ordinal <= order->count; ordinal++) {
        struct model_job *job = &model.jobs[first_id + ordinal - 1];

        *job = order->jobs[ordinal];
        job->batch = first_id;
        for (enum dependency_kind kind = 0; kind < DEPENDENCY_KINDS; kind++) {
            job->after[kind].first += job->after_ordinals[kind] ? first_id - 1 : 0;
            job->after[kind].last += job->after_ordinals[kind] ? first_id - 1 : 0;
        }
    }
    model.count = MAX(model.count, first_id + order->count - 1);
}

static void begin_orders(void)
{
    ORDERS_FOREACH(order) {
        struct call_progress progress = client_progress(order->call);

        if (!order->has_begun && progress.has_selected)
            select_jobs(order);
        if (!order->has_begun && progress.first_id)
            accept_jobs(order, progress.first_id);
        if (progress.is_refused)
            memset(order->bars, false, sizeof(order->bars));
        order->has_begun = progress.has_selected || progress.first_id;
    }
}

/* A check takes time, so a refusal is right if there was a cycle at any moment of it. */
static void look_for_cycles(bool only_refused)
{
    ORDERS_FOREACH(order)
        if (!order->has_met_cycle &&
            (!only_refused || client_progress(order->call).is_refused_as_cycle))
            order->has_met_cycle = order_makes_cycle(order);
}

static void follow_edit(int64_t id, int label)
{
    ORDERS_FOREACH(order) {
        if (order->new_label != label || model.jobs[id].label == label)
            continue;
        assert_true(order_selects(order, id));
        order_edit(order, &model.jobs[id]);
    }
    assert_int_equal(model.jobs[id].label, label);
}

static void follow_end(struct model_job *job)
{
    struct model_job *batch = &model.jobs[job->batch];

    job->has_ended = true;
    job->is_cancelled = false;
    job->hooks_owed += job->group == HOOK_GROUP;
    if (job->state == JOB_FAILED)
        coverage.batches_stopped += ++batch->fails == batch->max_fails;
}

static void follow_state(int64_t id, enum phase phase)
{
    struct model_job *job = &model.jobs[id];
    bool was_final = is_final(job);

    if (was_final && order_is_under_way(REQUEST_RETRY, id))
        model.jobs[job->batch].fails = 0;
    if (job->is_requeued && phase != PHASE_RUNNING) {
        assert_true(phase_state(phase) == JOB_QUEUED || phase == PHASE_CANCELLED ||
                    phase == PHASE_SKIPPED);
        job->is_requeued = false;
        coverage.requeues++;
    }
    job->is_made = true;
    job->state = phase_state(phase);
    job->may_back_off = phase == PHASE_BACKOFF || (job->may_back_off && job->state == JOB_QUEUED);
    assert_true(job->state != JOB_SUCCEEDED || job->has_succeeded);
    if (!was_final && is_final(job))
        follow_end(job);
    /* A start that the round has stored came before any selection in it. */
    ORDERS_FOREACH(order)
        order->bars[id] &= !is_final(job) && order_selects(order, id) &&
                           (order->kind == REQUEST_CANCEL || job->state == JOB_QUEUED);
}

static void follow_change(const struct change *change)
{
    int64_t id = change->after.id;
    struct model_job *job = &model.jobs[id];
    const struct model_job before = *job;

    if (change->before.id)
        assert_int_equal(phase_state(change->before.phase), job->state);
    count_queued(id, -1);
    follow_edit(id, (int)strtol(change->after.label + 1, NULL, 10));
    follow_state(id, change->after.phase);
    count_queued(id, 1);
    if (job->group != before.group || (is_final(&before) && !is_final(job)))
        check_entry(id, this_round.queued[job->group]);
    this_round.least_queued[before.group] =
        MIN(this_round.least_queued[before.group], this_round.queued[before.group]);
}

static void check_accepted(void)
{
    int64_t accepted[GROUPS];

    for (int64_t id = this_round.last_id + 1; id <= model.count; id++) {
        int group = model.jobs[id].group;

        if (id == model.jobs[id].batch)
            memset(accepted, 0, sizeof(accepted));
        check_entry(id, this_round.least_queued[group] + ++accepted[group]);
    }
}

/* Clients are not told of holds, so the model looks, but only at jobs that an order selects. */
static void follow_holds(void)
{
    for (int64_t id = 1; id <= model.count; id++) {
        struct model_job *job = &model.jobs[id];
        /* An edit in the same round may have taken it out of a selection. */
        int64_t selected_id = order_is_under_way(REQUEST_EDIT, 0) ? 0 : id;
        bool may_be_released = order_is_under_way(REQUEST_RELEASE, selected_id);

        if (job->is_made && (may_be_released || order_is_under_way(REQUEST_HOLD, selected_id)))
            job->is_held = client_job(id).is_held;
        ORDERS_FOREACH(order)
            if (order->kind == REQUEST_HOLD && ((job->is_held && job->is_made) || may_be_released))
                order->bars[id] = false;
    }
}

static void follow_pruning(void)
{
    for (int64_t id = 1; id <= model.count; id++) {
        struct model_job *job = &model.jobs[id];

        if (job->is_made && !job->is_pruned && (job->is_pruned = !client_job(id).exists))
            check_pruned(id);
    }
}

static void on_jobs_changed(void *self, const struct round *round)
{
    (void)self;
    model.groups_stored = model.groups_of_round;
    begin_counts();
    begin_orders();
    firings_accept(round);
    look_for_cycles(false);
    ARRAY_FOREACH(change, round->changes) {
        follow_change(change);
        look_for_cycles(true);
    }
    check_accepted();
    firings_check(round);
    if (order_is_under_way(REQUEST_HOLD, 0) || order_is_under_way(REQUEST_RELEASE, 0))
        follow_holds();
    if (client_round_prunes(round))
        follow_pruning();
    check_starts();
}

static void on_group_changed(void *self, const struct group_state *group, const char *what)
{
    (void)self, (void)group, (void)what;
}

static void on_output_changed(void *self, int64_t job)
{
    (void)self, (void)job;
}

const struct observer rounds_observer = {.jobs_changed = on_jobs_changed,
                                         .group_changed = on_group_changed,
                                         .output_changed = on_output_changed};

static void forget(struct order *order)
{
    client_forget(order->call);
    order->call = NULL;
}

/* All that a finished cancel or hold may have left is a running job that is being ended. */
static void check_carried_out(const struct order *order)
{
    for (int64_t id = 1; id <= model.count; id++) {
        if (order->bars[id] && model.jobs[id].state != JOB_RUNNING)
            test_fail(HERE, "job %" PRId64 " was missed by a cancel or hold", id);
        model.jobs[id].is_cancelled |= order->bars[id];
    }
}

static void review_order(struct order *order)
{
    struct call_progress progress = client_progress(order->call);

    coverage.barred_rounds += !progress.is_done && memchr(order->bars, true, sizeof(order->bars));
    coverage.cycles_refused += progress.is_refused_as_cycle;
    if (progress.is_refused_as_cycle && !order->has_met_cycle)
        test_fail(HERE, "a request of kind %d was refused for a cycle that it would not make",
                  order->kind);
    if (progress.is_done)
        check_carried_out(order);
    /* What it has changed until then is still to be passed on. */
    model.has_lost_retry |= progress.is_refused && order->kind == REQUEST_RETRY;
    if (progress.is_done || progress.is_refused)
        forget(order);
}

static void review_drains(void)
{
    for (int group = 0; group < GROUPS; group++) {
        bool has_drained = client_group(group_names[group]).has_drained;

        if (has_drained && !model.has_drained[group])
            check_drained(group);
        model.has_drained[group] = has_drained;
    }
}

bool rounds_step(void)
{
    if (!simulation_step())
        return false;
    if (client_round_is_under_way()) {
        model.groups_of_round = model.groups;
        return true;
    }
    ORDERS_FOREACH(order)
        review_order(order);
    review_drains();
    return true;
}

void rounds_come_to_rest(void)
{
    int steps = 0;

    for (int64_t wait_ms = 0; wait_ms < NEAR_MS; wait_ms = client_next_timer_ms()) {
        simulation_pass_time(MAX(wait_ms, 1));
        do {
            assert_in_range(steps++, 0, 10000);
            simulation_pass_time(0); /* for a timer that a round has set to the past */
        } while (rounds_step());
    }
    check_rest();
    model.rested_at_ms = simulation.wall_ms;
    model.has_lost_retry = model.was_disturbed = false;
    ORDERS_FOREACH(order)
        model.was_disturbed = true;
}

/* After a power cut the runners' word is gone, and a success that was not stored with it. */
void rounds_crash(bool is_power_cut)
{
    simulation_crash(is_power_cut);
    model.has_lost_retry |= order_is_under_way(REQUEST_RETRY, 0);
    model.power_cuts += is_power_cut;
    model.groups = model.groups_stored;
    ORDERS_FOREACH(order)
        forget(order);
    for (int group = 0; group < GROUPS; group++)
        model.has_drained[group] = client_group(group_names[group]).has_drained;
    for (int64_t id = 1; is_power_cut && id <= model.count; id++) {
        model.jobs[id].has_succeeded = model.jobs[id].state == JOB_SUCCEEDED;
        model.jobs[id].is_requeued = false;
    }
}
