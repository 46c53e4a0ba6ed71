/* Keeps the daemon's sockets in place while it serves. */
#pragma once

#include "premises.h"

struct reachability;

struct reachability *reachability_new(struct premises *premises, struct server *server);
void reachability_free(struct reachability *reachability);
