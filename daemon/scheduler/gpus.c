#include "scheduler/gpus.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "log/log.h"
#include "scheduler/next_round.h"

/* For so long jobs start on an answer, and then it is asked for again. */
#define ANSWER_LASTS_MS 1000
/* The pause between questions while only someone else can free a device or mend the driver. */
#define RETRY_MS 2000

static int64_t booked_of(const struct ledger *ledger, const struct gpu *device)
{
    const struct capacity_need need = {CAPACITY_GPU, needs_key(device->uuid), 0};

    return ledger_row(ledger, 0, need).used;
}

/* Why it is passed over, or NULL. */
static const char *cause_of(const struct scheduler *scheduler, const struct gpu *device)
{
    if (scheduler->gpus.survey.has_failed)
        return "nvidia-smi fails";
    if (device->foreign_memory > scheduler->settings.gpu_busy_memory)
        return "other processes hold memory there";
    return NULL;
}

static void fill_ledger(struct scheduler *scheduler)
{
    struct ledger *ledger = &scheduler->ledger;

    ledger_clear_limits(ledger, CAPACITY_GPU);
    ledger->gpus_are_unknown = !scheduler->gpus.are_known;
    ARRAY_FOREACH(device, scheduler->gpus.survey.devices) {
        const char *cause = cause_of(scheduler, device);

        ledger_set_named_limit(ledger, CAPACITY_GPU, device->uuid, cause ? 0 : GPU_PARTS)->cause =
            cause;
    }
}

void gpus_configure(struct scheduler *scheduler, bool is_auto)
{
    struct gpus *gpus = &scheduler->gpus;

    gpus->is_auto = is_auto && scheduler->ports.machine.ask_gpus;
    if (gpus->is_auto) {
        fill_ledger(scheduler);
        return;
    }
    free(gpus->survey.devices.items);
    gpus->survey = (struct gpu_survey){0};
    gpus->are_known = scheduler->ledger.gpus_are_unknown = false;
}

void gpus_ask(struct scheduler *scheduler)
{
    const struct machine_port *machine = &scheduler->ports.machine;
    struct gpus *gpus = &scheduler->gpus;
    bool has_shared_device = false;

    if (!gpus->is_auto || gpus->is_asking)
        return;
    gpus->is_asking = true;
    gpus->asked_at_ms = scheduler_now(scheduler);
    ledger_copy(&gpus->booked_when_asked, &scheduler->ledger);
    ARRAY_FOREACH(row, scheduler->ledger.rows)
        has_shared_device |= row->kind == CAPACITY_GPU && row->used > 0 && row->used < GPU_PARTS;
    machine->ask_gpus(machine->self, has_shared_device);
}

static void review_waiting_requests(struct scheduler *scheduler)
{
    struct gpus *gpus = &scheduler->gpus;
    int64_t until_ms = gpus->asked_at_ms + GPUS_SLOW_MS;

    for (struct request *request; (request = TAILQ_FIRST(&gpus->waiting));) {
        if (gpus->is_asking && !scheduler->is_stopping && scheduler_now(scheduler) < until_ms) {
            next_round_by(scheduler, until_ms);
            return;
        }
        TAILQ_REMOVE(&gpus->waiting, request, link);
        next_round_add(scheduler, request);
    }
}

void gpus_ask_before(struct scheduler *scheduler, struct request *request)
{
    gpus_ask(scheduler);
    TAILQ_INSERT_TAIL(&scheduler->gpus.waiting, request, link);
    review_waiting_requests(scheduler);
}

/* All that is used on a device is foreign, unless a job had it at the question or has it now. */
static void count_foreign_memory(const struct scheduler *scheduler, struct gpu_survey *survey)
{
    ARRAY_FOREACH(device, survey->devices)
        if (!booked_of(&scheduler->ledger, device) &&
            !booked_of(&scheduler->gpus.booked_when_asked, device))
            device->foreign_memory = device->used_memory;
}

/* A driver that fails leaves the devices as they were last seen. */
static void take_survey(struct scheduler *scheduler, struct gpu_survey *survey)
{
    struct gpus *gpus = &scheduler->gpus;
    struct gpu_survey old = gpus->survey;

    if (survey->has_failed && strcmp(survey->trouble, old.trouble) != 0)
        log_message(LOG_WARNING, "jobs get no GPUs, as %s", survey->trouble);
    count_foreign_memory(scheduler, survey);
    gpus->survey = *survey;
    if (survey->has_failed)
        gpus->survey.devices = old.devices;
    free(survey->has_failed ? survey->devices.items : old.devices.items);
    gpus->are_known |= !survey->has_failed;
    fill_ledger(scheduler);
}

