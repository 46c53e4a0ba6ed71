/* The runner's connection to its daemon, or to the next one. */
#pragma once

#include "runner/protocol/board.h"

struct daemon_connection {
    int socket; /* -1 while there is no daemon */
    struct inbox inbox;
    struct bytes outbox;
    struct descriptors along; /* that came for the next start */
    struct board *board;      /* of that daemon, or NULL */
};

/* What to poll. A new daemon waits until all that the old one sent has been acted on. */
int daemon_connection_descriptor(const struct daemon_connection *daemon);
/* Whether a daemon has connected. */
bool daemon_connection_accept(struct daemon_connection *daemon);
/* Fills the inbox, or drops the connection at its end. */
void daemon_connection_receive(struct daemon_connection *daemon);
void daemon_connection_drop(struct daemon_connection *daemon);
/* Gives back the memory that a large message took. */
void daemon_connection_trim(struct daemon_connection *daemon);

/* Does nothing without a daemon. */
void daemon_connection_send(struct daemon_connection *daemon, enum message message,
                            const void *body);
/* Whether the daemon keeps up, so that some messages more will not block. */
bool daemon_connection_is_writable(const struct daemon_connection *daemon);
