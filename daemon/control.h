/* What the daemon does when it is told to, by a signal or through the socket.
 * Each `argument` is the daemon. */
#pragma once

#include "daemon.h"
#include "schedule/admin.h"

#define AUTO_CONFIGURATION __attribute__((cleanup(configuration_free)))

/* The caller frees the configuration, whatever the answer. */
bool control_read_configuration(const struct arguments *arguments,
                                struct configuration *configuration, struct problem *problem);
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
