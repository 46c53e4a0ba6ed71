/* Serves the Varlink interface on a listening socket. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "core/scheduler.h"

/* What only the process as a whole can do. */
struct server_hooks {
    bool (*reload)(void *self, struct problem *problem);
    bool (*restart)(void *self, struct problem *problem);
    void *self;
};

struct server_options {
    struct event_base *base;
    struct scheduler *scheduler;
    int listener; /* borrowed, non-blocking */
    struct server_hooks hooks;
};

LIST_HEAD(call_list, call);

struct server {
    struct server_options options;
    struct scheduler *scheduler;
    struct observer observer;
    struct event *accepting, *resting;
    int64_t started_at_ms;
    bool is_closing;

    LIST_HEAD(, connection) connections;
    int64_t connection_count, connection_max;
    struct user *users;
    struct names *names;

    /* Calls that wait for something to happen. */
    struct call_list waits, follows, awaits, subscriptions;
};

struct server *server_new(const struct server_options *options);
/* Takes no more requests. Those under way go on. */
void server_close(struct server *server);
/* Once the daemon has terminated: answers everyone who still waits. */
void server_answer_waiters(struct server *server);
/* Sends what can be sent without waiting, and closes every connection. No request may be with the
 * scheduler. */
void server_free(struct server *server);
