#include "runner/program/worker.h"

#include <errno.h>
#include <sys/param.h>

#include "common/clock.h"
#include "runner/program/worker_process.h"
#include "runner/program/worker_verdict.h"

/* A worker's first answer is held back this long, so that one that always answers twice is told. */
#define FIRST_ANSWER_MS 5
/* From TERM to KILL, for one that has no item and has had its grace. */
#define LAST_GRACE_MS 1000
#define BACKOFF_MS 10
#define BACKOFF_DOUBLINGS 5

static bool is_like(const struct worker *worker, const struct launch *launch)
{
    return worker_process_is_same(&worker->start.decoded.launch, launch);
}

static bool is_running(const struct worker *worker)
{
    return worker->attempt->phase == PHASE_RUNNING;
}

bool worker_serves(const struct worker *worker, const struct launch *launch)
{
    return worker->lives && !worker->is_ending && is_running(worker) && is_like(worker, launch);
}

int64_t worker_start_time(const struct worker *worker, const struct launch *launch)
{
    return worker->failures > 0 && is_like(worker, launch) ? worker->restart_at_ms : 0;
}

static void back_off(struct worker *worker)
{
    int doublings = MIN(worker->failures, BACKOFF_DOUBLINGS);

    worker->restart_at_ms = clock_steady_ms() + (BACKOFF_MS << doublings);
    worker->failures = doublings + 1;
}

/* Whether what it does now is no job's doing. A new worker's start is its first job's. */
static bool is_between_items(const void *argument)
{
    const struct worker *worker = argument;

    return worker->has_served && worker_pipes_is_untouched(&worker->pipes);
}

static void take_item(struct worker *worker, const struct launch *launch, struct result *result)
{
    worker->result = result;
    worker->verdict_at_ms = NEVER;
    worker->kill_grace_ms = launch->kill_grace_ms;
    attempt_renew(worker->attempt, launch);
    output_begin(&worker->attempt->output, launch, result);
    worker->attempt->output.is_stray = is_between_items;
    worker->attempt->output.stray_argument = worker;
}

void worker_give(struct worker *worker, const struct launch *launch, struct result *result)
{
    worker_pipes_give(&worker->pipes, launch);
    take_item(worker, launch, result);
}

/* Gives an errno, or 0. */
static int spawn(struct worker *worker, const struct launch *launch)
{
    AUTO_CLOSE int input = -1, answers = -1;

    if (!worker_pipes_open(&worker->pipes, &input, &answers))
        return errno;
    worker_process_start(worker->attempt, launch, &worker->life, input, answers);
    return is_running(worker) ? 0 : worker->life.launch_error;
}

static enum item_outcome fail_to_start(struct worker *worker, int error, struct result *result)
{
    worker_pipes_close(&worker->pipes);
    back_off(worker);
    result->exit_code = EXIT_CANNOT_RUN;
    result->failed_step = LAUNCH_SETUP;
    result->launch_error = error;
    return ITEM_ENDED;
}

enum item_outcome worker_start(struct worker *worker, struct attempt *attempt,
                               const struct frame *frame, const struct launch *launch,
                               struct result *result)
{
    *worker = (struct worker){
        .attempt = attempt,
        .start.body = worker->start.body,
        .end_at_ms = NEVER,
        .failures = worker_start_time(worker, launch) ? worker->failures : 0,
    };
    kept_start_copy(&worker->start, frame, 0);
    kept_start_decode(&worker->start);
    int error = spawn(worker, launch);
    if (error)
        return fail_to_start(worker, error, result);
    worker->lives = true;
    worker->watches_output = worker_pipes_watch(&worker->pipes, &attempt->output);
    worker_give(worker, launch, result);
    return ITEM_PENDING;
}

void worker_end(struct worker *worker, int64_t longest_ms)
{
    int64_t grace_ms = MIN(MIN(worker->kill_grace_ms, longest_ms), NEVER / 2);

    if (!worker->lives)
        return;
    worker->is_ending = true;
    worker_pipes_end_input(&worker->pipes);
    if (is_running(worker))
        worker->end_at_ms = MIN(worker->end_at_ms, clock_steady_ms() + grace_ms + 1);
}

static enum item_outcome release_item(struct worker *worker, enum item_outcome outcome)
{
    output_end(&worker->attempt->output);
    attempt_rest(worker->attempt, MIN(worker->kill_grace_ms, LAST_GRACE_MS));
    worker_pipes_clear(&worker->pipes);
    worker->result = NULL;
    return outcome;
}

static enum item_outcome accept_answer(struct worker *worker)
{
    struct result *result = worker->result;

    result->exit_code = worker->pipes.answers.code;
    result->peak_memory_kb = worker->life.peak_memory_kb;
    worker_usage_measure(&worker->usage, worker->attempt->cpu_us, result);
    job_memory_explain(&worker->attempt->memory, result);
    worker->has_served = true;
    worker->failures = 0;
    return release_item(worker, ITEM_ENDED);
}

/* The item's result follows once no process is left. */
static enum item_outcome end_for(struct worker *worker, enum worker_fault fault)
{
    worker->fault = fault;
    attempt_end(worker->attempt);
    return ITEM_PENDING;
}

