#include "scheduler/planner_rule.h"

#include "common/clock.h"
#include "scheduler/planner_workers.h"
#include "scheduler/reservation.h"

struct candidate planner_candidate(const struct plan *plan, const struct job *job, int32_t shape)
{
    return (struct candidate){job->id,
                              job->uid,
                              shape,
                              job->priority,
                              job->limits.timeout_ms,
                              needs_of_job(&plan->ledger, job),
                              job->worker};
}

const char *planner_obstacle(const struct planned_group *group, int32_t queue)
{
    return group->obstacle && queue != QUEUE_HOOKS ? group->obstacle : group->halt;
}

int64_t planner_latest_end(const struct plan *plan, const struct planned_group *group,
                           const struct candidate *candidate)
{
    int64_t timeout_ms =
        candidate->timeout_ms == GROUP_DEFAULT ? group->timeout_ms : candidate->timeout_ms;

    int64_t exit_ms = candidate->worker ? WORKER_EXIT_MS(group->kill_grace_ms) : 0;

    return timeout_ms ? plan->now_ms + timeout_ms + group->kill_grace_ms + exit_ms : NEVER;
}

struct needs planner_missing(const struct candidate *candidate, const struct planned_worker *worker)
{
    return worker ? needs_besides_worker(&candidate->needs) : candidate->needs;
}

struct hindrance planner_judge(const struct plan *plan, const struct planned_group *group,
                               const struct candidate *candidate, struct needs *placed)
{
    const char *obstacle = planner_obstacle(group, candidate->needs.child);
    struct planned_worker *worker = planner_find_worker(plan, candidate);
    const struct needs missing = planner_missing(candidate, worker);
    struct hindrance hindrance = {obstacle ? obstacle : plan->halt,
                                  ledger_lacks(&plan->ledger, &missing), .worker = worker};

    *placed = worker ? planner_place_on_worker(candidate, worker) : candidate->needs;
    if (!hindrance.lacks && ledger_place(&plan->ledger, placed))
        hindrance.behind =
            reservation_delayed_by(plan, placed, planner_latest_end(plan, group, candidate));
    return hindrance;
}

bool planner_is_plain(const struct needs *needs)
{
    return !needs_book_resources(needs) && needs->amounts[CAPACITY_CHILDREN] <= 1;
}
