/* What the daemon holds for one client, and sending to it. */
#pragma once

#include <jansson.h>
#include <uthash.h>

#include "api/identity.h"
#include "api/server.h"
#include "common/socket.h"
#include "scheduler/retention.h"

/* What all the connections of one uid hold. */
struct user {
    UT_hash_handle hh;
    uint32_t uid;
    int64_t connections, calls, subscriptions, inputs;
    int64_t bytes;
    struct connection *lock_holder; /* by LockSubmissions, or NULL */
};

#define OUTSIDE_JOBS (-1)

struct staging;

struct connection {
    LIST_ENTRY(connection) link;
    struct server *server;
    struct identity identity;
    int64_t job; /* of which the client is a process, or OUTSIDE_JOBS; 0 until that is looked up */
    struct user *user;
    int socket;
    struct event *readable, *writable, *later, *message_timeout;

    struct bytes input;
    size_t input_start, input_scanned;
    json_t *held; /* a message that must wait for earlier calls, or for names */
    size_t held_bytes;
    struct lookup_waiter name_waiter;
    /* The descriptors that came with the next message and with a later one; either may be NULL. */
    struct input *next_input, *later_input;
    size_t messages_before_later_input;
    TAILQ_HEAD(call_queue, call) calls;
    int call_count;

    struct bytes output;
    size_t output_start;
    struct descriptors descriptors; /* go with the next bytes */

    bool may_read;         /* the socket has not said EAGAIN since its last event */
    bool may_have_hung_up; /* it has not been polled for that since its last event */
    bool has_ended;        /* nothing more will be read */
    bool is_narrow;        /* the socket takes only a small reply or two */
    bool cannot_write;     /* nothing more can be written */
    int64_t charged_bytes;

    struct staging *staging;
    size_t staging_bytes;
    struct pin pin;
    bool has_pin;
    bool is_batch_reader; /* counted in the server's */
};

/* Sends what the socket takes without waiting. */
void connection_flush(struct connection *connection);
void connection_stop_writing(struct connection *connection);
/* Drops the bytes of one of its buffers before `*start`, once they are the larger part. */
void connection_compact(struct bytes *buffer, size_t *start);

/* Has its request loop carry on, later in this pass of the event loop. */
void connection_wake(struct connection *connection);
size_t connection_unsent(const struct connection *connection);
/* Whether a streamed reply may go out now; if not, the call is resumed once it may. One that is not
 * urgent waits until the client has read the others, so that the socket keeps room for those that
 * are, which outlast the daemon there. */
bool connection_has_room(struct connection *connection, bool is_urgent);
/* Keeps these jobs, in place of any earlier ones, from being pruned while it is open. */
void connection_pin(struct connection *connection, struct range ids, bool is_soft);
/* The same for the jobs of a selector, which it takes. */
void connection_pin_selection(struct connection *connection, struct selector selector,
                              bool is_soft);
