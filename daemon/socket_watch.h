/* Has the server listen on a socket, and makes the socket again when its file is removed, moved or
 * mounted over. It never polls. */
#pragma once

#include "instance_lock.h"

/* For the lock's listener with that index. NULL if there is none. */
struct socket_watch *socket_watch_new(struct instance_lock *lock, struct server *server,
                                      size_t index);
void socket_watch_free(struct socket_watch *watch);
