/* Fetching the list of schedules. */
#pragma once

#include "ctl/client/client.h"

/* An array of every Schedule that ListSchedules gives, for the caller to own. */
json_t *schedules_fetch(struct client *client, json_t *parameters);
