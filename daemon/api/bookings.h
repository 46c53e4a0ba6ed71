/* The machine's resources and who has booked them, as JSON. Any user may see names and amounts. */
#pragma once

#include "api/call.h"
#include "scheduler/status.h"

/* An object with the fields `uid` and `user`. */
json_t *bookings_render_user(struct server *server, uint32_t uid);
/* Whether running jobs hold any cores, memory, GPUs or named resources. */
bool bookings_exist(const struct scheduler *scheduler);
/* Lists of Resource: cores, memory, all GPUs together and the named ones; and each GPU. */
json_t *bookings_render_totals(const struct call *call);
json_t *bookings_render_devices(const struct call *call);
/* Each adds the field `booked`, if the job books anything. */
void bookings_add_claim(json_t *object, struct server *server, const struct claim *claim);
void bookings_add_change(json_t *object, struct server *server, const struct change *change);