static enum item_outcome return_item(struct worker *worker)
{
    worker_end(worker, NEVER);
    return release_item(worker, ITEM_RETURNED);
}

/* A worker that has served has answered its last item again. If it has this one already, it gets no
 * more, and the count of its answers at its exit says which is for this one. */
static enum item_outcome meet_early_answer(struct worker *worker)
{
    if (!worker->has_served)
        return end_for(worker, worker->pipes.answers.is_nonsense ? WORKER_NONSENSE
                                                                 : WORKER_ANSWERED_UNREAD);
    worker->result->worker_fault = WORKER_WAS_REPLACED;
    if (worker_pipes_take_back(&worker->pipes))
        return return_item(worker);
    worker->has_stray_answer = true;
    worker_pipes_end_input(&worker->pipes);
    return ITEM_PENDING;
}

bool worker_has_answered(const struct worker *worker)
{
    return worker->result && worker->pipes.answers.count == 1 && !worker->has_stray_answer &&
           !worker->fault && !worker->life.stop;
}

static enum item_outcome meet_answer(struct worker *worker)
{
    if (worker->has_served || !is_running(worker))
        return accept_answer(worker);
    attempt_rest(worker->attempt, worker->kill_grace_ms);
    return worker_verdict_is_due(worker, FIRST_ANSWER_MS) ? accept_answer(worker) : ITEM_PENDING;
}

static enum item_outcome judge_answers(struct worker *worker)
{
    if (worker->pipes.has_early_answer && !worker->has_stray_answer) {
        enum item_outcome outcome = meet_early_answer(worker);

        if (!worker->has_stray_answer)
            return outcome;
    }
    if (worker->pipes.answer_reader < 0 && is_between_items(worker) &&
        worker_pipes_take_back(&worker->pipes))
        return return_item(worker);
    enum worker_fault fault = worker_verdict_find_fault(worker);
    if (fault)
        return end_for(worker, fault);
    return worker_has_answered(worker) ? meet_answer(worker) : ITEM_PENDING;
}

static enum item_outcome end_last_item(struct worker *worker)
{
    struct result *result = worker->result;

    if (!worker->fault && !worker->life.stop && is_between_items(worker))
        return release_item(worker, ITEM_RETURNED);
    worker_verdict_write(worker);
    result->peak_memory_kb = worker->has_served ? 0 : worker->life.peak_memory_kb;
    result->peak_memory_kb = MAX(result->peak_memory_kb, result->memory_kill / 1024);
    worker_usage_charge(&worker->usage, worker->life.cpu_ms, result);
    if (!worker->has_served && !worker->life.stop)
        back_off(worker);
    return release_item(worker, ITEM_ENDED);
}

static void watch_idle(struct worker *worker)
{
    if (!worker->is_ending && worker->pipes.has_early_answer)
        worker->fault = WORKER_ANSWERED_TWICE;
    if (!worker->is_ending && (worker->fault || worker->pipes.answer_reader < 0))
        worker_end(worker, NEVER);
    if (worker->end_at_ms != NEVER && clock_steady_ms() >= worker->end_at_ms) {
        worker->end_at_ms = NEVER;
        attempt_end(worker->attempt);
    }
}

static bool heeds_answers(const struct worker *worker)
{
    return worker->lives && !worker->is_ending && !worker->fault && !worker->life.stop;
}

void worker_poll(const struct worker *worker, struct pollfd watched[WORKER_POLL_COUNT])
{
    if (heeds_answers(worker))
        worker_pipes_poll(&worker->pipes, watched);
    else
        watched[WORKER_POLL_ANSWERS] = watched[WORKER_POLL_ITEM] = (struct pollfd){.fd = -1};
}

/* Its processes do not linger, as nobody is left to read the next item. */
static void advance_processes(struct worker *worker)
{
    if (worker->attempt->phase == PHASE_LINGERING)
        attempt_end(worker->attempt);
    attempt_advance(worker->attempt);
    if (!is_running(worker))
        worker_pipes_end_input(&worker->pipes);
}

static enum item_outcome take_answers(struct worker *worker, bool has_events)
{
    if (!heeds_answers(worker))
        return ITEM_PENDING;
    if ((has_events || !is_running(worker)) &&
        (worker_pipes_look(&worker->pipes) || !worker->watches_output))
        output_drain(&worker->attempt->output);
    if (worker->pipes.awaits_read && worker->pipes.was_read)
        worker->attempt->status_due_ms = 0;
    return worker->result ? judge_answers(worker) : ITEM_PENDING;
}

enum item_outcome worker_advance(struct worker *worker, bool has_events)
{
    enum item_outcome outcome = take_answers(worker, has_events);

    if (!worker->result)
        watch_idle(worker);
    advance_processes(worker);
    if (worker->attempt->phase != PHASE_OVER)
        return outcome;
    if (worker->result)
        outcome = take_answers(worker, true);
    if (worker->result)
        outcome = end_last_item(worker);
    worker_pipes_close(&worker->pipes);
    worker->lives = false;
    return outcome;
}

int64_t worker_due_ms(const struct worker *worker)
{
    bool awaits_verdict = worker->result && heeds_answers(worker) && is_running(worker);

    return MIN(awaits_verdict ? worker->verdict_at_ms : NEVER, worker->end_at_ms);
}
