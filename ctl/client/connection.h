/* One Varlink connection to the daemon. Nothing here prints, exits or reconnects. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/bytes.h"
#include "common/socket.h"

/* Zeroed is closed. */
struct connection {
    bool open;
    int socket;
    pid_t daemon;
    struct bytes input;
    size_t start, searched; /* where the next message starts, and how far it has no end */
    /* Those of the next message that has any, and of the one after it, whose start may come in
     * one read with that message's end. */
    struct descriptors received, ahead;
};

/* Zeroed is empty. It owns the message and the descriptors. */
struct reply {
    json_t *message;
    json_t *parameters;
    const char *error; /* NULL on success */
    bool continues;
    struct descriptors descriptors;
};

#define AUTO_CONNECTION __attribute__((cleanup(connection_close)))
#define AUTO_REPLY __attribute__((cleanup(reply_free)))

enum receipt {
    RECEIPT_REPLY,
    RECEIPT_CLOSED,
    RECEIPT_GARBLED,
    RECEIPT_TIMED_OUT,
    RECEIPT_WOKEN,
};

/* 0 or an errno value: EPERM if the listener is neither root nor this user. */
int connection_open(struct connection *connection, const char *path);
void connection_close(struct connection *connection);

/* A failed write shows in the next receipt, after whatever the daemon said before it closed.
 * A descriptor (-1 for none) goes along only if the connection has nothing left to send. */
void connection_write(struct connection *connection, const struct bytes *message, int descriptor);
/* `parameters` may be NULL. */
void connection_send(struct connection *connection, const char *method, json_t *parameters,
                     bool more);

/* Replaces `reply` with the next one. Gives up at a steady time (or NEVER), or when the descriptor
 * `wake` (or -1) is readable. */
enum receipt connection_receive(struct connection *connection, struct reply *reply,
                                int64_t deadline_ms, int wake);
/* Sends a call, taking its parameters, and waits a limited time. Gives the parameters that
 * `reply` holds. NULL for an error, and without a reply, which closes the connection. */
json_t *connection_ask(struct connection *connection, const char *method, json_t *parameters,
                       int64_t patience_ms, struct reply *reply);
/* Drops the replies that have come so far, and closes the connection if it has ended. */
void connection_drain(struct connection *connection);

void reply_free(struct reply *reply);
