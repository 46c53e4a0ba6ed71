/* The parts of a running daemon. */
#pragma once

#include "api/server.h"
#include "instance_lock.h"
#include "machine_port.h"
#include "process.h"
#include "runner/recovery/earlier_runners.h"
#include "scheduler/state.h"
#include "scheduler_driver.h"
#include "socket_watch.h"
#include "systemd_notifier.h"

struct daemon {
    struct arguments arguments;
    struct process process;
    struct instance_lock lock;
    struct event_base *base;
    struct store *store;
    struct runner_host *runners;
    struct driver *driver;
    struct machine_port machine;
    struct scheduler scheduler;
    struct background *background;
    struct user_names *names; /* until the server takes them */
    struct server *server;
    struct socket_watch *socket_watches[LISTENERS_MAX];
    struct notifier *notifier;
    struct event *signals;

    uint64_t last_reading, applied_reading; /* of the configuration */
    struct ranges due_restarts;             /* the numbers of those that wait to be answered */
    bool has_scheduler;
    bool is_recovering;
    bool was_signalled;
    bool restarts;
};
