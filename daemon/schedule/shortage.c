#include "schedule/shortage.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

#include "log/log.h"

#define GROWTH_PAUSE_MS 1000
#define SHORT_PAUSE_MS 100

static const char *name_cause(int error)
{
    return error == EMFILE   ? "the limit of open files (ulimit -n) is reached"
           : error == EAGAIN ? "the limit of processes (ulimit -u, or TasksMax) is reached"
                             : strerror(error);
}

void shortage_note(struct scheduler *scheduler, int error)
{
    struct shortage *shortage = &scheduler->shortage;
    bool is_new = !shortage->ceiling || shortage->error != error;
    bool makes_progress = scheduler->running > 0 || scheduler->starts > shortage->starts + 1;
    int64_t now = scheduler_now(scheduler);

    *shortage = (struct shortage){
        .error = error,
        .ceiling = MAX(scheduler->running, 1),
        .grows_at_ms = now + GROWTH_PAUSE_MS,
        .starts = scheduler->starts,
    };
    snprintf(shortage->reason, sizeof(shortage->reason), "the daemon cannot start a process: %s",
             name_cause(error));
    scheduler->starts_resume_at_ms = now + (makes_progress ? SHORT_PAUSE_MS : GROWTH_PAUSE_MS);
    if (is_new)
        log_message(LOG_WARNING, "jobs wait, as %s", shortage->reason);
}

/* It is lifted once the jobs stay far below it. */
static int64_t next_ceiling(const struct scheduler *scheduler)
{
    int64_t ceiling = scheduler->shortage.ceiling, running = scheduler->running;
    int64_t capacity = scheduler->ports.runners.capacity;

    if (running < ceiling / 4 || (running == 0 && ceiling == capacity))
        return 0;
    return capacity ? MIN(2 * ceiling, capacity) : 2 * ceiling;
}

void shortage_review(struct scheduler *scheduler)
{
    struct shortage *shortage = &scheduler->shortage;

    if (shortage->ceiling && scheduler_now(scheduler) >= shortage->grows_at_ms) {
        shortage->ceiling = next_ceiling(scheduler);
        shortage->grows_at_ms = scheduler_now(scheduler) + GROWTH_PAUSE_MS;
        scheduler_want_round(scheduler);
    }
    if (shortage->ceiling)
        scheduler_check_at(scheduler, shortage->grows_at_ms);
}

int64_t shortage_running_max(const struct scheduler *scheduler)
{
    int64_t ceiling = scheduler->shortage.ceiling, set = scheduler->settings.max_running;

    return ceiling && set ? MIN(ceiling, set) : ceiling + set;
}

const char *shortage_obstacle(const struct scheduler *scheduler)
{
    const struct shortage *shortage = &scheduler->shortage;
    bool is_paused = scheduler_now(scheduler) < scheduler->starts_resume_at_ms;

    return shortage->ceiling && (scheduler->running >= shortage->ceiling || is_paused)
               ? shortage->reason
               : NULL;
}
