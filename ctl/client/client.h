/* Calls to one daemon, across its restarts. What no command can handle ends the program here, with
 * a message and the exit code for it. */
#pragma once

#include "ctl/client/connection.h"

/* Set `socket_path` and zero the rest. It connects on first use. */
struct client {
    const char *socket_path;
    struct connection connection;
    bool reached;         /* some daemon was there, so its absence is worth waiting out */
    int64_t connected_ms; /* steady times */
    int64_t give_up_ms;
    pid_t last_daemon;
    /* If set, runs on every new connection before anything else is sent. */
    void (*on_connect)(struct connection *connection, void *context);
    void *connect_context;
    /* If set, a daemon that has gone is waited for as long as this is true. */
    bool (*must_stay)(void);
    /* If set, runs before the exit over a wait that can never end. */
    void (*on_deadlock)(void *context);
    void *context;
};

#define AUTO_CLIENT __attribute__((cleanup(client_close)))

/* What a command does while it waits for a reply. Each may be NULL. */
struct wait_callbacks {
    /* Runs once the call is sent, and again whenever the descriptor that it returned (or -1) is
     * readable. */
    int (*meanwhile)(void *context);
    /* Runs when a reply has not come within a second. Not for a call with a deadline. */
    void (*on_slow)(void *context);
    void *context;
};

struct call {
    const char *method;
    json_t *parameters;
    bool once;           /* not safe to repeat when it is cut off */
    int64_t deadline_ms; /* a steady time; 0 for none */
    /* Asks for `more`, and takes every reply, the last too. A repeated call starts over. */
    void (*on_page)(const json_t *parameters, void *context);
    void *context;
    struct wait_callbacks waiting;
};

enum call_result {
    CALL_DONE,
    CALL_TIMED_OUT,
    CALL_TERMINATED, /* the daemon has gone and left its outcome file */
};

/* Connects unless it is connected. Only a daemon that was reached before is waited for. */
enum call_result client_connect(struct client *client, int64_t deadline_ms);
/* The same for a command that needs a live daemon. */
void client_demand_connection(struct client *client);
/* Takes the next reply, which may be an error. RECEIPT_CLOSED has closed the connection. */
enum receipt client_receive(struct client *client, struct reply *reply, int64_t deadline_ms,
                            int wake);
void client_close(struct client *client);

enum call_result client_perform(struct client *client, const struct call *call,
                                struct reply *reply);
/* For a call that needs a live daemon and has no deadline. The caller owns the result. */
json_t *client_demand(struct client *client, const struct call *call);
/* The same for a plain call that is safe to repeat. Takes the reference to `parameters`. */
json_t *client_query(struct client *client, const char *method, json_t *parameters);
/* The same for the facts behind a remark, which must not change how a command ends: it uses a
 * connection of its own, and gives NULL if anything goes wrong. */
json_t *client_peek(const char *socket_path, const char *method, json_t *parameters);

/* Whether it has left an outcome file, which one that crashed does not. */
bool client_daemon_has_terminated(const struct client *client);
_Noreturn void client_fail_absent(const struct client *client);
_Noreturn void client_fail_refused(const struct reply *reply);
