#include "runner/program/task.h"

#include <limits.h>
#include <sys/param.h>

#include "common/clock.h"

bool task_can_follow(const struct task *task, const struct launch *launch)
{
    return !task->worker.lives || worker_serves(&task->worker, launch);
}

static void finish(struct task *task)
{
    task->result->finished_at_ms = clock_wall_ms();
    task->phase = TASK_OVER;
}

static void wait_to_begin(struct task *task, int64_t timeout_ms)
{
    kept_start_decode(&task->start)->ticket = task->ticket;
    task->waiting = (struct attempt_status){.timeout_ms = timeout_ms};
    task->attempt.lingering.count = -1;
    task->phase = TASK_WAITING;
}

static void note_item(struct task *task, enum item_outcome outcome)
{
    if (outcome == ITEM_ENDED)
        finish(task);
    else if (outcome == ITEM_RETURNED)
        wait_to_begin(task, task->attempt.timeout_ms);
}

/* False if it has to wait. */
static bool begin(struct task *task, const struct launch *launch)
{
    struct worker *worker = &task->worker;
    const struct frame frame = kept_start_frame(&task->start);

    if (!task_can_follow(task, launch)) {
        worker_end(worker, NEVER);
        return false;
    }
    if (worker->failures > 0 && clock_steady_ms() < worker_start_time(worker, launch))
        return false;
    task->phase = TASK_UNDER_WAY;
    task->result->started_at_ms = clock_wall_ms();
    if (worker->lives)
        worker_give(worker, launch, task->result);
    else if (launch->worker)
        note_item(task, worker_start(worker, &task->attempt, &frame, launch, task->result));
    else
        attempt_start(&task->attempt, launch, task->result, -1);
    return true;
}

static void note_attempt(struct task *task)
{
    if (task->phase == TASK_UNDER_WAY && task->attempt.phase == PHASE_OVER)
        task->phase = TASK_OVER;
}

void task_start(struct task *task, const struct frame *frame, const struct launch *launch,
                struct result *result)
{
    *result =
        (struct result){.started_at_ms = clock_wall_ms(), .exit_code = -1, .has_no_files = true};
    task->result = result;
    task->ticket = launch->ticket;
    if (launch->worker || task->worker.lives)
        kept_start_copy(&task->start, frame, launch->input.descriptor);
    if (begin(task, launch))
        note_attempt(task);
    else
        wait_to_begin(task, launch->timeout_ms);
}

void task_stop(struct task *task, enum stop_cause cause)
{
    if (task->phase == TASK_WAITING) {
        task->result->stop = cause;
        finish(task);
    } else if (task->phase == TASK_UNDER_WAY && !worker_has_answered(&task->worker)) {
        attempt_stop(&task->attempt, cause);
    }
}

static enum steering_outcome suspend_waiting(struct task *task, bool suspends)
{
    if (task->waiting.is_suspended == suspends)
        return STEERING_NEEDLESS;
    task->waiting.is_suspended = suspends;
    return STEERED;
}

static enum steering_outcome steer_waiting(struct task *task, struct steering steering)
{
    switch (steering.kind) {
    case STEER_SUSPEND:
    case STEER_CONTINUE:
        return suspend_waiting(task, steering.kind == STEER_SUSPEND);
    case STEER_SIGNAL:
        return STEERING_NO_MAIN_PROCESS;
    case STEER_REQUEUE:
        task_stop(task, STOP_REQUEUE);
        return STEERED;
    case STEER_TIME_LIMIT:
        task->waiting.timeout_ms = steering.value;
        return STEERED;
    default:
        return STEERING_UNKNOWN_ORDER;
    }
}

enum steering_outcome task_steer(struct task *task, struct steering steering)
{
    if (task->phase == TASK_WAITING)
        return steer_waiting(task, steering);
    if (task->phase != TASK_UNDER_WAY || worker_has_answered(&task->worker))
        return STEERING_TOO_LATE;
    return attempt_steer(&task->attempt, steering);
}

struct attempt_status task_status(struct task *task)
{
    if (task->phase == TASK_WAITING)
        return task->waiting;
    struct attempt_status status = attempt_status(&task->attempt);

    status.has_unread_item = task->worker.result && worker_pipes_await_read(&task->worker.pipes);
    return status;
}

static bool may_begin(const struct task *task)
{
    return task->phase == TASK_WAITING && !task->worker.lives && !task->waiting.is_suspended;
}

static int64_t due_ms(const struct task *task)
{
    if (task->phase == TASK_OVER)
        return 0;
    if (task->worker.lives)
        return MIN(worker_due_ms(&task->worker), attempt_due_ms(&task->attempt));
    return may_begin(task) ? worker_start_time(&task->worker, &task->start.decoded.launch)
                           : attempt_due_ms(&task->attempt);
}

int task_poll(const struct task *task, struct pollfd watched[TASK_POLL_COUNT])
{
    const struct output_stream *streams = task->attempt.output.streams;
    int64_t time_ms = due_ms(task), left_ms = time_ms - clock_steady_ms();

    worker_poll(&task->worker, watched);
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        watched[TASK_POLL_OUTPUT + stream] = (struct pollfd){
            .fd = task->attempt.phase == PHASE_NONE ? -1 : streams[stream].pipe, .events = POLLIN};
    return time_ms == NEVER ? -1 : (int)MIN(MAX(left_ms, 0), INT_MAX);
}

/* An answer that has come is not overtaken by an order to stop. */
void task_pump(struct task *task, const struct pollfd watched[TASK_POLL_COUNT])
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        output_pump(&task->attempt.output, stream, watched[TASK_POLL_OUTPUT + stream].revents);
    if (watched[WORKER_POLL_ANSWERS].revents || watched[WORKER_POLL_ITEM].revents)
        note_item(task, worker_advance(&task->worker, true));
}

void task_advance(struct task *task)
{
    if (task->worker.lives)
        note_item(task, worker_advance(&task->worker, false));
    else
        attempt_advance(&task->attempt);
    if (may_begin(task)) {
        task->start.decoded.launch.timeout_ms = task->waiting.timeout_ms;
        begin(task, &task->start.decoded.launch);
    }
    if (task->phase != TASK_WAITING)
        kept_start_close_input(&task->start);
    note_attempt(task);
}
