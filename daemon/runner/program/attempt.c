#include "runner/program/attempt.h"

#include <errno.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "runner/program/command.h"
#include "runner/program/current_job.h"
#include "runner/program/job_cgroup.h"

#define LINGERING_PAUSE_MS 50
#define SIGNAL_PAUSE_MS 5
#define LONGEST_PAUSE_MS 5000
/* The quickest jobs end sooner, and cost the daemon no message. */
#define STATUS_DELAY_MS 1
/* A timer that is due before the kernel's next tick would cost as much as a quick item. */
#define RENEWED_STATUS_DELAY_MS 20

/* The clock rounds down, so one more keeps it from coming early. */
static int64_t time_after(int64_t delay_ms)
{
    return delay_ms < NEVER / 2 ? clock_steady_ms() + delay_ms + 1 : NEVER;
}

/* Never later than was planned, so that a stream of exits cannot put it off. */
static void look_within(struct attempt *attempt, int64_t pause_ms)
{
    int64_t time_ms = time_after(pause_ms);

    attempt->look_pause_ms = pause_ms;
    attempt->look_at_ms = MIN(attempt->look_at_ms, time_ms);
}

static void enter(struct attempt *attempt, enum attempt_phase phase, int64_t deadline_ms)
{
    attempt->phase = phase;
    attempt->deadline_ms = deadline_ms;
    attempt->look_at_ms = NEVER;
}

static bool is_suspended(const struct attempt *attempt)
{
    return attempt->suspended_at_ms != NEVER;
}

/* The time limit stands still while the attempt is suspended. */
static void set_deadline(struct attempt *attempt)
{
    bool has_limit = attempt->timeout_ms > 0 && attempt->timeout_ms < NEVER / 2;

    attempt->deadline_ms =
        has_limit && !is_suspended(attempt)
            ? attempt->began_at_ms + attempt->suspended_ms + attempt->timeout_ms + 1
            : NEVER;
}

static enum steering_outcome suspend(struct attempt *attempt)
{
    if (is_suspended(attempt))
        return STEERING_NEEDLESS;
    int64_t now_ms = clock_steady_ms();

    if (!current_job_suspend())
        return STEERING_NOT_PERMITTED;
    attempt->suspended_at_ms = now_ms;
    set_deadline(attempt);
    return STEERED;
}

static enum steering_outcome resume(struct attempt *attempt)
{
    if (!is_suspended(attempt))
        return STEERING_NEEDLESS;
    current_job_continue();
    attempt->suspended_ms += clock_steady_ms() - attempt->suspended_at_ms;
    attempt->suspended_at_ms = NEVER;
    attempt->status_due_ms = 0;
    set_deadline(attempt);
    return STEERED;
}

static void finish(struct attempt *attempt)
{
    int64_t cgroup_us = job_cgroup_take_cpu_us();

    job_memory_explain(&attempt->memory, attempt->result);
    job_cgroup_end(attempt->result->exit_code == 0);
    output_close(&attempt->output);
    attempt->result->cpu_ms = MAX(attempt->cpu_us, cgroup_us) / 1000;
    attempt->result->finished_at_ms = clock_wall_ms();
    enter(attempt, PHASE_OVER, NEVER);
}

static pid_t spawn(struct output *output, const struct launch *launch, struct result *result,
                   int answers)
{
    if (!output_open(output, launch, result))
        return -1;
    return command_spawn(
        launch,
        (int[]){output->streams[STREAM_STDOUT].writer, output->streams[STREAM_STDERR].writer},
        answers);
}

static void start_clocks(struct attempt *attempt, const struct launch *launch,
                         int64_t status_delay_ms)
{
    attempt->began_at_ms = clock_steady_ms();
    attempt->suspended_ms = 0;
    attempt->timeout_ms = launch->timeout_ms;
    attempt->kill_grace_ms = launch->kill_grace_ms;
    attempt->memory = job_memory_watch(attempt->began_at_ms);
    attempt->status_due_ms = attempt->began_at_ms + status_delay_ms + 1;
    set_deadline(attempt);
}

void attempt_renew(struct attempt *attempt, const struct launch *launch)
{
    attempt->result->peak_memory_kb = 0;
    start_clocks(attempt, launch, RENEWED_STATUS_DELAY_MS);
}

void attempt_rest(struct attempt *attempt, int64_t kill_grace_ms)
{
    if (attempt->phase == PHASE_RUNNING || attempt->phase == PHASE_LINGERING) {
        resume(attempt);
        attempt->deadline_ms = NEVER;
    }
    attempt->memory.due_at_ms = attempt->status_due_ms = NEVER;
    attempt->kill_grace_ms = kill_grace_ms;
}

