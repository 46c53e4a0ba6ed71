#include "model/plan.h"

#include <stdlib.h>

struct user_usage *plan_user(struct plan *plan, uint32_t uid)
{
    ARRAY_FOREACH(user, plan->users)
        if (user->uid == uid)
            return user;
    struct user_usage *user = ARRAY_ADD(plan->users);

    *user = (struct user_usage){.uid = uid};
    return user;
}

void plan_clear(struct plan *plan)
{
    ARRAY_FOREACH(reservation, plan->reservations)
        ledger_free(&reservation->later);
    plan->groups.count = plan->queues.count = plan->bookings.count = plan->users.count = 0;
    plan->reservations.count = plan->waiting_heads.count = plan->delayed.count = 0;
    plan->workers.count = 0;
    plan->wants_gpus = false;
}

void plan_free(struct plan *plan)
{
    plan_clear(plan);
    ledger_free(&plan->ledger);
    free(plan->groups.items);
    free(plan->queues.items);
    free(plan->bookings.items);
    free(plan->workers.items);
    free(plan->users.items);
    free(plan->reservations.items);
    free(plan->waiting_heads.items);
    free(plan->delayed.items);
    *plan = (struct plan){0};
}
