#include "scheduler/reservation.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"

static int compare_ends(const void *left, const void *right)
{
    const struct booking *one = *(const struct booking *const *)left;
    const struct booking *other = *(const struct booking *const *)right;

    if (one->ends_at_ms != other->ends_at_ms)
        return one->ends_at_ms < other->ends_at_ms ? -1 : 1;
    return (one->started_at_ms > other->started_at_ms) -
           (one->started_at_ms < other->started_at_ms);
}

/* Of jobs with no time limit it counts on the end of those alone that hold what it lacks. */
static void await_end(struct reservation *reservation, const struct booking *booking)
{
    if (booking->ends_at_ms == NEVER) {
        const struct needs lacking = ledger_lacking(&reservation->later, &reservation->needs);

        if (!needs_overlap(&lacking, &booking->needs))
            return;
    }
    ledger_book(&reservation->later, &booking->needs, -1);
    reservation->starts_by_ms = MAX(reservation->starts_by_ms, booking->ends_at_ms);
}

/* Any of them leaves when it is wanted. */
static void await_idle_workers(struct reservation *reservation, const struct plan *plan)
{
    ARRAY_FOREACH(worker, plan->workers) {
        if (worker->state == WORKER_BUSY)
            continue;
        ledger_book(&reservation->later, &worker->holds, -1);
        if (needs_overlap(&reservation->lacking, &worker->holds))
            reservation->starts_by_ms = MAX(reservation->starts_by_ms, worker->gone_by_ms);
    }
}

struct reservation reservation_make(const struct plan *plan, int64_t job, const struct needs *needs)
{
    size_t count = plan->bookings.count;
    AUTO_FREE const struct booking **by_end = xalloc(count * sizeof(void *) + 1);
    struct reservation reservation = {job, *needs, ledger_lacking(&plan->ledger, needs),
                                      plan->now_ms, .is_certain = true};

    for (size_t i = 0; i < count; i++)
        by_end[i] = &plan->bookings.items[i];
    qsort(by_end, count, sizeof(void *), compare_ends);
    ledger_copy(&reservation.later, &plan->ledger);
    await_idle_workers(&reservation, plan);
    for (size_t i = 0; i < count && ledger_lacks(&reservation.later, needs); i++)
        await_end(&reservation, by_end[i]);
    if (ledger_lacks(&reservation.later, needs))
        reservation.starts_by_ms = NEVER;
    return reservation;
}

static bool compete(const struct needs *one, const struct needs *other)
{
    struct needs own = *one;

    own.amounts[CAPACITY_RUNNING] = own.amounts[CAPACITY_PROCESSES] = 0;
    return needs_overlap(&own, other);
}

void reservation_add(struct plan *plan, int64_t job, const struct needs *needs)
{
    bool is_certain = true;

    ARRAY_FOREACH(earlier, plan->reservations) {
        if (needs_overlap(&earlier->lacking, needs))
            return;
        is_certain &= !compete(&earlier->needs, needs);
    }
    struct reservation reservation = reservation_make(plan, job, needs);

    reservation.is_certain = is_certain;
    *ARRAY_ADD(plan->reservations) = reservation;
}

static bool may_outlast(const struct reservation *reservation, int64_t ends_at_ms)
{
    return ends_at_ms == NEVER || ends_at_ms > reservation->starts_by_ms;
}

static bool leaves_room(struct reservation *reservation, const struct needs *needs)
{
    uint32_t before = ledger_lacks(&reservation->later, &reservation->needs);

    ledger_book(&reservation->later, needs, 1);
    uint32_t after = ledger_lacks(&reservation->later, &reservation->needs);

    ledger_book(&reservation->later, needs, -1);
    return after == before;
}

static bool is_in_the_way(struct reservation *reservation, const struct needs *needs)
{
    return needs_overlap(&reservation->lacking, needs) || !leaves_room(reservation, needs);
}

const struct reservation *reservation_delayed_by(const struct plan *plan, const struct needs *needs,
                                                 int64_t ends_at_ms)
{
    ARRAY_FOREACH(reservation, plan->reservations)
        if (may_outlast(reservation, ends_at_ms) && is_in_the_way(reservation, needs))
            return reservation;
    return NULL;
}

bool reservation_bars_for_good(const struct reservation *reservation, const struct needs *needs,
                               const struct ledger *lasting)
{
    struct reservation last = {.needs = reservation->needs,
                               .lacking = ledger_lacking(lasting, &reservation->needs)};

    ledger_copy(&last.later, lasting);
    bool bars = ledger_lacks(lasting, &last.needs) && is_in_the_way(&last, needs);

    ledger_free(&last.later);
    return bars;
}

void reservation_book_start(struct plan *plan, const struct needs *needs, int64_t ends_at_ms)
{
    ledger_book(&plan->ledger, needs, 1);
    *ARRAY_ADD(plan->bookings) = (struct booking){*needs, plan->now_ms, ends_at_ms};
    ARRAY_FOREACH(reservation, plan->reservations)
        if (may_outlast(reservation, ends_at_ms))
            ledger_book(&reservation->later, needs, 1);
}