void attempt_start(struct attempt *attempt, const struct launch *launch, struct result *result,
                   int answers)
{
    *result = (struct result){.started_at_ms = clock_wall_ms(), .exit_code = -1};
    *attempt = (struct attempt){
        .result = result,
        .has_processes = true,
        .takes_input = launch->takes_input || launch->context->input.file,
        .has_terminal = launch->input.is_terminal,
        .awaits_session = launch->awaits_session,
        .suspended_at_ms = NEVER,
        .lingering.count = -1,
    };
    enter(attempt, PHASE_RUNNING, NEVER);
    start_clocks(attempt, launch, STATUS_DELAY_MS);
    attempt->main = spawn(&attempt->output, launch, result, answers);
    if (attempt->main < 0) {
        result->exit_code = EXIT_CANNOT_RUN;
        result->failed_step = LAUNCH_SETUP;
        result->launch_error = errno;
        finish(attempt);
    }
}

static void note_main_exit(struct attempt *attempt, int status)
{
    struct result *result = attempt->result;

    if (WIFSIGNALED(status))
        result->signal = WTERMSIG(status);
    else
        result->exit_code = WEXITSTATUS(status);
    if (attempt->takes_input || result->exit_code == EXIT_CANNOT_RUN ||
        result->exit_code == EXIT_NOT_FOUND)
        command_explain(attempt->main, result);
    attempt->main = 0;
    attempt->status_due_ms = 0;
    output_release_writers(&attempt->output);
    if (attempt->phase == PHASE_RUNNING)
        attempt->phase = PHASE_LINGERING;
}

static bool is_under_way(const struct attempt *attempt)
{
    return attempt->phase != PHASE_NONE && attempt->phase != PHASE_OVER;
}

