/* What the daemon does when it is told to, by a signal or through the socket.
 * Each `argument` is the daemon. */
#pragma once

#include "core/admin.h"
#include "daemon.h"

#define AUTO_CONFIGURATION __attribute__((cleanup(configuration_free)))

/* The caller frees the configuration, whatever the answer. */
bool control_read_configuration(const struct daemon *daemon, struct configuration *configuration,
                                struct problem *problem);

/* The server's hooks. */
bool control_reload(void *argument, struct problem *problem);
bool control_restart(void *argument, struct problem *problem);

/* For a readable signalfd. */
void control_on_signal(evutil_socket_t signals, short what, void *daemon);
/* A listener for the daemon's termination promise. */
void control_on_terminated(struct eg_promise *promise, void *argument);
