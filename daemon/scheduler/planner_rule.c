#include "scheduler/planner_rule.h"

#include "common/clock.h"
#include "scheduler/reservation.h"

struct candidate planner_candidate(const struct plan *plan, const struct job *job, int32_t shape)
{
    return (struct candidate){job->id,
                              job->uid,
                              shape,
                              job->priority,
                              job->limits.timeout_ms,
                              needs_of_job(&plan->ledger, job)};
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

    return timeout_ms ? plan->now_ms + timeout_ms + group->kill_grace_ms : NEVER;
}

struct hindrance planner_judge(const struct plan *plan, const struct planned_group *group,
                               const struct candidate *candidate, struct needs *placed)
{
    const char *obstacle = planner_obstacle(group, candidate->needs.child);
    struct hindrance hindrance = {obstacle ? obstacle : plan->halt,
                                  .lacks = ledger_lacks(&plan->ledger, &candidate->needs)};

    *placed = candidate->needs;
    if (!hindrance.lacks && ledger_place(&plan->ledger, placed))
        hindrance.behind =
            reservation_delayed_by(plan, placed, planner_latest_end(plan, group, candidate));
    return hindrance;
}

bool planner_is_plain(const struct needs *needs)
{
    return !needs_book_resources(needs) && needs->amounts[CAPACITY_CHILDREN] <= 1;
}
