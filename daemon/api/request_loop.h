/* Serves one connection: reads its messages, runs its calls in order, and sends the replies. */
#pragma once

#include "api/connection.h"

/* Takes the socket and the identity. */
void request_loop_open(struct server *server, int socket, struct identity *identity,
                       struct user *user);
/* Frees the connection. */
void request_loop_close(struct connection *connection);
