#include "scheduler/throttle.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "common/text.h"
#include "scheduler/next_round.h"

/* How often the number of running jobs may grow, and the machine is looked at while jobs wait. */
#define STEP_MS 1000
#define READING_LASTS_MS 100
/* The time constant of the kernel's load average. */
#define LAG_MS 60000.0
/* At a rate too high for one start a round, the starts of so long go together. */
#define BURST_US 20000

/* What running jobs are yet to add to the machine's figures. */
struct unseen {
    double load, memory;
};

static bool watches_machine(const struct group_settings *settings)
{
    return settings->max_load > 0 || settings->min_free_memory > 0;
}

bool throttle_applies(const struct group *group)
{
    return watches_machine(&group->state.settings) || group->state.settings.rate.count > 0;
}

static int64_t interval_us(struct rate rate)
{
    return (rate.period_ms * 1000 + rate.count - 1) / rate.count;
}

/* Time that went unused is not saved up, beyond one burst. */
static int64_t next_start_us(const struct group *group)
{
    int64_t interval = interval_us(group->state.settings.rate),
            last = group->throttle.last_start_us;
    int64_t earliest =
        scheduler_now(group->scheduler) * 1000 - MAX(BURST_US / interval - 1, 0) * interval;

    return last ? MAX(last + interval, earliest) : earliest;
}

static int64_t room_by_rate(const struct group *group)
{
    if (group->state.settings.rate.count == 0)
        return INT32_MAX;
    int64_t late_us = scheduler_now(group->scheduler) * 1000 - next_start_us(group);

    return late_us < 0 ? 0 : late_us / interval_us(group->state.settings.rate) + 1;
}

/* A job is taken to use what it has booked, and at least a core for each child. */
static struct unseen count_unseen(const struct scheduler *scheduler)
{
    int64_t now_ms = scheduler->ports.wall_ms();
    struct unseen unseen = {0};
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link) {
        const struct claim *claim = child->claim;

        if (!child_leads(child) || claim->kind != CLAIM_JOB)
            continue;
        const int64_t *amounts = claim->needs.amounts;
        double part = exp((double)MIN(claim->started_at_ms - now_ms, 0) / LAG_MS);

        unseen.load += part * (double)MAX(amounts[CAPACITY_CORES], amounts[CAPACITY_CHILDREN]);
        unseen.memory += part * (double)amounts[CAPACITY_MEMORY];
    }
    return unseen;
}

static void read_machine(struct group *group)
{
    const struct machine_port *machine = &group->scheduler->ports.machine;
    struct throttle *throttle = &group->throttle;

    if (scheduler_now(group->scheduler) < throttle->read_again_at_ms)
        return;
    throttle->read_again_at_ms = scheduler_now(group->scheduler) + READING_LASTS_MS;
    throttle->load = machine->load();
    throttle->free_memory = machine->free_memory();
}

/* The ceiling is a quarter, or at least one, above the most that ran in the last step. */
static int64_t room_by_ramp(struct group *group)
{
    struct throttle *throttle = &group->throttle;
    int64_t now_ms = scheduler_now(group->scheduler), running = group->children.running;

    if (now_ms >= throttle->step_ends_at_ms) {
        int64_t most = now_ms < throttle->step_ends_at_ms + STEP_MS ? throttle->peak : running;

        throttle->ceiling = MAX(most, running) + MAX(most / 4, 1);
        throttle->peak = running;
        throttle->step_ends_at_ms = now_ms + STEP_MS;
    }
    return MAX(throttle->ceiling - running, 0);
}

static void describe_load(const struct group *group, double unseen, struct bytes *text)
{
    bytes_format(text, "the load to fall below max_load (%g): it is %.2f",
                 group->state.settings.max_load, group->throttle.load);
    if (group->throttle.load < group->state.settings.max_load)
        bytes_format(text, ", and jobs that started lately may add %.2f", unseen);
}

static void describe_memory(const struct group *group, double unseen, struct bytes *text)
{
    bytes_add_text(text, "free memory to reach min_free_memory (");
    text_add_size(text, group->state.settings.min_free_memory);
    bytes_add_text(text, "): it is ");
    text_add_size(text, group->throttle.free_memory);
    if (group->throttle.free_memory < group->state.settings.min_free_memory)
        return;
    bytes_add_text(text, ", and jobs that started lately may take ");
    text_add_size(text, (int64_t)unseen);
}

/* Also writes the cause, for when that room is used up. */
static int64_t room_on_machine(struct group *group, struct bytes *cause)
{
    const struct group_settings *settings = &group->state.settings;
    const struct throttle *throttle = &group->throttle;
    const struct unseen unseen = count_unseen(group->scheduler);
    int64_t ramp = room_by_ramp(group);
    double load = settings->max_load > 0 ? ceil(settings->max_load - throttle->load - unseen.load)
                                         : (double)INT32_MAX;

    if (settings->min_free_memory &&
        (double)throttle->free_memory - unseen.memory < (double)settings->min_free_memory) {
        describe_memory(group, unseen.memory, cause);
        return 0;
    }
    if (load <= 0) {
        describe_load(group, unseen.load, cause);
        return 0;
    }
    bytes_format(cause, "its turn, as starts ramp up under %s",
                 settings->max_load > 0 ? "max_load" : "min_free_memory");
    return MIN(ramp, (int64_t)load);
}

static void describe_rate(struct rate rate, struct bytes *text)
{
    bytes_clear(text);
    bytes_add_text(text, "its turn, as the group's rate is ");
    rate_format(rate, text);
}

void throttle_describe(struct group *group, struct ledger *ledger)
{
    struct throttle *throttle = &group->throttle;

    bytes_clear(&throttle->cause);
    throttle->rate_room = room_by_rate(group);
    throttle->machine_room = INT32_MAX;
    if (watches_machine(&group->state.settings)) {
        read_machine(group);
        throttle->machine_room = room_on_machine(group, &throttle->cause);
    }
    if (throttle->rate_room < throttle->machine_room)
        describe_rate(group->state.settings.rate, &throttle->cause);
    ledger_set_limit(ledger, CAPACITY_STARTS, group->state.id,
                     group->children.running + MIN(throttle->rate_room, throttle->machine_room))
        ->cause = throttle->cause.data;
}

void throttle_note_start(struct group *group)
{
    struct throttle *throttle = &group->throttle;

    if (!throttle_applies(group))
        return;
    if (group->state.settings.rate.count > 0)
        throttle->last_start_us = next_start_us(group);
    throttle->rate_room--;
    throttle->machine_room--;
    throttle->peak = MAX(throttle->peak, group->children.running);
}

void throttle_review(struct group *group)
{
    const struct throttle *throttle = &group->throttle;
    int64_t at_ms = 0;

    if (!throttle_applies(group) || group->state.paused || group->counts.jobs[PHASE_READY] == 0)
        return;
    if (throttle->machine_room <= 0 && watches_machine(&group->state.settings))
        at_ms = throttle->step_ends_at_ms;
    if (throttle->rate_room <= 0 && group->state.settings.rate.count > 0)
        at_ms = MAX(at_ms, (next_start_us(group) + 999) / 1000);
    if (at_ms)
        next_round_by(group->scheduler, at_ms);
}