void attempt_reap(struct attempt *attempt)
{
    struct rusage usage;
    int status;
    pid_t pid;

    if (!is_under_way(attempt))
        return;
    while ((pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        attempt->cpu_us += usage_cpu_us(&usage);
        attempt->result->peak_memory_kb = MAX(attempt->result->peak_memory_kb, usage.ru_maxrss);
        if (pid == attempt->main)
            note_main_exit(attempt, status);
    }
    attempt->has_processes = pid == 0;
    if (attempt->phase != PHASE_RUNNING)
        look_within(attempt,
                    attempt->phase == PHASE_LINGERING ? LINGERING_PAUSE_MS : SIGNAL_PAUSE_MS);
}

static void refresh_lingering(struct attempt *attempt)
{
    struct lingering_processes lingering;

    attempt->awaits_session =
        current_job_find_lingering(&attempt->output, attempt->awaits_session, &lingering);
    attempt->has_new_lingering |= memcmp(&lingering, &attempt->lingering, sizeof(lingering)) != 0;
    attempt->lingering = lingering;
}

static void begin_ending(struct attempt *attempt)
{
    if (!attempt->has_processes) {
        finish(attempt);
        return;
    }
    if (attempt->result->stop == STOP_NONE)
        current_job_name_leftovers(attempt->result);
    current_job_terminate(false);
    /* An interactive shell ignores TERM. */
    if (attempt->has_terminal && attempt->main > 0)
        kill(attempt->main, SIGHUP);
    resume(attempt);
    enter(attempt, PHASE_TERMINATING, time_after(attempt->kill_grace_ms));
    look_within(attempt, SIGNAL_PAUSE_MS);
}

static bool has_ended_by_itself(struct attempt *attempt)
{
    return attempt->phase == PHASE_LINGERING &&
           !(attempt->awaits_session && attempt->has_processes) &&
           !output_is_held(&attempt->output);
}

void attempt_stop(struct attempt *attempt, enum stop_cause cause)
{
    if (attempt->phase != PHASE_RUNNING && attempt->phase != PHASE_LINGERING)
        return;
    attempt_reap(attempt);
    if (attempt->phase == PHASE_LINGERING && attempt->has_processes)
        refresh_lingering(attempt);
    if (!has_ended_by_itself(attempt))
        attempt->result->stop = cause;
    begin_ending(attempt);
}

void attempt_end(struct attempt *attempt)
{
    if (attempt->phase == PHASE_RUNNING || attempt->phase == PHASE_LINGERING)
        begin_ending(attempt);
}

/* SIGCONT would leave a suspended job half running. */
static enum steering_outcome signal_main(const struct attempt *attempt, int signal)
{
    if (attempt->main <= 0)
        return STEERING_NO_MAIN_PROCESS;
    if (signal == SIGCONT && is_suspended(attempt))
        return STEERING_IS_SUSPENDED;
    return kill(attempt->main, signal) == 0 ? STEERED : STEERING_NOT_PERMITTED;
}

static bool is_running(struct attempt *attempt)
{
    attempt_reap(attempt);
    attempt_advance(attempt);
    return attempt->phase == PHASE_RUNNING || attempt->phase == PHASE_LINGERING;
}

static enum steering_outcome requeue(struct attempt *attempt)
{
    if (attempt->result->stop == STOP_REQUEUE)
        return STEERING_NEEDLESS;
    attempt_stop(attempt, STOP_REQUEUE);
    return attempt->result->stop == STOP_REQUEUE ? STEERED : STEERING_TOO_LATE;
}

/* A signal also reaches a job that is being ended. */
enum steering_outcome attempt_steer(struct attempt *attempt, struct steering steering)
{
    if (steering.kind == STEER_REQUEUE)
        return requeue(attempt);
    if (!is_running(attempt) && (steering.kind != STEER_SIGNAL || attempt->main <= 0))
        return STEERING_TOO_LATE;
    switch (steering.kind) {
    case STEER_SUSPEND:
        return suspend(attempt);
    case STEER_CONTINUE:
        return resume(attempt);
    case STEER_SIGNAL:
        return signal_main(attempt, (int)steering.value);
    case STEER_TIME_LIMIT:
        attempt->timeout_ms = steering.value;
        set_deadline(attempt);
        return STEERED;
    default:
        return STEERING_UNKNOWN_ORDER;
    }
}

struct attempt_status attempt_status(const struct attempt *attempt)
{
    return (struct attempt_status){
        .pid = MAX(attempt->main, 0),
        .is_suspended = is_suspended(attempt),
        .suspended_ms = attempt->suspended_ms,
        .timeout_ms = attempt->timeout_ms,
    };
}

/* A signal to a group cannot be outrun by forking. Its id is safe while its leader is unreaped. */
static void kill_all(struct attempt *attempt)
{
    if (attempt->main > 0)
        kill(-attempt->main, SIGKILL);
    current_job_kill();
}

/* Nothing announces that a grandchild has forked, exited, detached itself or closed a pipe. */
static void look(struct attempt *attempt)
{
    if (attempt->phase == PHASE_LINGERING)
        refresh_lingering(attempt);
    else if (attempt->phase == PHASE_TERMINATING)
        current_job_terminate(true);
    else
        kill_all(attempt);
    attempt->look_at_ms = NEVER;
    look_within(attempt, MIN(2 * attempt->look_pause_ms, LONGEST_PAUSE_MS));
    if (has_ended_by_itself(attempt))
        begin_ending(attempt);
}

static void begin_killing(struct attempt *attempt)
{
    kill_all(attempt);
    enter(attempt, PHASE_KILLING, NEVER);
    look_within(attempt, SIGNAL_PAUSE_MS);
}

static void pass_deadline(struct attempt *attempt)
{
    if (attempt->phase == PHASE_TERMINATING)
        begin_killing(attempt);
    else
        attempt_stop(attempt, STOP_TIME_LIMIT);
}

void attempt_advance(struct attempt *attempt)
{
    if (!is_under_way(attempt))
        return;
    int64_t now_ms = clock_steady_ms();
    if (has_ended_by_itself(attempt))
        begin_ending(attempt);
    else if (attempt->phase >= PHASE_TERMINATING && !attempt->has_processes)
        finish(attempt);
    else if (now_ms >= attempt->deadline_ms)
        pass_deadline(attempt);
    else if (now_ms >= attempt->look_at_ms)
        look(attempt);
    else if (now_ms >= attempt->memory.due_at_ms &&
             !job_memory_measure(&attempt->memory, attempt->result))
        begin_killing(attempt);
    if (is_under_way(attempt))
        output_advance(&attempt->output, now_ms);
}

int64_t attempt_due_ms(const struct attempt *attempt)
{
    int64_t due_ms = MIN(MIN(attempt->deadline_ms, attempt->look_at_ms),
                         MIN(attempt->memory.due_at_ms, attempt->status_due_ms));

    return is_under_way(attempt) ? MIN(due_ms, attempt->output.write_at_ms) : NEVER;
}
