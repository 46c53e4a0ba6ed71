/* A call, from its message to its last reply. Its handler must end it exactly once, at any time. If
 * its client goes, it is ended for the handler as soon as the store has no request of it. */
#pragma once

#include "api/connection.h"

struct method;

struct call {
    TAILQ_ENTRY(call) link;
    struct connection *connection;
    struct server *server;
    struct identity *caller;
    const struct method *method;
    bool more, oneway;
    bool overlaps; /* later calls of its kind may begin before it ends */
    size_t bytes;
    bool has_ended;
    struct bytes reply; /* while earlier calls have yet to end */

    LIST_ENTRY(call) waiting;
    bool is_waiting;
    struct selector awaited; /* the jobs that it waits for, borrowed; zeroed for none */
    uint64_t wait_number;    /* rises with each call that begins to do so */

    bool is_with_store; /* from call_send until it is answered */
    void (*answered)(struct call *call);
    struct request barrier;
    json_t *prepared; /* the reply that waits for the barrier */

    void *state; /* the handler's */
    void (*release)(struct call *call);
    /* If set, called whenever all that was streamed has been sent. */
    void (*resume)(struct call *call);
};

/* The body may end the call. */
#define CALLS_FOREACH(each, list)                                                                  \
    for (struct call * (each) = LIST_FIRST(list), *following;                                      \
         (each) && (following = LIST_NEXT(each, waiting), true); (each) = following)

struct call *call_new(struct connection *connection, const json_t *message, size_t bytes);
/* Gives it zeroed `state`. When the call ends, `release` is called, if set, and the state freed. */
void *call_add_state(struct call *call, size_t size, void (*release)(struct call *call));
/* Counts memory that the call holds against its user's limit. */
void call_charge(struct call *call, size_t bytes);
/* Puts it on one of the server's lists until it ends. */
void call_wait_in(struct call *call, struct call_list *list);
void call_stop_waiting(struct call *call);

/* A reply that more will follow. Takes `parameters`, as do the rest. */
void call_stream(struct call *call, json_t *parameters);

/* Each of these ends the call. NULL parameters are {}. */
void call_reply(struct call *call, json_t *parameters);
void call_error(struct call *call, const char *error, json_t *parameters);
void call_fail(struct call *call, const struct problem *problem);
void call_refuse(struct call *call, enum problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Without a reply, for a call that nobody listens to. */
void call_end(struct call *call);

/* Calls `then` with the store's answer in the request. A problem there ends the call instead. */
void call_send(struct call *call, struct request *request, void (*then)(struct call *call));
/* Calls `then` after the next round, stored or not. */
void call_after_round(struct call *call, void (*then)(struct call *call));
/* The same, once the GPUs' driver has been asked anew and has had a moment to answer. */
void call_after_gpus(struct call *call, void (*then)(struct call *call));
/* Replies with `prepared`. */
void call_reply_prepared(struct call *call);
/* The same, once the change that the call has made is stored. */
void call_reply_when_stored(struct call *call);
