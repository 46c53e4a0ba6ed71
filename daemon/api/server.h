/* Serves the Varlink interface on a listening socket. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "api/known_env.h"
#include "api/name_lookups.h"
#include "scheduler/scheduler.h"
#include "scheduler/status.h"

#define LISTENERS_MAX 2

/* What only the process as a whole can do. Each gives a number for what it has begun, with which it
 * later calls lifecycle_answer_task. */
struct server_tasks {
    uint64_t (*reload)(void *self);
    uint64_t (*restart)(void *self);
    void *self;
};

struct server_options {
    struct event_base *base;
    struct scheduler *scheduler;
    struct background *background;
    int state_folder;         /* borrowed */
    struct user_names *names; /* taken; has those of socket_group and of every `allow` */
    struct server_tasks tasks;
};

LIST_HEAD(call_list, call);

struct server {
    struct server_options options;
    struct scheduler *scheduler;
    struct observer observer;
    struct event *accepting[LISTENERS_MAX], *accept_pause;
    int64_t started_at_ms;
    bool is_closing;
    int64_t batch_readers;      /* connections that follow many jobs' output */
    struct event *readers_gone; /* while their end is awaited */
    int64_t changes_under_way;  /* calls that change or prune jobs */
    bool restart_is_due;        /* once there is none */
    struct deadlocks *deadlocks;
    struct disk_watch *disk;

    LIST_HEAD(, connection) connections;
    int64_t connection_count, connection_max; /* an input counts as one */
    struct user *users;
    struct user_names *names;
    struct lookups lookups;
    LIST_HEAD(, user_lookup) user_lookups;
    struct known_env known_env;

    /* Calls that wait for something to happen. */
    struct call_list waits, follows, output_lists, awaits, subscriptions, task_calls, lock_calls;
};

struct server *server_new(const struct server_options *options);
/* Accepts on a borrowed, non-blocking socket, in place of any earlier one of that index. */
void server_listen(struct server *server, size_t index, int listener);
/* Takes no more requests. Those under way go on. */
void server_close(struct server *server);
/* Once the daemon has terminated: answers everyone who still waits. */
void server_answer_waiters(struct server *server);
/* Calls `then` once those who follow a batch have read its last output, or in two seconds. */
void server_await_readers(struct server *server, event_callback_fn then, void *argument);
/* Sends what can be sent without waiting, and closes every connection. No request may be with the
 * scheduler. */
void server_free(struct server *server);
