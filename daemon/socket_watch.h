/* Tells when the file of a socket may have been removed, moved or mounted over and, while it is
 * missing, when its place may be free again. It never wakes by itself. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

struct socket_watch;

/* `restore` makes the socket again if need be, and says whether it is in place. */
struct socket_watch *socket_watch_new(struct event_base *base, const char *path,
                                      bool (*restore)(void *argument), void *argument);
void socket_watch_free(struct socket_watch *watch);
