/* The type Schedule of the interface, as JSON. */
#pragma once

#include "api/call.h"

json_t *render_schedule(struct server *server, const struct schedule_view *view);
