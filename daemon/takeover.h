/* The new program's side of a restart: whether it could take over from the daemon that runs. */
#pragma once

#include "arguments.h"
#include "common/problem.h"
#include "common/settings.h"

/* Changes nothing, and needs no lock on the state. */
bool takeover_check(const struct arguments *arguments, const struct daemon_settings *settings,
                    struct problem *problem);
