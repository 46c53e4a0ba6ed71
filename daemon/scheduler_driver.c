#include "scheduler_driver.h"

#include <errno.h>
#include <execgroup/executor.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "scheduler/next_round.h"

/* The clocks are read one after the other, so smaller differences are noise. */
#define CLOCK_STEP_MIN_MS 250

struct alarm {
    struct driver *driver;
    struct event *event;
    int flags;
    int64_t at_ms;
};

struct driver {
    struct driver_options options;
    struct eg_executor *thread;
    struct event *wake, *returned;
    int return_signal;
    struct round *round;
    struct alarm steady, wall;
    int64_t clock_offset_ms; /* wall less boot time, as the store last knew it */
    bool winds_down;
};

static void set_alarm(struct alarm *alarm, int64_t at_ms)
{
    struct itimerspec when = {0};

    if (at_ms == alarm->at_ms)
        return;
    if (at_ms != NEVER)
        when.it_value = (struct timespec){at_ms / 1000, at_ms % 1000 * 1000000 + 1};
    timerfd_settime(event_get_fd(alarm->event), at_ms == NEVER ? 0 : alarm->flags, &when, NULL);
    alarm->at_ms = at_ms;
}

static void on_alarm(evutil_socket_t timer, short what, void *argument)
{
    struct alarm *alarm = argument;
    uint64_t count;

    (void)what;
    /* ECANCELED says that the clock was set. */
    if (read(timer, &count, sizeof(count)) < 0 && errno != ECANCELED)
        return;
    set_alarm(alarm, NEVER);
    if (alarm == &alarm->driver->wall)
        next_round_want(alarm->driver->options.scheduler);
    else
        scheduler_check(alarm->driver->options.scheduler);
}

static void run_round(void *argument)
{
    const struct driver *driver = argument;
    int signal = driver->return_signal;

    store_run(driver->options.store, driver->round);
    eventfd_write(signal, 1);
}

/* By how much the clock was set since the store last knew it. */
static int64_t clock_step(const struct driver *driver)
{
    int64_t step_ms = clock_wall_ms() - clock_boot_ms() - driver->clock_offset_ms;

    return llabs(step_ms) >= CLOCK_STEP_MIN_MS ? step_ms : 0;
}

static void begin_round(struct driver *driver)
{
    int64_t step_ms = clock_step(driver);

    driver->round = scheduler_begin_round(driver->options.scheduler);
    driver->round->clock_step_ms = step_ms;
    /* Without a thread the loop stalls, but the work gets done. */
    if (eg_executor_execute(driver->thread, run_round, driver) != 0)
        run_round(driver);
}

/* Runs after the events that are already active, so that their requests share the round. */
static void on_wake(evutil_socket_t unused, short what, void *argument)
{
    struct driver *driver = argument;
    const struct scheduler *scheduler = driver->options.scheduler;

    (void)unused, (void)what;
    if (!driver->round && scheduler->wants_round)
        begin_round(driver);
    if (!driver->round && driver->winds_down)
        event_base_loopbreak(driver->options.base);
    set_alarm(&driver->steady, scheduler->check_at_ms);
}

void driver_wake(void *argument)
{
    const struct driver *driver = argument;

    event_active(driver->wake, 0, 0);
}

static void on_returned(evutil_socket_t signal, short what, void *argument)
{
    struct driver *driver = argument;
    eventfd_t count;

    (void)what;
    if (eventfd_read(signal, &count) < 0)
        return;
    if (driver->round->stored)
        driver->clock_offset_ms += driver->round->clock_step_ms;
    driver->round = NULL;
    scheduler_end_round(driver->options.scheduler);
    set_alarm(&driver->wall, driver->options.scheduler->due_at_ms);
    /* The alarm knows nothing of a step that came before it was set. */
    if (driver->wall.at_ms != NEVER && clock_step(driver) < 0)
        next_round_want(driver->options.scheduler);
    driver->options.after_round(driver->options.argument);
    driver_wake(driver);
}

void driver_wind_down(struct driver *driver)
{
    driver->winds_down = true;
    driver_wake(driver);
}

static struct event *watch(struct event_base *base, int descriptor, event_callback_fn callback,
                           void *argument)
{
    if (descriptor < 0)
        return NULL;
    struct event *event = event_new(base, descriptor, EV_READ | EV_PERSIST, callback, argument);
    event_add(event, NULL);
    return event;
}

static void unwatch(struct event *event)
{
    if (!event)
        return;
    int descriptor = event_get_fd(event);
    event_free(event);
    close(descriptor);
}

static bool open_alarm(struct driver *driver, struct alarm *alarm, clockid_t clock, int flags)
{
    *alarm = (struct alarm){.driver = driver, .flags = TFD_TIMER_ABSTIME | flags, .at_ms = NEVER};
    alarm->event = watch(driver->options.base, timerfd_create(clock, TFD_NONBLOCK | TFD_CLOEXEC),
                         on_alarm, alarm);
    return alarm->event != NULL;
}

struct driver *driver_new(const struct driver_options *options, struct problem *problem)
{
    const struct eg_thread_executor_options thread = {.name = "store", .never_spins = true};
    struct driver *driver = xalloc(sizeof(*driver));

    driver->options = *options;
    driver->clock_offset_ms = clock_wall_ms() - clock_boot_ms();
    driver->wake = event_new(options->base, -1, 0, on_wake, driver);
    driver->return_signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    driver->returned = watch(options->base, driver->return_signal, on_returned, driver);
    if (driver->returned && open_alarm(driver, &driver->steady, CLOCK_MONOTONIC, 0) &&
        open_alarm(driver, &driver->wall, CLOCK_REALTIME, TFD_TIMER_CANCEL_ON_SET) &&
        eg_thread_executor_new(&thread, &driver->thread) == 0)
        return driver;
    problem_set(problem, PROBLEM_UNAVAILABLE, "cannot set up the event loop: %s", strerror(errno));
    driver_free(driver);
    return NULL;
}

void driver_free(struct driver *driver)
{
    if (!driver)
        return;
    eg_executor_free(driver->thread);
    unwatch(driver->returned);
    unwatch(driver->steady.event);
    unwatch(driver->wall.event);
    event_free(driver->wake);
    free(driver);
}
