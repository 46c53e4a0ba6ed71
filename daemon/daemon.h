/* The parts of a running daemon. */
#pragma once

#include "api/server.h"
#include "driver.h"
#include "notifier.h"
#include "premises.h"
#include "process.h"
#include "reachability.h"
#include "runner/host.h"
#include "schedule/state.h"

struct daemon {
    struct arguments arguments;
    struct process process;
    struct premises premises;
    struct event_base *base;
    struct store *store;
    struct runner_host *runners;
    struct driver *driver;
    struct scheduler scheduler;
    struct background *background;
    struct server *server;
    struct reachability *reachability;
    struct notifier *notifier;
    struct event *signals;

    uint64_t last_reading, applied_reading; /* of the configuration */
    struct ranges due_restarts;             /* the numbers of those that wait to be answered */
    bool has_scheduler;
    bool inquest_is_open;
    bool was_signalled;
    bool restarts;
};
