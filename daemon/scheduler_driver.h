/* Runs the scheduler on the event loop: carries its rounds to the store's thread and back, and
 * keeps its timers. */
#pragma once

#include <event2/event.h>

#include "scheduler/scheduler.h"
#include "store/store.h"

struct driver;

struct driver_options {
    struct event_base *base;
    struct scheduler *scheduler;
    struct store *store;
    /* Called after each round. */
    void (*after_round)(void *argument);
    void *argument;
};

struct driver *driver_new(const struct driver_options *options, struct problem *problem);
/* The scheduler's `wake` port; the argument is the driver. */
void driver_wake(void *argument);
/* Ends the loop as soon as no round is under way or wanted. */
void driver_wind_down(struct driver *driver);
void driver_free(struct driver *driver);
