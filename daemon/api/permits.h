/* Gives the scheduler the permits that due schedules wait for. A slow name service holds up only
 * the firings and calls of the user whom it is asked about. */
#pragma once

#include "api/call.h"

void permits_answer(struct server *server, const struct round *round);
/* Fills `user`, which belongs to the call's state, and then calls `then`, perhaps at once. */
void permits_look_up(struct call *call, uint32_t uid, struct system_user *user,
                     void (*then)(struct call *call));
/* When a call that may still wait for that ends. */
void permits_forget_call(struct call *call);
