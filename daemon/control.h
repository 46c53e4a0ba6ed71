/* Reloads, restarts or stops the daemon, on a signal or a call. Each `argument` is the daemon. */
#pragma once

#include "daemon.h"

/* Adds the names in every group's `allow` to a string list. */
void control_list_allowed(const struct scheduler *scheduler, struct bytes *names);

/* The server's tasks. */
uint64_t control_reload(void *daemon);
uint64_t control_restart(void *daemon);

/* Restarts if that is due and no change to jobs is under way. */
void control_restart_if_due(struct daemon *daemon);
/* For a readable signalfd. */
void control_on_signal(evutil_socket_t signals, short what, void *daemon);
/* A listener for the daemon's termination promise. */
void control_on_terminated(struct eg_promise *promise, void *argument);
