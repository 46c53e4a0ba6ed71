#include "runner/program/worker_verdict.h"

#include <sys/param.h>

#include "common/clock.h"

/* How long the rest of a line may take, or the exit that follows the closing of a pipe. */
#define PATIENCE_MS 2000

bool worker_verdict_is_due(struct worker *worker, int64_t pause_ms)
{
    int64_t now_ms = clock_steady_ms();

    if (attempt_status(worker->attempt).is_suspended)
        worker->verdict_at_ms = NEVER;
    else
        worker->verdict_at_ms = MIN(worker->verdict_at_ms, now_ms + pause_ms);
    return now_ms >= worker->verdict_at_ms;
}

/* One that more of a line, or the worker's exit, would take away. */
static enum worker_fault find_lasting_fault(const struct worker *worker, int32_t count)
{
    if (count == 1)
        return WORKER_ANSWERED_TWICE;
    if (worker->pipes.answers.length > 0)
        return WORKER_HALF_LINE;
    return worker->pipes.answer_reader < 0 ? WORKER_CLOSED_ANSWERS : WORKER_SOUND;
}

enum worker_fault worker_verdict_find_fault(struct worker *worker)
{
    const struct answers *answers = &worker->pipes.answers;
    int32_t count = answers->count - worker->has_stray_answer;

    if (answers->is_nonsense)
        return WORKER_NONSENSE;
    if (count > 1 || (count == 1 && answers->length > 0))
        return WORKER_ANSWERED_TWICE;
    if (worker->attempt->phase != PHASE_RUNNING || (count == 1 && !worker->has_stray_answer))
        return WORKER_SOUND;
    enum worker_fault fault = find_lasting_fault(worker, count);
    if (!fault)
        worker->verdict_at_ms = NEVER;
    return fault && worker_verdict_is_due(worker, PATIENCE_MS) ? fault : WORKER_SOUND;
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

void worker_verdict_write(const struct worker *worker)
{
    struct result *result = worker->result;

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
}
