/* The daemons under test. Each has a socket and a state folder named after it, and default settings
 * but for its number of children. Functions without a daemon act on the one in use. */
#pragma once

#include "ctl/client/connection.h"

enum daemon {
    DAEMON_FRESH,
    DAEMON_LARGE,
    DAEMON_COUNT,
};

/* Points execctl and the functions below at it. */
void daemon_use(enum daemon daemon);
/* Starts it on an empty store, and uses it. */
void daemon_create(enum daemon daemon, int children);
/* Starts it on the store that it has, and gives the seconds until it has answered `status`. */
double daemon_start(void);
double daemon_start_slowed(double sync_delay_ms);
void daemon_stop(void);
void daemons_stop(void);

const char *daemon_state_folder(void);
void daemon_connect(struct connection *connection);
long daemon_count(const char *state);
void daemon_expect(const char *state, long count);
/* A figure of /proc/PID/status, such as VmRSS, in MB. */
double daemon_memory(const char *name);
