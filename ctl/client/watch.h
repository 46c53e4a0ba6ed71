/* Watching a daemon: events say when to look again, and queries need a connection of their own.
 * Nothing here prints or exits. */
#pragma once

#include "ctl/client/connection.h"

/* Zeroed is closed. */
struct watch {
    struct connection events, queries;
};

/* Closes it and connects anew, for the events of a group or, with NULL, of all. Subscribing is
 * answered with an event, so no change slips between this and the first query. */
bool watch_open(struct watch *watch, const char *socket_path, const char *group);
bool watch_is_open(const struct watch *watch);
/* Readable once there are events. -1 if there can be none. */
int watch_descriptor(const struct watch *watch);
void watch_close(struct watch *watch);
