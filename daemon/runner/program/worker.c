#include "runner/program/worker.h"

#include <errno.h>
#include <sys/param.h>

#include "common/clock.h"
#include "runner/program/worker_process.h"

/* How long the rest of a line may take, or the exit that follows the closing of descriptor 3. */
#define PATIENCE_MS 2000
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

/* What a new worker prints as it starts may explain its first job. */
static bool prints_for_no_item(const void *argument)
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
    worker->attempt->output.is_stray = prints_for_no_item;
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

static bool has_waited(struct worker *worker, int64_t pause_ms)
{
    int64_t now_ms = clock_steady_ms();

    if (attempt_status(worker->attempt).is_suspended)
        worker->verdict_at_ms = NEVER;
    else
        worker->verdict_at_ms = MIN(worker->verdict_at_ms, now_ms + pause_ms);
    return now_ms >= worker->verdict_at_ms;
}

/* A worker that has served has answered its last item again. If it has this one already, it gets no
 * more, and the count of its answers at its exit says which is for this one. */
static enum item_outcome meet_early_answer(struct worker *worker)
{
    if (!worker->has_served)
        return end_for(worker, worker->pipes.answers.is_nonsense ? WORKER_NONSENSE
                                                                 : WORKER_ANSWERED_UNREAD);
    worker->result->worker_fault = WORKER_WAS_REPLACED;
    if (worker_pipes_take_back(&worker->pipes)) {
        worker_end(worker, NEVER);
        return release_item(worker, ITEM_RETURNED);
    }
    worker->has_stray_answer = true;
    worker_pipes_end_input(&worker->pipes);
    return ITEM_PENDING;
}

static enum worker_fault find_fault(struct worker *worker)
{
    const struct answers *answers = &worker->pipes.answers;
    int32_t count = answers->count - worker->has_stray_answer;

    if (answers->is_nonsense)
        return WORKER_NONSENSE;
    if (count > 1 || (count == 1 && answers->length > 0))
        return WORKER_ANSWERED_TWICE;
    if (!is_running(worker) || (count == 1 && !worker->has_stray_answer))
        return WORKER_SOUND;
    if (count < 1 && answers->length == 0 && worker->pipes.answer_reader >= 0) {
        worker->verdict_at_ms = NEVER;
        return WORKER_SOUND;
    }
    if (!has_waited(worker, PATIENCE_MS))
        return WORKER_SOUND;
    if (count == 1)
        return WORKER_ANSWERED_TWICE;
    return answers->length > 0 ? WORKER_HALF_LINE : WORKER_CLOSED_ANSWERS;
}

bool worker_has_answered(const struct worker *worker)
{
    return worker->result && worker->pipes.answers.count == 1 && !worker->has_stray_answer &&
           !worker->fault && !worker->life.stop;
}

static enum item_outcome judge_answers(struct worker *worker)
{
    if (worker->pipes.has_early_answer && !worker->has_stray_answer) {
        enum item_outcome outcome = meet_early_answer(worker);

        if (!worker->has_stray_answer)
            return outcome;
    }
    enum worker_fault fault = find_fault(worker);
    if (fault)
        return end_for(worker, fault);
    if (!worker_has_answered(worker))
        return ITEM_PENDING;
    if (worker->has_served || !is_running(worker) || has_waited(worker, FIRST_ANSWER_MS))
        return accept_answer(worker);
    attempt_rest(worker->attempt, worker->kill_grace_ms);
    return ITEM_PENDING;
}

/* One line can be the item's too, as a line that is written in parts can seem to come early. */
static bool has_answered_after_stray(const struct worker *worker)
{
    const struct answers *answers = &worker->pipes.answers;

    return worker->has_stray_answer && !worker->life.stop && !worker->fault &&
           answers->length == 0 && !worker_pipes_is_unread(&worker->pipes) &&
           (answers->count == 2 ? !worker->life.signal
                                : answers->count == 1 && worker->life.exit_code == 0);
}

static enum worker_fault explain_exit(const struct worker *worker)
{
    const struct result *life = &worker->life;

    if (life->failed_step || (life->stop && life->stop != STOP_TIME_LIMIT))
        return WORKER_SOUND;
    if (worker_pipes_is_unread(&worker->pipes))
        return WORKER_NEVER_READ;
    if (worker->pipes.answers.length > 0)
        return WORKER_HALF_LINE;
    return life->stop ? WORKER_SOUND : WORKER_EXITED;
}

/* Without an answer there is no success. */
static void copy_exit(const struct result *life, struct result *result)
{
    result->exit_code = life->exit_code == 0 && !life->stop ? -1 : life->exit_code;
    result->signal = life->signal;
    result->stop = life->stop;
    result->failed_step = life->failed_step;
    result->launch_error = life->launch_error;
    result->memory_kill = life->memory_kill;
    memcpy(result->leftovers, life->leftovers, sizeof(result->leftovers));
}

static enum item_outcome end_last_item(struct worker *worker)
{
    struct result *result = worker->result;

    if (!worker->fault && !worker->life.stop && prints_for_no_item(worker))
        return release_item(worker, ITEM_RETURNED);
    if (has_answered_after_stray(worker)) {
        result->exit_code = worker->pipes.answers.code;
        result->worker_fault =
            worker->pipes.answers.count == 2 ? WORKER_WAS_REPLACED : WORKER_SOUND;
    } else if (worker->fault) {
        result->worker_fault = (int32_t)worker->fault;
    } else {
        copy_exit(&worker->life, result);
        result->worker_fault = (int32_t)explain_exit(worker);
    }
    memcpy(result->worker_answer, worker->pipes.answers.text, sizeof(result->worker_answer));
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
