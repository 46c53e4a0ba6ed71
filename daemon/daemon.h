/* The parts of a running daemon. */
#pragma once

#include "api/server.h"
#include "driver.h"
#include "notifier.h"
#include "premises.h"
#include "process.h"
#include "runner/host.h"

struct daemon {
    struct arguments arguments;
    struct process process;
    struct premises premises;
    struct event_base *base;
    struct store *store;
    struct runner_host *runners;
    struct driver *driver;
    struct scheduler scheduler;
    struct server *server;
    struct notifier *notifier;
    struct event *signals;

    bool has_scheduler;
    bool inquest_is_open;
    bool was_signalled;
    bool restarts;
};