void gpus_take_answer(struct scheduler *scheduler, struct gpu_survey *survey)
{
    struct gpus *gpus = &scheduler->gpus;

    if (gpus->is_auto)
        take_survey(scheduler, survey);
    else
        free(survey->devices.items);
    gpus->is_asking = false;
    gpus->answered_at_ms = scheduler_now(scheduler);
    gpus->is_fresh = gpus->is_unused = gpus->is_wanted;
    review_waiting_requests(scheduler);
    next_round_want(scheduler);
}

bool gpus_are_booked_by(const struct scheduler *scheduler, int32_t pid)
{
    const struct child *child;

    LIST_FOREACH(child, &scheduler->children, link) {
        const struct claim *claim = child->claim ? child->claim : child->worker.last_claim;

        if (claim && claim->needs.gpu_parts && child->runner &&
            scheduler->ports.runners.pid(child->runner) == pid)
            return true;
    }
    return false;
}

/* A device has a number and a UUID. A booking that a daemon took over knows neither. */
static bool may_be_same_device(const struct ledger_row *booked, const struct ledger_row *listed)
{
    return listed->kind == CAPACITY_GPU && listed->limit > 0 &&
           (!*booked->name ||
            !isdigit((unsigned char)*booked->name) != !isdigit((unsigned char)*listed->name));
}

static bool is_booked_by_former_name(const struct ledger *ledger)
{
    ARRAY_FOREACH(booked, ledger->rows) {
        if (booked->kind != CAPACITY_GPU || booked->used <= 0 || booked->limit > 0 || booked->cause)
            continue;
        ARRAY_FOREACH(listed, ledger->rows)
            if (may_be_same_device(booked, listed))
                return true;
    }
    return false;
}

/* However slow the rounds are, each answer serves one. */
void gpus_describe(struct scheduler *scheduler, struct plan *plan)
{
    static const char asking[] = "waiting for nvidia-smi to say which GPUs are free";
    static const char renamed[] = "waiting for a job whose GPU may now have another name";
    struct gpus *gpus = &scheduler->gpus;

    plan->gpu_delay = is_booked_by_former_name(&scheduler->ledger) ? renamed : NULL;
    plan->gpu_trouble = NULL;
    if (!gpus->is_auto)
        return;
    gpus->is_fresh &=
        gpus->is_unused || scheduler_now(scheduler) < gpus->answered_at_ms + ANSWER_LASTS_MS;
    gpus->is_unused = false;
    plan->gpu_delay = gpus->is_fresh ? plan->gpu_delay : asking;
    if (gpus->survey.has_failed || (*gpus->survey.trouble && gpus->survey.devices.count == 0)) {
        snprintf(gpus->reason, sizeof(gpus->reason), "waiting for GPUs: %s", gpus->survey.trouble);
        plan->gpu_trouble = gpus->reason;
    } else if (!gpus->are_known) {
        plan->gpu_trouble = asking;
    }
}

static bool depends_on_others(const struct scheduler *scheduler)
{
    ARRAY_FOREACH(device, scheduler->gpus.survey.devices)
        if (cause_of(scheduler, device))
            return true;
    return *scheduler->gpus.survey.trouble;
}

/* Then no answer could start another job. */
static bool are_all_booked(const struct scheduler *scheduler)
{
    ARRAY_FOREACH(device, scheduler->gpus.survey.devices)
        if (booked_of(&scheduler->ledger, device) < GPU_PARTS)
            return false;
    return scheduler->gpus.are_known && !*scheduler->gpus.survey.trouble;
}

/* A job that comes when none was waiting always gets an answer of its own. */
void gpus_review(struct scheduler *scheduler, const struct plan *plan)
{
    struct gpus *gpus = &scheduler->gpus;
    int64_t retry_at_ms = gpus->answered_at_ms + RETRY_MS;

    review_waiting_requests(scheduler);
    gpus->is_wanted = gpus->is_auto && plan->wants_gpus;
    gpus->is_fresh &= gpus->is_wanted;
    if (!gpus->is_wanted || are_all_booked(scheduler))
        return;
    if (gpus->survey.has_failed ? scheduler_now(scheduler) >= retry_at_ms : !gpus->is_fresh)
        gpus_ask(scheduler);
    else if (depends_on_others(scheduler))
        next_round_by(scheduler, retry_at_ms);
}

void gpus_free(struct scheduler *scheduler)
{
    free(scheduler->gpus.survey.devices.items);
    ledger_free(&scheduler->gpus.booked_when_asked);
}
