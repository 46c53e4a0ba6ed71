/* The runner's connection to its daemon, or to the next one. */
#pragma once

#include "runner/board.h"

struct link {
    int socket; /* -1 while there is no daemon */
    struct inbox inbox;
    struct bytes outbox;
    struct descriptors along; /* that came for the next start */
    struct board *board;      /* of that daemon, or NULL */
};

/* What to poll. A new daemon waits until all that the old one sent has been acted on. */
int link_descriptor(const struct link *link);
/* Whether a daemon has connected. */
bool link_accept(struct link *link);
/* Fills the inbox, or drops the connection at its end. */
void link_receive(struct link *link);
/* Joins the board whose descriptor is among `along`. */
void link_join_board(struct link *link, int descriptor);
void link_drop(struct link *link);
/* Gives back the memory that a large message took. */
void link_trim(struct link *link);

/* Does nothing without a daemon. */
void link_send(struct link *link, enum message message, const void *body);
/* Whether the daemon keeps up, so that some messages more will not block. */
bool link_has_room(const struct link *link);
