/* A raw Varlink connection to the sandbox's socket. It and its replies last until teardown. */
#pragma once

#include <jansson.h>

#include "common/bytes.h"
#include "tests/support/test.h"

struct peer {
    int socket;
    struct bytes input;
};

/* NULL if nothing listens. */
struct peer *peer_try_connect(void);
struct peer *peer_connect(void);
void peer_close(struct peer *peer);

/* False if the daemon closed the connection first. */
bool peer_write(struct peer *peer, const void *data, size_t size);
/* Sends JSON written with ' for ", and its NUL. */
void peer_send(struct peer *peer, const char *message);
/* The next whole reply, or NULL if the daemon closed the connection. */
json_t *peer_receive(struct peer *peer);
/* The reply that ends a stream. */
json_t *peer_receive_last(struct peer *peer);
/* Gives `peer` back once events flow to it. */
struct peer *peer_subscribe(struct peer *peer);
/* peer_call(peer, "Show", "{'id':1}") calls io.execgroup.Show and gives the whole reply. */
json_t *peer_call(struct peer *peer, const char *method, const char *parameters);
