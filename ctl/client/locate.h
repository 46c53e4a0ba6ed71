/* Which daemon to talk to. Every result is the caller's to free. */
#pragma once

/* `chosen` (may be NULL), EXECGROUP_SOCKET, the user's daemon or the system's. */
char *locate_socket(const char *chosen);
/* The first of the user's two places that has a socket, else the first that has a record, else the
 * system's socket. Either may be NULL. */
char *locate_among(const char *usual, const char *other);
/* How to start a daemon when there is none at this socket. */
char *locate_advice(const char *path);
