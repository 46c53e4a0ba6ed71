/* Which daemon to talk to. Every result is the caller's to free. */
#pragma once

/* `chosen` (may be NULL), EXECGROUP_SOCKET, the user's daemon or the system's. */
char *locate_socket(const char *chosen);
/* Whichever of the user's two places has a socket or an outcome file, else the system's socket. If
 * both have, the first with a live daemon, else the one that was used last. Either may be NULL. */
char *locate_among(const char *usual, const char *other);
/* How to start a daemon when there is none at this socket. */
char *locate_advice(const char *path);
