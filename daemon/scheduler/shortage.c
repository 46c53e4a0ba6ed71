#include "scheduler/shortage.h"

#include <errno.h>
#include <sys/param.h>

#include "log/log.h"
#include "scheduler/next_round.h"

#define GROWTH_PAUSE_MS 1000
#define SHORT_PAUSE_MS 100

#define CANNOT_START "the daemon cannot start a process: "

static const char *name_cause(int error)
{
    if (error == EMFILE || error == ENFILE)
        return CANNOT_START "the limit of open files (ulimit -n) is reached";
    if (error == EAGAIN)
        return CANNOT_START "the limit of processes (ulimit -u, or TasksMax) is reached";
    if (error == ENOMEM)
        return CANNOT_START "it is out of memory";
    return error == ENOSPC ? CANNOT_START "No space left on device"
                           : CANNOT_START "its log says why";
}

static void set_ceiling(struct scheduler *scheduler, int64_t ceiling)
{
    scheduler->shortage.ceiling = ceiling;
    scheduler->shortage.grows_at_ms = scheduler_now(scheduler) + GROWTH_PAUSE_MS;
    ledger_set_limit(&scheduler->ledger, CAPACITY_PROCESSES, 0, ceiling ? ceiling : NEVER)->cause =
        name_cause(scheduler->shortage.error);
}

void shortage_note(struct scheduler *scheduler, int error)
{
    struct shortage *shortage = &scheduler->shortage;
    bool is_new = !shortage->ceiling || shortage->error != error;
    bool makes_progress =
        scheduler_running(scheduler) > 0 || scheduler->starts > shortage->starts + 1;

    shortage->error = error;
    shortage->starts = scheduler->starts;
    shortage->resumes_at_ms =
        scheduler_now(scheduler) + (makes_progress ? SHORT_PAUSE_MS : GROWTH_PAUSE_MS);
    set_ceiling(scheduler, MAX(scheduler_running(scheduler), 1));
    if (is_new)
        log_message(LOG_WARNING, "jobs wait, as %s (%s)", name_cause(error), strerror(error));
}

/* It is lifted once the jobs stay far below it. */
static int64_t next_ceiling(const struct scheduler *scheduler)
{
    int64_t ceiling = scheduler->shortage.ceiling, running = scheduler_running(scheduler);
    int64_t capacity = scheduler->ports.runners.capacity;

    if (running < ceiling / 4 || (running == 0 && ceiling == capacity))
        return 0;
    return capacity ? MIN(2 * ceiling, capacity) : 2 * ceiling;
}

void shortage_review(struct scheduler *scheduler, int64_t round_began_at_ms)
{
    const struct shortage *shortage = &scheduler->shortage;

    if (shortage->ceiling && scheduler_now(scheduler) >= shortage->grows_at_ms) {
        set_ceiling(scheduler, next_ceiling(scheduler));
        next_round_want(scheduler);
    }
    if (shortage->ceiling)
        next_round_by(scheduler, shortage->grows_at_ms);
    if (shortage->resumes_at_ms > round_began_at_ms)
        next_round_by(scheduler, shortage->resumes_at_ms);
}

const char *shortage_halt(const struct scheduler *scheduler)
{
    const struct shortage *shortage = &scheduler->shortage;

    return scheduler_now(scheduler) < shortage->resumes_at_ms ? name_cause(shortage->error) : NULL;
}
