/* Says why a job that the planner has not started waits, and until when at most. */
#include <inttypes.h>

#include "common/clock.h"
#include "model/lack.h"
#include "scheduler/planner_rule.h"
#include "scheduler/planner_workers.h"
#include "scheduler/reservation.h"

/* A plain job needs no reservation, but at the front of its queue it gets the next free child.
 * There is no telling in a group that may hold its starts back. */
static int64_t latest_start(const struct plan *plan, const struct planned_group *group,
                            const struct candidate *candidate)
{
    if (ledger_row(&plan->ledger, group->id, (struct capacity_need){.kind = CAPACITY_STARTS})
            .limit != NEVER)
        return NEVER;
    ARRAY_FOREACH(reservation, plan->reservations)
        if (reservation->job == candidate->id)
            return reservation->is_certain ? reservation->starts_by_ms : NEVER;
    if (candidate->id != group->first_waiting || !planner_is_plain(&candidate->needs) ||
        ledger_row(&plan->ledger, 0, (struct capacity_need){.kind = CAPACITY_RUNNING}).limit !=
            NEVER ||
        ledger_lacks(&plan->ledger, &candidate->needs) & ~CHILD_KINDS)
        return NEVER;
    struct reservation reservation = reservation_make(plan, candidate->id, &candidate->needs);

    ledger_free(&reservation.later);
    return reservation.starts_by_ms;
}

static const char *delay_of(const struct plan *plan, int64_t job)
{
    ARRAY_FOREACH(delayed, plan->delayed)
        if (*delayed == job)
            return plan->gpu_delay;
    return NULL;
}

/* For a job that would fit. One with other needs may have its shape by chance. */
static void describe_turn(const struct plan *plan, const struct job *job, struct bytes *text)
{
    int64_t line = LINE_OF(job->uid, job_shape(job));

    ARRAY_FOREACH(head, plan->waiting_heads) {
        if (head->line == line && head->group == job->group && head->queue == job->queue &&
            head->job != job->id) {
            bytes_format(text, "waiting behind job %" PRId64, head->job);
            return;
        }
    }
    bytes_add_text(text, "about to start");
}

static void describe_lack(const struct plan *plan, struct needs missing, struct bytes *text)
{
    lack_describe_wait(&plan->ledger, &missing, text);
    if (planner_awaits_worker(plan, &missing))
        bytes_add_text(text, ", until an idle worker has exited");
}

struct explanation planner_explain(const struct plan *plan, const struct planned_group *group,
                                   const struct job *job)
{
    const struct candidate candidate = planner_candidate(plan, job, SHAPE_PLAIN);
    const struct hindrance hindrance = planner_judge(plan, group, &candidate, &(struct needs){0});
    const char *obstacle = hindrance.obstacle ? hindrance.obstacle : delay_of(plan, job->id);
    struct explanation explanation = {0};
    struct bytes *text = &explanation.text;

    if (job->phase != PHASE_READY) {
        const char *own = job->phase == PHASE_CLAIMED ? "about to start" : "";

        bytes_add_text(text, group->obstacle ? group->obstacle : own);
    } else if (obstacle) {
        bytes_add_text(text, obstacle);
        explanation.has_place = true;
    } else if (hindrance.lacks & CAPACITY_BIT(CAPACITY_GPU) && plan->gpu_trouble) {
        bytes_add_text(text, plan->gpu_trouble);
    } else if (hindrance.lacks) {
        int64_t starts_by_ms = latest_start(plan, group, &candidate);

        describe_lack(plan, planner_missing(&candidate, hindrance.worker), text);
        explanation.has_place = !(job->flags & JOB_FIRST);
        explanation.starts_by_ms = starts_by_ms == NEVER ? 0 : starts_by_ms;
    } else if (hindrance.behind) {
        bytes_format(text, "waiting behind job %" PRId64 ", which needs ", hindrance.behind->job);
        lack_describe(&plan->ledger, &hindrance.behind->needs, text);
    } else {
        describe_turn(plan, job, text);
    }
    return explanation;
}

bool planner_is_behind_for_good(const struct plan *plan, const struct planned_group *group,
                                const struct job *job, const struct ledger *lasting)
{
    const struct candidate candidate = planner_candidate(plan, job, SHAPE_PLAIN);
    struct needs placed;
    const struct reservation *behind = planner_judge(plan, group, &candidate, &placed).behind;

    return behind && reservation_bars_for_good(behind, &placed, lasting);
}
